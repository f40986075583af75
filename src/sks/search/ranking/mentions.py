"""Finds the skills that a prompt asks for explicitly: by name, by trigger, or by file type."""

from __future__ import annotations

from sks.base.text import replace_surrogates
from sks.search import prompt as reading
from sks.search import text
from sks.search.hit import FILE_TYPE, NAME, TRIGGER
from sks.search.ranking.scoring import all_of, any_of
from sks.search.ranking.stages import build_key_queries, find_exact_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sks.search.hit import Hit
    from sks.search.prompt import Prompt
    from sks.search.ranking.request import SearchRequest

_MAX_HITS = 12
_MAX_NAME_WORDS = 6
_WORDS_FOR_SKILL = frozenset(
    """
    skill habilidad habilidade competence abilita fahigkeit vaardigheid навык навыка навыком
    скилл 技能 スキ 스킬
    """.split()
)
_WORDS_BEFORE_A_NAME = ("called", "named", "de", "d")
_VERBS_OF_USE = ("use", "using", "invoke")
_MIN_OVERLAP = 0.75
"""The fraction of their words that a prompt and a trigger must share."""


def find_requested(request: SearchRequest, prompt: Prompt, candidates: list[Hit]) -> list[Hit]:
    """Return those skills, most certain first. `candidates` are the best keyword matches."""
    return [
        *_find_by_name(request, prompt),
        *_find_name_as_phrase(request, candidates),
        *_find_by_trigger(request, prompt),
        *_find_by_file_type(request, prompt),
    ]


def _find_by_name(request: SearchRequest, prompt: Prompt) -> list[Hit]:
    """Find a name that is the whole request, is next to "skill", or is written like a name."""
    whole = find_exact_name(request, 1) if request.query.has_content_words else []
    keys = [f"folded:{name}" for name in _find_name_like_words(prompt)]
    words = request.query.all_words
    for position, word in enumerate(words):
        if word in _WORDS_FOR_SKILL:
            keys += _find_longest_names_beside(request, words, position)
        elif word == "skills":
            keys += _find_pair_of_names_before(request, words, position)
    return whole + _find_by_keys(request, keys, NAME)


def _find_name_like_words(prompt: Prompt) -> list[str]:
    """Return words such as `git-commit` and `$pdf`, and those after "use" or "run"."""
    pieces = reading.split_words(prompt.prose)
    names = []
    for position, piece in enumerate(pieces):
        verb = pieces[position - 1].lower() if position else ""
        # "run deploy" names a skill, but "npm run build" does not.
        is_run = verb == "run" and (position == 1 or piece.startswith("/"))
        is_used = verb in _VERBS_OF_USE and piece not in text.STOP_WORDS
        is_marked = piece.startswith("$") and piece.islower()
        if is_run or is_used or is_marked or "-" in piece or "_" in piece:
            # Without the `plugin:` prefix.
            names.append(piece.lstrip("$/").rpartition(":")[2].casefold())
    return names


def _find_pair_of_names_before(
    request: SearchRequest, words: list[str], position: int
) -> list[str]:
    """Match "the pdf and xlsx skills", but not "my writing skills"."""
    if position < 3 or words[position - 2] != "and":
        return []
    keys = [text.make_joined_key([word]) for word in (words[position - 3], words[position - 1])]
    return keys if all(request.snapshot.doc_frequency("keys", key) for key in keys) else []


def _find_longest_names_beside(
    request: SearchRequest, words: list[str], position: int
) -> list[str]:
    """Return the key of the longest name that ends just before this word, or starts after it."""
    start = position + 1
    if words[start : start + 1] and words[start] in _WORDS_BEFORE_A_NAME:
        start += 1
    lengths = range(_MAX_NAME_WORDS, 0, -1)
    ends = [position]
    if position and words[position - 1] == "agent":  # as in "the pdf agent skill"
        ends.append(position - 1)
    before = [words[end - length : end] for end in ends for length in lengths if length <= end]
    after = [words[start : start + length] for length in lengths]
    for name in before + after:
        key = text.make_joined_key(name)
        if not text.STOP_WORDS.issuperset(name) and request.snapshot.doc_frequency("keys", key):
            return [key]
    return []


def _find_name_as_phrase(request: SearchRequest, candidates: list[Hit]) -> list[Hit]:
    """Find a multi-word name that occurs verbatim, as in "do a code review"."""
    phrase = f" {' '.join(request.query.all_words)} "
    keys = []
    for hit in candidates:
        words = text.tokenize(hit.skill.name)
        if len(set(words) - text.STOP_WORDS) > 1 and f" {' '.join(words)} " in phrase:
            keys.append(text.make_joined_key(words))
    return _find_by_keys(request, keys, NAME)


def _find_by_trigger(request: SearchRequest, prompt: Prompt) -> list[Hit]:
    """Find the skills with a trigger that has nearly the same words as the prompt."""
    if not request.snapshot.count_with_triggers:
        return []
    exact = _find_by_keys(request, [text.make_trigger_key(prompt.typed)], TRIGGER)
    terms = _extract_terms(prompt)
    if exact or not terms:
        return exact
    shared = any_of([request.snapshot.constant_query("triggers", term) for term in terms])
    candidates = request.top_hits([shared], _MAX_HITS, TRIGGER, shared)
    return [
        hit
        for hit in candidates
        if hit.score >= (_MIN_OVERLAP * len(terms)) - 1  # one word may have a typo
        and any(
            _shares_enough_words(terms, _extract_terms(reading.Prompt(one)))
            for one in hit.skill.triggers
        )
    ]


def _extract_terms(prompt: Prompt) -> set[str]:
    return {
        text.stem(word) for word in text.tokenize(prompt.request) if word not in text.STOP_WORDS
    }


def _shares_enough_words(typed: set[str], trigger: set[str]) -> bool:
    from sks.search.spelling import is_within_edits, max_typos_for_length

    shared = len(typed & trigger)
    for term in typed - trigger:
        edits = min(1, max_typos_for_length(len(term) - 1))
        shared += any(is_within_edits(term, other, edits) for other in trigger - typed)
    return shared > 1 and shared >= _MIN_OVERLAP * max(len(typed), len(trigger))


def _find_by_file_type(request: SearchRequest, prompt: Prompt) -> list[Hit]:
    """For each file type, find the skill named after it that has the shortest name."""
    hits = []
    for file_type in sorted(prompt.file_types()):
        named = _find_by_keys(request, [f"type:{file_type}"], FILE_TYPE)
        hits += sorted(named, key=lambda hit: (len(hit.skill.name), hit.skill.sort_key))[:1]
    return hits


def _find_by_keys(request: SearchRequest, keys: list[str], tier: str) -> list[Hit]:
    """Return the skills that have any of the keys, sorted by name and scope."""
    queries = build_key_queries(request, list(map(replace_surrogates, keys)))
    if not queries:
        return []
    hits = request.snapshot.top_hits(all_of([any_of(queries), request.allowed]), _MAX_HITS, tier)
    return sorted(hits, key=lambda hit: hit.skill.sort_key)
