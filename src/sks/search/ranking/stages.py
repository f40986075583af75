"""Ranks a query's hits in tiers.

Each stage finds one tier, and runs only if the earlier stages have not filled the limit.
"""

from __future__ import annotations

from tantivy import Query

from sks.base.iterables import first_by_key
from sks.base.text import fold_case
from sks.search import text
from sks.search.hit import EVERY_WORD, NAME, NEAR_NAME, SOME_WORDS
from sks.search.query import SHORT_QUERY_WORDS
from sks.search.ranking.scoring import all_of, any_of
from sks.skills.skill import SCOPES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sks.search.hit import Hit
    from sks.search.ranking.request import SearchRequest

_MAX_NAME = 256
_ABBREVIATION_LENGTHS = range(3, 41)
_MAX_ABBREVIATED = 40
_MAX_CANDIDATES = 500

_MAX_WORDS_TO_REQUIRE = 12


def rank(request: SearchRequest, limit: int) -> list[Hit]:
    hits: list[Hit] = []
    for stage in STAGES:
        hits = list(first_by_key(hits + stage(request, limit), lambda hit: hit.skill.path).values())
        if len(hits) >= limit:
            break
    return apply_scope_priority(request, hits[:limit])


def find_exact_name(request: SearchRequest, limit: int) -> list[Hit]:
    """Match the name as typed, then ignoring case, separators, word order and inflection."""
    query = request.query
    if len(query.text) > _MAX_NAME:
        return []
    keys = [f"name:{query.text}", f"folded:{fold_case(query.text)}"]
    if query.all_words:
        keys += [text.make_joined_key(query.all_words), text.make_stems_key(query.all_words)]
    spellings = build_key_queries(request, keys)
    if not spellings:
        return []
    preferences = [
        Query.const_score_query(spelling, float(len(spellings) - place))
        for place, spelling in enumerate(spellings)
    ]
    best_spelling = Query.disjunction_max_query(preferences)
    return _clear_scores(
        request.snapshot.top_hits(all_of([best_spelling, request.allowed]), limit, NAME)
    )


def _find_similar_name(request: SearchRequest, limit: int) -> list[Hit]:
    """Match names that the query misspells, truncates or abbreviates, closest first."""
    typed = request.query.all_words
    joined = "".join(typed)
    if (
        not typed
        or len(typed) > 2 * SHORT_QUERY_WORDS
        or len(joined) > _MAX_NAME
        or text.is_unspaced_script(joined)
    ):
        return []
    candidates = build_key_queries(
        request, [text.make_prefixes_key(typed), *_find_similar_name_keys(request)]
    )
    if not candidates:
        return []
    from sks.search.spelling import name_similarity

    allowed_candidates = all_of([any_of(candidates), request.allowed])
    hits = request.snapshot.top_hits(allowed_candidates, _MAX_CANDIDATES, NEAR_NAME)
    names = {hit.skill.name for hit in hits}
    similarity = {name: name_similarity(typed, text.tokenize(name)) for name in names}
    close = [hit for hit in hits if similarity[hit.skill.name]]
    close.sort(key=lambda hit: (-similarity[hit.skill.name], hit.skill.sort_key))
    return _clear_scores(close[:limit])


def apply_scope_priority(request: SearchRequest, hits: list[Hit]) -> list[Hit]:
    """Among hits with the same name, move the skill from the highest-priority scope first."""
    for name in {hit.skill.name for hit in hits if hit.has_name_conflict}:
        slots = [hit for hit in hits if hit.skill.name == name]
        same_name = [request.any_word_query(), request.snapshot.key_query("name", name)]
        others = request.top_hits(same_name, _MAX_CANDIDATES, SOME_WORDS)
        skills = first_by_key((hit.skill for hit in slots + others), lambda skill: skill.path)
        in_order = sorted(skills.values(), key=lambda skill: SCOPES.index(skill.scope))
        for place, skill in zip(slots, in_order, strict=False):
            place.skill = skill
    return hits


def build_key_queries(request: SearchRequest, keys: list[str]) -> list[Query]:
    """Return a query for each of the keys that exists in the index."""
    snapshot = request.snapshot
    return [snapshot.term_query("keys", key) for key in keys if snapshot.doc_frequency("keys", key)]


def _find_similar_name_keys(request: SearchRequest) -> list[str]:
    """Return the keys of the names that a query with an unknown word may mean."""
    query = request.query
    if all(word.known for word in query.words):
        return []
    joined = "".join(query.all_words)
    lexicon = query.lexicon("names")
    similar = lexicon.find_corrections(joined)
    if len(query.all_words) == 1 and len(joined) in _ABBREVIATION_LENGTHS:
        abbreviated = lexicon.find_words_with_subsequence(joined)
        abbreviated.sort(key=lambda name: (name[0] != joined[0], len(name)))
        similar += abbreviated[:_MAX_ABBREVIATED]
    return [text.make_joined_key([name]) for name in similar]


def _clear_scores(hits: list[Hit]) -> list[Hit]:
    """The engine's scores say nothing about how well a name matched."""
    for hit in hits:
        hit.score = 0.0
    return hits


def _find_all_words(request: SearchRequest, limit: int) -> list[Hit]:
    """Find the skills whose header has every word."""
    words = request.query.words
    if not words or len(words) > _MAX_WORDS_TO_REQUIRE:
        return []
    has_all = all_of([request.term_query("head", word.term) for word in words])
    if not request.snapshot.has_match(has_all):
        return []
    return request.top_hits([has_all], limit, EVERY_WORD)


def _find_any_word(request: SearchRequest, limit: int) -> list[Hit]:
    """Find the skills that have any word, or a guess at one."""
    if not request.query.words:
        return []
    return request.top_hits([request.any_word_query()], limit, SOME_WORDS)


STAGES = (
    find_exact_name,
    _find_all_words,
    _find_similar_name,
    _find_any_word,
)
