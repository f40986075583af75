"""Explains which query words a hit matched, and in which fields."""

from sks.search import text
from sks.search.exclusions import strip_exclusions
from sks.search.hit import Hit
from sks.search.ranking.request import SearchRequest
from sks.search.ranking.scoring import all_of


def explain_hit(request: SearchRequest, hit: Hit) -> None:
    """Set the hit's `terms`, and its `score` if it was ranked by name alone."""
    query, snapshot, skill = request.query, request.snapshot, hit.skill
    this = all_of(
        [snapshot.key_query("name", skill.name), snapshot.key_query("digest", skill.digest.hex())]
    )
    if not hit.score:
        for scored in request.top_hits([this], 1, hit.match):
            hit.score = scored.score
    header = {
        "name": _extract_terms(skill.name),
        "tags": _extract_terms(" ".join(skill.tags)),
        "description": _extract_terms(strip_exclusions(skill.description)),
        "keywords": _extract_terms(strip_exclusions(skill.keywords)),
        "triggers": _extract_terms(" ".join(skill.triggers)),
    }
    for word in query.words + query.extras:
        own_kind = "compound" if word in query.extras else "word"
        for term, kind in ({word.term: own_kind} | word.guesses).items():
            fields = [field for field, terms in header.items() if term in terms]
            if not fields and snapshot.has_match(all_of([this, snapshot.term_query("text", term)])):
                fields = ["body"]
            if fields:
                hit.terms.append({"word": word.typed, "term": term, "as": kind, "in": fields})


def _extract_terms(content: str) -> set[str]:
    return {
        text.stem(word)
        for chunk in text.split_chunks(content)
        for word in text.extract_searchable_words(chunk)
    }
