"""Reorders the hits for a list of phrasings, so that the first five cover its different parts.

A hit gains by matching one phrasing well. The fifth place favours a name that is mostly in the
query: for "useEffect infinite loop, React hooks, React debugging", skills that share several
specific words would otherwise leave no room for `systematic-debugging`.
"""

from __future__ import annotations

from sks.search import text
from sks.search.hit import MEANING, SOME_WORDS, Hit
from sks.search.query import ParsedQuery
from sks.search.ranking.request import SearchRequest

POOL = 30
"""How many of the best hits compete for the first places."""
PLACES = 5
# A hit's score is scaled so that the best is 1, and gains these shares of:
PHRASING_WEIGHT = 0.3  # its best score for a single phrasing, scaled in the same way
NAME_WEIGHT = 1.0  # for the last place, the share of its name that is in the query
_REPEATED_WORD_WEIGHT = 0.5  # for a word that the name of an earlier hit has too
_MAX_ALIKE = 3
"""At most this many places go to hits that match exactly the same words, if there are others."""
_PHRASING_WORDS = range(4, 41)
_MAX_PHRASINGS = 8
_HITS_PER_PHRASING = 10
_MIN_CONTENT_SHARE = 0.85


def is_list_of_phrasings(query: ParsedQuery) -> bool:
    """Unlike a sentence, it has few stop words or has commas between short parts."""
    words = query.all_words
    content = [word for word in words if word not in text.STOP_WORDS]
    if len(query.words) not in _PHRASING_WORDS or any(map(text.is_unspaced_script, words)):
        return False
    parts = _split_phrasings(query)
    short_parts = [part for part in parts if len(part.split()) <= 4]
    return len(content) >= _MIN_CONTENT_SHARE * len(words) or len(short_parts) >= max(
        2, len(parts) - 1
    )


def cover_query(request: SearchRequest, hits: list[Hit]) -> list[Hit]:
    """Hits from a better tier keep their places."""
    chosen = [hit for hit in hits if hit.match not in (SOME_WORDS, MEANING)]
    rest = [hit for hit in hits if hit not in chosen]
    if len(chosen) >= PLACES or not rest or rest[0].score <= 0:
        return hits
    scores = {hit: hit.score / rest[0].score for hit in rest[:POOL]}
    _add_phrasing_scores(request, scores, taken={hit.skill.path for hit in chosen})
    terms = {word.term for word in request.query.words}
    matched: dict[Hit, set[str]] = {}

    def match_terms(hit: Hit) -> set[str]:
        if hit not in matched:
            matched[hit] = terms & _extract_terms(f"{hit.skill.name} {hit.skill.description}")
        return matched[hit]

    def is_repetitive(hit: Hit) -> bool:
        return (
            len(chosen) >= _MAX_ALIKE
            and sum(match_terms(hit) == match_terms(one) for one in chosen) >= _MAX_ALIKE
        )

    while scores and len(chosen) < PLACES:
        if len(chosen) == PLACES - 1:
            _add_name_scores(terms, scores, chosen)
        ranked = sorted(scores, key=scores.__getitem__, reverse=True)
        chosen.append(next((hit for hit in ranked if not is_repetitive(hit)), ranked[0]))
        del scores[chosen[-1]]
    paths = {hit.skill.path for hit in chosen}
    return chosen + [hit for hit in rest if hit.skill.path not in paths]


def _add_phrasing_scores(request: SearchRequest, scores: dict[Hit, float], taken: set[str]) -> None:
    """Also add each phrasing's best hit, in case the pool has only hits for the other phrasings."""
    phrasings = _split_phrasings(request.query)
    by_path = {hit.skill.path: hit for hit in scores}
    gains: dict[Hit, float] = {}
    for phrasing in phrasings[:_MAX_PHRASINGS] if len(phrasings) > 1 else ():
        query = ParsedQuery(request.snapshot, phrasing)
        part = SearchRequest(
            query, request.tags, request.with_disabled, request.with_body, request.withheld
        )
        found = part.top_hits([part.any_word_query()], _HITS_PER_PHRASING, SOME_WORDS)
        if found and found[0].score > 0:
            if found[0].skill.path not in taken:
                by_path.setdefault(found[0].skill.path, found[0])
            for one in found:
                if hit := by_path.get(one.skill.path):
                    gains[hit] = max(gains.get(hit, 0.0), one.score / found[0].score)
    for hit, gain in gains.items():
        scores[hit] = scores.get(hit, 0.0) + PHRASING_WEIGHT * gain


def _add_name_scores(terms: set[str], scores: dict[Hit, float], chosen: list[Hit]) -> None:
    weights = dict.fromkeys(terms, 1.0)
    for hit in chosen:
        for term in terms & _extract_terms(hit.skill.name):
            weights[term] *= _REPEATED_WORD_WEIGHT
    for hit in scores:
        name = _extract_terms(hit.skill.name)
        # The half keeps a one-word name, which often matches by chance, from a full share.
        scores[hit] += (
            NAME_WEIGHT * sum(weights.get(term, 0.0) for term in name) / (len(name) + 0.5)
        )


def _split_phrasings(query: ParsedQuery) -> list[str]:
    parts = query.text.replace(";", ",").replace("\n", ",").split(",")
    return [part for part in parts if part.strip()]


def _extract_terms(content: str) -> set[str]:
    return {text.stem(word) for word in text.tokenize(content) if word not in text.STOP_WORDS}
