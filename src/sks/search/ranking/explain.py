"""Says which words of a query a hit matched, and where."""

from sks.search import text
from sks.search.exclusions import without_exclusions
from sks.search.hit import Hit
from sks.search.ranking.request import Request
from sks.search.ranking.scoring import all_of


def explain(request: Request, hit: Hit) -> None:
    """Fill in the hit's terms, and its score if its name alone placed it."""
    query, snapshot, skill = request.query, request.snapshot, hit.skill
    this = all_of([snapshot.key("name", skill.name), snapshot.key("digest", skill.digest.hex())])
    if not hit.score:
        for scored in request.top([this], 1, hit.match):
            hit.score = scored.score
    header = {
        "name": _terms_in(skill.name),
        "tags": _terms_in(" ".join(skill.tags)),
        "description": _terms_in(without_exclusions(skill.description)),
        "keywords": _terms_in(without_exclusions(skill.keywords)),
        "triggers": _terms_in(" ".join(skill.triggers)),
    }
    for word in query.words + query.extras:
        own_kind = "compound" if word in query.extras else "word"
        for term, kind in ({word.term: own_kind} | word.guesses).items():
            fields = [field for field, terms in header.items() if term in terms]
            if not fields and snapshot.has_match(all_of([this, snapshot.term("text", term)])):
                fields = ["body"]
            if fields:
                hit.terms.append({"word": word.typed, "term": term, "as": kind, "in": fields})


def _terms_in(content: str) -> set[str]:
    return {text.stem(word) for chunk in text.chunks(content) for word in text.chunk_words(chunk)}
