"""Says which words of a query a hit matched, and where."""

from sks.search import text
from sks.search.hit import Hit
from sks.search.query import all_of, unscored
from sks.search.ranking.pipeline import Ranking


def terms_in(content: str) -> set[str]:
    return {text.stem(word) for chunk in text.chunks(content) for word in text.chunk_words(chunk)}


def explain(ranking: Ranking, hit: Hit) -> None:
    """Fill in the hit's terms, and its score if its name alone placed it."""
    query, skill = ranking.query, hit.skill
    top = query.snapshot.top
    digest = query.term("keys", f"digest:{skill.digest.hex()}")
    this = unscored(all_of([ranking.named(skill.name), digest]))
    if not hit.score and (scored := top(all_of([ranking.scoring, this]), 1)):
        hit.score = round(scored[0][0], 3)
    fields = {
        "name": terms_in(skill.name),
        "tags": terms_in(" ".join(skill.tags)),
        "description": terms_in(skill.description),
        "keywords": terms_in(skill.keywords),
    }
    for word in query.words + query.extras:
        own = "compound" if word in query.extras else "word"
        for term, how in ({word.term: own} | word.guesses).items():
            found = [field for field, terms in fields.items() if term in terms]
            if not found and top(all_of([this, query.term("text", term)]), 1):
                found = ["body"]
            if found:
                hit.terms.append({"word": word.typed, "term": term, "as": how, "in": found})
