"""Finds the words of a description that say something, and tells when they are too few."""

from functools import lru_cache

from sks.search import function_words, text
from sks.skills.skill import Skill

_ENOUGH_WORDS = 3
_PLENTY_OF_WORDS = 20
_LETTERS_IN_A_WORD = 2  # in a script without spaces
_FILLER = frozenset(
    map(
        text.stem,
        "assist assistant general help helper misc skill stuff task thing tool useful utility "
        "various work".split(),
    )
)
"""Words that any skill could say of itself."""


@lru_cache(maxsize=100_000)
def terms_of(chunk: str) -> tuple[str, ...]:
    """Return the terms that search makes of a chunk, less the filler."""
    words = [word for group in text.compounds(chunk) for word in group]
    terms = [text.stem(word) for word in words if word not in text.STOP_WORDS]
    return tuple(term for term in terms if term not in _FILLER)


def terms_in(content: str) -> set[str]:
    return {term for chunk in text.chunks(content) for term in terms_of(chunk)}


def vagueness(skill: Skill) -> str | None:
    """Say why the skill's description, keywords and triggers are too little to find it by."""
    content = " ".join([skill.description, skill.keywords, *skill.triggers])
    said = terms_in(content)
    if len(said) < _PLENTY_OF_WORDS:  # asking every language's list takes time
        said -= set(map(text.stem, function_words.foreign(text.chunks(content))))
    named = terms_in(skill.name)
    if _word_count(said | named) < _ENOUGH_WORDS or not said:
        return "The description says too little for a request to find the skill."
    if said <= named:
        return "The description says no more than the name."
    return None


def _word_count(terms: set[str]) -> float:
    """Count the words. The terms of a script without spaces overlap, so its letters are counted."""
    spaced = [term for term in terms if not text.unspaced(term)]
    letters = {letter for term in terms if text.unspaced(term) for letter in term}
    return len(spaced) + len(letters) / _LETTERS_IN_A_WORD
