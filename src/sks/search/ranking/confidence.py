"""Says how sure it is that a prompt needs a skill, so that a suggestion can be withheld.

A search score only orders the hits of one query. *Evidence* is made to be compared between prompts
and between libraries: it is 1 where a right suggestion starts to be likelier than a chance match.
docs/benchmarks.md says on which prompts the few numbers here were fitted.
"""

from __future__ import annotations

from tantivy import Query

from sks.search import text
from sks.search.hit import SOME_WORDS
from sks.search.query import Word
from sks.search.ranking import scoring
from sks.search.ranking.scoring import Rarity, all_of, any_of, unscored

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sks.search.hit import Hit
    from sks.search.index.snapshot import Snapshot
    from sks.search.ranking.request import Request

# A word's evidence is its BM25 in a skill's own text, plus these shares of:
HEADER = 0.25  # its IDF, if the header has it
GRAMS = 0.35  # the mean BM25 of its pieces there

ENOUGH = 2.75
"""The sum that counts as an evidence of 1, in units of the IDF of a rare word."""

TRIGGERS = scoring.TriggerShares(own=0.3, words=0.5, grams=0.65)

OWN_WORDS_AMONG_TRIGGERS = 0.7
"""What a skill's own words are worth by themselves once nearly all other skills have triggers.

The right skill then mostly matches by its triggers too, so a match without them is likelier chance.
"""

_MOST, _NEARLY_ALL = 0.5, 0.9

RARE = 5.0
"""The IDF from which a word is rare: one skill in 150 has it or, in a smaller library, just one.

In a large library even the word that names a subject, such as `pdf`, is in dozens of skills.
"""

CROWDING = 0.67
"""In a library with rarer words than that, chance matches grow with this power of their IDF."""

_HIGHEST_IDF_MEASURED = 8.4  # that of 6,566 skills; nothing is known of growth past it

SENTENCE = 16
CHANCE = 0.75
"""Past a sentence's worth of words, chance matches grow with this power of a prompt's length."""

_MOST_WEIGHT = 1.5  # what a pasted log repeats on every line is not what the prompt is about

SURE = 0.9
"""The least confidence for a skill that is plainly asked for, as by its name."""


def from_evidence(evidence: float) -> float:
    """Map evidence to a confidence from 0 to 1, which is one half for an evidence of 1."""
    odds = max(evidence, 0.0) ** 3
    return round(odds / (1 + odds), 3)


def by_words(request: Request, limit: int, among: Query | None = None) -> list[Hit]:
    """Return the skills with the most evidence in the prompt's words, which is each hit's score.

    They are taken from `among`, or else from those that have a word in their header or triggers.
    """
    query = request.query
    words = [word for word in query.words if _can_be_evidence(word)]
    if not words:
        return []
    if among is None:
        among = any_of([request.holding("subject", word.term) for word in words])

    rarity = Rarity(request.snapshot)
    sentences = max(1.0, sum(word.weight for word in words) / SENTENCE)
    scale = ENOUGH * _rare_idf(rarity) * crowding(rarity) * sentences**CHANCE
    evidence = Query.boost_query(_sum_of_evidence(request, words, rarity), 1 / scale)
    return request.top([among], limit, SOME_WORDS, evidence)


def _rare_idf(rarity: Rarity) -> float:
    return min(rarity.highest_idf, RARE)


def crowding(rarity: Rarity) -> float:
    """Return how much more chance gives in this library than in a small one."""
    highest = min(rarity.highest_idf, _HIGHEST_IDF_MEASURED)
    return float((highest / _rare_idf(rarity)) ** CROWDING)


def _can_be_evidence(word: Word) -> bool:
    return not word.term.isdigit() and not word.term.startswith(text.STOP_MARK)


def _sum_of_evidence(request: Request, words: list[Word], rarity: Rarity) -> Query:
    """Return the sum over the words, in which a common word counts for less twice over.

    BM25 weighs a word by its IDF once, which still lets a few everyday words add up to a match.
    """
    snapshot = request.snapshot
    words = [
        Word(word.typed, word.term, min(word.weight, _MOST_WEIGHT), word.known) for word in words
    ]
    grams = scoring.gram_weights(words)
    parts = [snapshot.weighed("grams", gram, GRAMS * weight) for gram, weight in grams.items()]
    for word in words:
        idf = rarity.idf(word.term)
        if idf <= rarity.highest_idf:  # or else no skill has the word
            weight = word.weight * _damping(idf, rarity)
            in_header = request.holding("head", word.term)
            parts.append(snapshot.weighed("text", word.term, weight))
            parts.append(Query.const_score_query(in_header, HEADER * weight * idf))
    own = any_of(parts)
    if not snapshot.count_with_triggers:
        return own
    weights = {
        word.term: word.weight * _damping(rarity.idf_with_triggers(word.term), rarity)
        for word in words
    }
    with_triggers = scoring.with_triggers(own, weights, grams, rarity, TRIGGERS)
    return Query.disjunction_max_query([with_triggers, *_by_own_words(own, snapshot)])


def _damping(idf: float, rarity: Rarity) -> float:
    return min(1.0, idf / _rare_idf(rarity))


def _by_own_words(own: Query, snapshot: Snapshot) -> list[Query]:
    """Return the evidence without triggers. Only those of other skills can lower it."""
    of_any = worth_of_own_words(snapshot, has_triggers=False)
    of_triggered = worth_of_own_words(snapshot, has_triggers=True)
    queries = [Query.boost_query(own, of_any)]
    if of_triggered > of_any:
        has_triggers = unscored(snapshot.key("state", "with triggers"))
        queries.append(Query.boost_query(all_of([own, has_triggers]), of_triggered))
    return queries


def worth_of_own_words(snapshot: Snapshot, has_triggers: bool) -> float:
    others = snapshot.count_with_triggers - (1 if has_triggers else 0)
    share = others / snapshot.document_count
    way = min(1.0, max(0.0, (share - _MOST) / (_NEARLY_ALL - _MOST)))
    return 1 - way * (1 - OWN_WORDS_AMONG_TRIGGERS)
