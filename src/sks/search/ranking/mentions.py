"""Finds the skills that a prompt plainly asks for: by name, by a trigger, or by a type of file."""

from __future__ import annotations

from sks.base.text import valid
from sks.search import prompt as reading
from sks.search import text
from sks.search.hit import FILE_TYPE, NAME, TRIGGER
from sks.search.ranking.scoring import all_of, any_of
from sks.search.ranking.stages import exact_name, key_queries

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sks.search.hit import Hit
    from sks.search.prompt import Prompt
    from sks.search.ranking.request import Request

_MOST = 12
_LONGEST_NAME = 6  # in words
_WORDS_FOR_SKILL = frozenset(
    """
    skill habilidad habilidade competence abilita fahigkeit vaardigheid навык навыка навыком
    скилл 技能 スキ 스킬
    """.split()
)
_WORDS_BEFORE_A_NAME = ("called", "named", "de", "d")
_VERBS_OF_USE = ("use", "using", "invoke")
_LEAST_SHARED = 0.75
"""The share of their words that a prompt and a trigger must have in common, each."""


def asked_for(request: Request, prompt: Prompt, candidates: list[Hit]) -> list[Hit]:
    """Return those skills, the surest first. `candidates` have many of the prompt's words."""
    return [
        *_named(request, prompt),
        *_named_in_passing(request, candidates),
        *_triggered(request, prompt),
        *_named_after_file_type(request, prompt),
    ]


def _named(request: Request, prompt: Prompt) -> list[Hit]:
    """Find a name that is the whole request, stands beside "skill", or is written as a name."""
    whole = exact_name(request, 1) if request.query.has_content_words else []
    keys = [f"folded:{name}" for name in _written_as_names(prompt)]
    words = request.query.all_words
    for place, word in enumerate(words):
        if word in _WORDS_FOR_SKILL:
            keys += _longest_names_beside(request, words, place)
        elif word == "skills":
            keys += _pair_of_names_before(request, words, place)
    return whole + _with_any_key(request, keys, NAME)


def _written_as_names(prompt: Prompt) -> list[str]:
    """Return what is no ordinary word, as `git-commit` and `$pdf`, or is to be used, as `/pdf`."""
    pieces = reading.pieces(prompt.wanted)
    names = []
    for place, piece in enumerate(pieces):
        verb = pieces[place - 1].lower() if place else ""
        is_run = verb == "run" and (place == 1 or piece.startswith("/"))  # unlike `npm run build`
        is_used = verb in _VERBS_OF_USE and piece not in text.STOP_WORDS
        is_marked = piece.startswith("$") and piece.islower()
        if is_run or is_used or is_marked or "-" in piece or "_" in piece:
            names.append(piece.lstrip("$/").rpartition(":")[2].casefold())  # less a plugin's name
    return names


def _pair_of_names_before(request: Request, words: list[str], place: int) -> list[str]:
    """Return the keys in "the pdf and xlsx skills". In "my writing skills" there is no name."""
    if place < 3 or words[place - 2] != "and":
        return []
    keys = [text.joined_key([word]) for word in (words[place - 3], words[place - 1])]
    return keys if all(request.snapshot.frequency("keys", key) for key in keys) else []


def _longest_names_beside(request: Request, words: list[str], place: int) -> list[str]:
    """Return the key of the name that ends at this word or, failing that, starts after it."""
    start = place + 1
    if words[start : start + 1] and words[start] in _WORDS_BEFORE_A_NAME:
        start += 1
    lengths = range(_LONGEST_NAME, 0, -1)
    ends = [place]
    if place and words[place - 1] == "agent":  # as in "the pdf agent skill"
        ends.append(place - 1)
    before = [words[end - length : end] for end in ends for length in lengths if length <= end]
    after = [words[start : start + length] for length in lengths]
    for name in before + after:
        key = text.joined_key(name)
        if not text.STOP_WORDS.issuperset(name) and request.snapshot.frequency("keys", key):
            return [key]
    return []


def _named_in_passing(request: Request, candidates: list[Hit]) -> list[Hit]:
    """Find a name of several words that the request has just so, as in "do a code review"."""
    spoken = f" {' '.join(request.query.all_words)} "
    keys = []
    for hit in candidates:
        words = text.words(hit.skill.name)
        if len(set(words) - text.STOP_WORDS) > 1 and f" {' '.join(words)} " in spoken:
            keys.append(text.joined_key(words))
    return _with_any_key(request, keys, NAME)


def _triggered(request: Request, prompt: Prompt) -> list[Hit]:
    """Find the skills that have the prompt as a trigger, or one with nearly the same words."""
    if not request.snapshot.count_with_triggers:
        return []
    exact = _with_any_key(request, [text.trigger_key(prompt.typed)], TRIGGER)
    terms = _terms_of(prompt)
    if exact or not terms:
        return exact
    shared = any_of([request.snapshot.counted("triggers", term) for term in terms])
    candidates = request.top([shared], _MOST, TRIGGER, shared)
    return [
        hit
        for hit in candidates
        if hit.score >= (_LEAST_SHARED * len(terms)) - 1  # one word may have a typo
        and any(_are_alike(terms, _terms_of(reading.Prompt(one))) for one in hit.skill.triggers)
    ]


def _terms_of(prompt: Prompt) -> set[str]:
    return {text.stem(word) for word in text.words(prompt.request) if word not in text.STOP_WORDS}


def _are_alike(typed: set[str], trigger: set[str]) -> bool:
    from sks.search.spelling import is_within_edits, typos_allowed

    shared = len(typed & trigger)
    for term in typed - trigger:
        edits = min(1, typos_allowed(len(term) - 1))
        shared += any(is_within_edits(term, other, edits) for other in trigger - typed)
    return shared > 1 and shared >= _LEAST_SHARED * max(len(typed), len(trigger))


def _named_after_file_type(request: Request, prompt: Prompt) -> list[Hit]:
    """Find for each type one skill, which is the one with the plainest name."""
    hits = []
    for file_type in sorted(prompt.file_types()):
        named = _with_any_key(request, [f"type:{file_type}"], FILE_TYPE)
        hits += sorted(named, key=lambda hit: (len(hit.skill.name), hit.skill.order))[:1]
    return hits


def _with_any_key(request: Request, keys: list[str], tier: str) -> list[Hit]:
    """Return the skills that have one of the keys. Of namesakes, the winner is first."""
    queries = key_queries(request, list(map(valid, keys)))
    if not queries:
        return []
    hits = request.snapshot.top(all_of([any_of(queries), request.allowed]), _MOST, tier)
    return sorted(hits, key=lambda hit: hit.skill.order)
