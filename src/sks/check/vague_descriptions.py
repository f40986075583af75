"""Detects a description that says too little for a search to find the skill."""

from functools import lru_cache

from sks.base.message import Message
from sks.search import text
from sks.search.stop_words import detect_foreign_stop_words
from sks.skills.skill import Skill

_MIN_WORDS = 3
_CLEARLY_ENOUGH_WORDS = 20
_CJK_LETTERS_PER_WORD = 2
_FILLER = frozenset(
    map(
        text.stem,
        "assist assistant general help helper misc skill stuff task thing tool useful utility "
        "various work".split(),
    )
)
"""Words that could describe any skill."""


@lru_cache(maxsize=100_000)
def extract_chunk_terms(chunk: str) -> tuple[str, ...]:
    """Return a chunk's search terms, without filler words."""
    words = [word for group in text.split_word_groups(chunk) for word in group]
    terms = [text.stem(word) for word in words if word not in text.STOP_WORDS]
    return tuple(term for term in terms if term not in _FILLER)


def extract_content_terms(content: str) -> set[str]:
    return {term for chunk in text.split_chunks(content) for term in extract_chunk_terms(chunk)}


def find_vagueness(skill: Skill) -> Message | None:
    """Return why the description, keywords and triggers are too vague, or None."""
    content = " ".join([skill.description, skill.keywords, *skill.triggers])
    described = extract_content_terms(content)
    if len(described) < _CLEARLY_ENOUGH_WORDS:  # checking every language's stop words is slow
        described -= set(map(text.stem, detect_foreign_stop_words(text.split_chunks(content))))
    named = extract_content_terms(skill.name)
    if _count_words(described | named) < _MIN_WORDS or not described:
        return Message("The description says too little for a request to find the skill.")
    if described <= named:
        return Message("The description says no more than the name.")
    return None


def _count_words(terms: set[str]) -> float:
    """CJK terms are overlapping pairs, so count their distinct characters instead."""
    spaced = [term for term in terms if not text.is_unspaced_script(term)]
    letters = {letter for term in terms if text.is_unspaced_script(term) for letter in term}
    return len(spaced) + len(letters) / _CJK_LETTERS_PER_WORD
