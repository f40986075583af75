"""Orders the hits of a query.

Each stage finds the hits of one tier, and runs only if those before it have not filled the limit.
"""

from __future__ import annotations

from tantivy import Query

from sks.base.iterables import first_by
from sks.base.text import folded
from sks.search import text
from sks.search.hit import EVERY_WORD, NAME, NEAR_NAME, SOME_WORDS
from sks.search.query import SHORT
from sks.search.ranking.scoring import all_of, any_of
from sks.skills.skill import SCOPES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sks.search.hit import Hit
    from sks.search.ranking.request import Request

_MAX_NAME = 256
_ABBREVIATION_LENGTHS = range(3, 41)
_MAX_ABBREVIATED = 40
_MAX_CANDIDATES = 500

_MOST_WORDS_IN_ONE_HEADER = 12


def rank(request: Request, limit: int) -> list[Hit]:
    """Return the best hits by their words and names."""
    hits: list[Hit] = []
    for stage in STAGES:
        hits = list(first_by(hits + stage(request, limit), lambda hit: hit.skill.path).values())
        if len(hits) >= limit:
            break
    return winners_first(request, hits[:limit])


def exact_name(request: Request, limit: int) -> list[Hit]:
    """Find the name as typed; then in another case, with other separators, order or inflections."""
    query = request.query
    if len(query.text) > _MAX_NAME:
        return []
    keys = [f"name:{query.text}", f"folded:{folded(query.text)}"]
    if query.all_words:
        keys += [text.joined_key(query.all_words), text.stems_key(query.all_words)]
    spellings = key_queries(request, keys)
    if not spellings:
        return []
    preferences = [
        Query.const_score_query(spelling, float(len(spellings) - place))
        for place, spelling in enumerate(spellings)
    ]
    best_spelling = Query.disjunction_max_query(preferences)
    return _without_scores(
        request.snapshot.top(all_of([best_spelling, request.allowed]), limit, NAME)
    )


def _near_name(request: Request, limit: int) -> list[Hit]:
    """Find the names that the query misspells, cuts short or abbreviates, the closest first."""
    typed = request.query.all_words
    joined = "".join(typed)
    if not typed or len(typed) > 2 * SHORT or len(joined) > _MAX_NAME or text.unspaced(joined):
        return []
    candidates = key_queries(request, [text.starts_key(typed), *_similar_names(request)])
    if not candidates:
        return []
    from sks.search.spelling import closeness

    allowed_candidates = all_of([any_of(candidates), request.allowed])
    hits = request.snapshot.top(allowed_candidates, _MAX_CANDIDATES, NEAR_NAME)
    names = {hit.skill.name for hit in hits}
    nearness = {name: closeness(typed, text.words(name)) for name in names}
    close = [hit for hit in hits if nearness[hit.skill.name]]
    close.sort(key=lambda hit: (-nearness[hit.skill.name], hit.skill.order))
    return _without_scores(close[:limit])


def winners_first(request: Request, hits: list[Hit]) -> list[Hit]:
    """Give the places that a name has earned first to its skill in the earliest scope."""
    for name in {hit.skill.name for hit in hits if hit.contested}:
        places = [hit for hit in hits if hit.skill.name == name]
        namesakes = [request.any_word(), request.snapshot.key("name", name)]
        others = request.top(namesakes, _MAX_CANDIDATES, SOME_WORDS)
        rivals = first_by((hit.skill for hit in places + others), lambda skill: skill.path)
        in_order = sorted(rivals.values(), key=lambda skill: SCOPES.index(skill.scope))
        for place, skill in zip(places, in_order, strict=False):
            place.skill = skill
    return hits


def key_queries(request: Request, keys: list[str]) -> list[Query]:
    """Return a query for each of the keys that some skill has."""
    snapshot = request.snapshot
    return [snapshot.term("keys", key) for key in keys if snapshot.frequency("keys", key)]


def _similar_names(request: Request) -> list[str]:
    """Return the keys of the names that a query with an unknown word may be meant as."""
    query = request.query
    if all(word.known for word in query.words):
        return []
    joined = "".join(query.all_words)
    lexicon = query.lexicon("names")
    similar = lexicon.corrections(joined)
    if len(query.all_words) == 1 and len(joined) in _ABBREVIATION_LENGTHS:
        abbreviated = lexicon.containing(joined)
        abbreviated.sort(key=lambda name: (name[0] != joined[0], len(name)))
        similar += abbreviated[:_MAX_ABBREVIATED]
    return [text.joined_key([name]) for name in similar]


def _without_scores(hits: list[Hit]) -> list[Hit]:
    """Clear the engine's scores, which say nothing of how well a name matched."""
    for hit in hits:
        hit.score = 0.0
    return hits


def _every_word(request: Request, limit: int) -> list[Hit]:
    """Find the skills whose header has each word as it was typed."""
    words = request.query.words
    if not words or len(words) > _MOST_WORDS_IN_ONE_HEADER:
        return []
    has_all = all_of([request.holding("head", word.term) for word in words])
    if not request.snapshot.has_match(has_all):
        return []
    return request.top([has_all], limit, EVERY_WORD)


def _some_words(request: Request, limit: int) -> list[Hit]:
    """Find the skills that have any of the words, or a guess at one."""
    if not request.query.words:
        return []
    return request.top([request.any_word()], limit, SOME_WORDS)


STAGES = (
    exact_name,
    _every_word,
    _near_name,
    _some_words,
)
