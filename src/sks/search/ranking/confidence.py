"""Estimates how likely it is that a prompt needs a skill, so that weak suggestions can be dropped.

A search score only orders the hits of one query. *Evidence* is normalized to be comparable across
prompts and libraries: at 1, a right suggestion becomes likelier than a chance match.
docs/benchmarks.md names the prompts that these constants were fitted on.
"""

from __future__ import annotations

from tantivy import Query

from sks.search import text
from sks.search.hit import SOME_WORDS
from sks.search.query import QueryWord
from sks.search.ranking import scoring
from sks.search.ranking.scoring import IdfTable, all_of, any_of, unscored

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sks.search.hit import Hit
    from sks.search.index.snapshot import Snapshot
    from sks.search.ranking.request import SearchRequest

# A word's evidence is its BM25 in a skill's own text, plus these shares of:
HEADER_WEIGHT = 0.25  # its IDF, if the header has it
NGRAM_WEIGHT = 0.35  # the mean BM25 of its n-grams in the header

EVIDENCE_UNIT = 2.75
"""The sum that counts as an evidence of 1, in units of a rare word's IDF."""

TRIGGER_WEIGHTS = scoring.TriggerWeights(own=0.3, words=0.5, grams=0.65)

MIN_OWN_WORDS_WEIGHT = 0.7
"""The weight of a match without triggers, when nearly all other skills have triggers.

The right skill then usually matches by its triggers too, so such a match is more often chance.
"""

_DISCOUNT_FROM, _FULL_DISCOUNT_FROM = 0.5, 0.9

RARE_IDF = 5.0
"""The IDF of a rare word: one that 1 skill in 150 has or, in a smaller library, only one.

In a large library even a subject such as `pdf` occurs in dozens of skills.
"""

LIBRARY_SIZE_EXPONENT = 0.67
"""In a library with rarer words than that, chance matches grow with this power of the top IDF."""

_HIGHEST_IDF_MEASURED = 8.4  # at 6,566 skills, the largest library measured

SENTENCE_WORDS = 16
PROMPT_LENGTH_EXPONENT = 0.75
"""Beyond one sentence, chance matches grow with this power of the prompt's length."""

_MAX_WORD_WEIGHT = 1.5  # so that a word repeated in a pasted log doesn't dominate

EXPLICIT_CONFIDENCE = 0.9
"""The minimum confidence of a skill that the prompt asks for explicitly, such as by name."""


def evidence_to_confidence(evidence: float) -> float:
    """Map evidence to a confidence from 0 to 1. An evidence of 1 gives 0.5."""
    odds = max(evidence, 0.0) ** 3
    return round(odds / (1 + odds), 3)


def rank_by_evidence(request: SearchRequest, limit: int, among: Query | None = None) -> list[Hit]:
    """Return the skills with the most evidence from the prompt's words, as each hit's score.

    The candidates are `among`, or else the skills with a query word in their header or triggers.
    """
    query = request.query
    words = [word for word in query.words if _can_be_evidence(word)]
    if not words:
        return []
    if among is None:
        among = any_of([request.term_query("subject", word.term) for word in words])

    rarity = IdfTable(request.snapshot)
    sentences = max(1.0, sum(word.weight for word in words) / SENTENCE_WORDS)
    scale = (
        EVIDENCE_UNIT
        * _get_idf_of_rare_word(rarity)
        * library_size_factor(rarity)
        * sentences**PROMPT_LENGTH_EXPONENT
    )
    evidence = Query.boost_query(_build_evidence_query(request, words, rarity), 1 / scale)
    return request.top_hits([among], limit, SOME_WORDS, evidence)


def _get_idf_of_rare_word(rarity: IdfTable) -> float:
    return min(rarity.highest_idf, RARE_IDF)


def library_size_factor(rarity: IdfTable) -> float:
    """Return how much higher chance matches score in this library than in a small one."""
    highest = min(rarity.highest_idf, _HIGHEST_IDF_MEASURED)
    return float((highest / _get_idf_of_rare_word(rarity)) ** LIBRARY_SIZE_EXPONENT)


def _can_be_evidence(word: QueryWord) -> bool:
    return not word.term.isdigit() and not word.term.startswith(text.STOP_MARK)


def _build_evidence_query(
    request: SearchRequest, words: list[QueryWord], rarity: IdfTable
) -> Query:
    """Sum over the words, discounting common ones a second time.

    BM25 weights a word by its IDF once, which still lets a few common words add up to a match.
    """
    snapshot = request.snapshot
    words = [
        QueryWord(word.typed, word.term, min(word.weight, _MAX_WORD_WEIGHT), word.known)
        for word in words
    ]
    grams = scoring.compute_ngram_weights(words)
    parts = [
        snapshot.bm25_query("grams", gram, NGRAM_WEIGHT * weight) for gram, weight in grams.items()
    ]
    for word in words:
        idf = rarity.idf(word.term)
        if idf <= rarity.highest_idf:  # or else no skill has the word
            weight = word.weight * _discount_common_word(idf, rarity)
            in_header = request.term_query("head", word.term)
            parts.append(snapshot.bm25_query("text", word.term, weight))
            parts.append(Query.const_score_query(in_header, HEADER_WEIGHT * weight * idf))
    own = any_of(parts)
    if not snapshot.count_with_triggers:
        return own
    weights = {
        word.term: word.weight * _discount_common_word(rarity.idf_with_triggers(word.term), rarity)
        for word in words
    }
    with_triggers = scoring.add_trigger_score(own, weights, grams, rarity, TRIGGER_WEIGHTS)
    return Query.disjunction_max_query(
        [with_triggers, *_build_queries_without_triggers(own, snapshot)]
    )


def _discount_common_word(idf: float, rarity: IdfTable) -> float:
    return min(1.0, idf / _get_idf_of_rare_word(rarity))


def _build_queries_without_triggers(own: Query, snapshot: Snapshot) -> list[Query]:
    """Score without triggers. A skill's own triggers never lower this score."""
    default_weight = own_words_weight(snapshot, has_triggers=False)
    weight_with_triggers = own_words_weight(snapshot, has_triggers=True)
    queries = [Query.boost_query(own, default_weight)]
    if weight_with_triggers > default_weight:
        has_triggers = unscored(snapshot.key_query("state", "with triggers"))
        queries.append(Query.boost_query(all_of([own, has_triggers]), weight_with_triggers))
    return queries


def own_words_weight(snapshot: Snapshot, has_triggers: bool) -> float:
    others = snapshot.count_with_triggers - (1 if has_triggers else 0)
    share = others / snapshot.document_count
    progress = min(1.0, max(0.0, (share - _DISCOUNT_FROM) / (_FULL_DISCOUNT_FROM - _DISCOUNT_FROM)))
    return 1 - progress * (1 - MIN_OWN_WORDS_WEIGHT)
