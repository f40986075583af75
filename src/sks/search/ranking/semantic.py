"""Semantic ranking: reorders hits by embedding similarity, and adds hits that share no word."""

from __future__ import annotations

from math import log
from typing import TYPE_CHECKING

from sks.search.hit import MEANING, NAME, NEAR_NAME, Hit
from sks.search.ranking.scoring import IdfTable
from sks.search.ranking.stages import apply_scope_priority, rank
from sks.search.semantic import matrix
from sks.search.semantic.matrix import Scores, VectorMatrix

if TYPE_CHECKING:
    from tantivy import Query

    from sks.base.iterables import Progress
    from sks.search.index.snapshot import Snapshot
    from sks.search.ranking.request import SearchRequest
    from sks.search.semantic.model import EmbeddingModel, Vectors

MIN_SIMILARITY = 0.2
"""The similarity that a skill needs if it shares no word with the query."""

KEYWORDS_BONUS, SENTENCE_BONUS, TASK_BONUS = 0.27, 0.18, 0.5
"""The bonus of the best keyword hit, for a query of keywords, a sentence and a whole task.

The model is best at sentences: keywords give it little, and it reads only the start of a long task.
Other hits get the bonus times the square of their score relative to the best.
"""

FEEDBACK_WEIGHT = 0.25
"""Pseudo-relevance feedback: the weight of a skill's similarity to the top hits."""

WORD_EVIDENCE_WEIGHT = 0.25
"""How much a word evidence of 1 adds to the similarity."""

EVIDENCE_UNIT = 0.49
"""The sum of the two that counts as an evidence of 1."""

LIBRARY_SIZE_EXPONENT = 0.4
"""Chance similarity also grows with library size, by this power of the factor for words."""

_MAX_KEYWORDS = 5
_FEEDBACK_HITS = 5
_MAX_SENTENCE_WORDS = 20
_MIN_TASK_WORDS = 80
_POOL = 100


class SemanticRanker:
    def __init__(self, model: EmbeddingModel, progress: Progress) -> None:
        self.model = model
        self.progress = progress
        self._vectors: dict[SearchRequest, Vectors] = {}

    def prepare(self, snapshot: Snapshot) -> None:
        """Embed the snapshot's skills now, so that no query has to wait."""
        matrix.load_or_build(snapshot, self.model, self.progress)

    def is_prepared(self, snapshot: Snapshot) -> bool:
        return matrix.load_if_built(snapshot, self.model) is not None

    def rank(self, request: SearchRequest, limit: int) -> list[Hit]:
        """Return the best hits. Name matches stay at the top."""
        by_words = rank(request, max(limit, _POOL))
        if not self._can_embed(request, by_words):
            return by_words[:limit]
        named = [
            position for position, hit in enumerate(by_words, 1) if hit.match in (NAME, NEAR_NAME)
        ]
        pinned = by_words[: max(named, default=0)]
        similarity = self._load_matrix(request).similarity_to(self._embed_query(request))
        scores = _combine_scores(similarity, by_words, len(request.query.words))

        others = by_words[len(pinned) :]
        similar = _find_best_new_hits(request, scores, limit + len(pinned), by_words)
        others += [hit for hit in similar if similarity.for_skill(hit.skill) >= MIN_SIMILARITY]
        for hit in others:
            hit.score = scores.for_skill(hit.skill)
        return apply_scope_priority(request, [*pinned, *_sort_by_score(others)][:limit])

    def rank_by_evidence(
        self, request: SearchRequest, by_words: list[Hit], limit: int, among: Query | None = None
    ) -> list[Hit]:
        """Return the skills with the most evidence from meaning and words combined."""
        from sks.search.ranking import confidence

        if not self._can_embed(request, by_words):
            return by_words
        similarity = self._load_matrix(request).best_similarity_to(
            self._embed_query(request),
            confidence.own_words_weight(request.snapshot, has_triggers=False),
            confidence.own_words_weight(request.snapshot, has_triggers=True),
        )
        if among is None:
            similar = _find_best_new_hits(request, similarity, limit, by_words)
            among = request.skills_query([hit.skill for hit in by_words + similar])
            by_words = confidence.rank_by_evidence(request, 4 * limit, among)
        word_evidence = {hit.skill.path: hit.score for hit in by_words}
        hits = request.snapshot.top_hits(among, 4 * limit, MEANING)
        rarity = IdfTable(request.snapshot)
        unit = EVIDENCE_UNIT * confidence.library_size_factor(rarity) ** LIBRARY_SIZE_EXPONENT
        for hit in hits:
            from_words = WORD_EVIDENCE_WEIGHT * word_evidence.get(hit.skill.path, 0.0)
            hit.score = (similarity.for_skill(hit.skill) + from_words) / unit
        return _sort_by_score(hits)

    def _can_embed(self, request: SearchRequest, by_words: list[Hit]) -> bool:
        """Return whether the query has real words, in a script that the model was trained on."""
        query = request.query
        is_language = bool(by_words) or self.model.knows_any_word(
            [word.typed for word in query.words]
        )
        return (
            request.snapshot.document_count > 0
            and is_language
            and self.model.supports_writing_system_of(query.text)
        )

    def _load_matrix(self, request: SearchRequest) -> VectorMatrix:
        return matrix.load_or_build(request.snapshot, self.model, self.progress)

    def _embed_query(self, request: SearchRequest) -> Vectors:
        if request not in self._vectors:
            self._vectors[request] = self.model.embed_query(request.query.text)
        return self._vectors[request]


def _combine_scores(similarity: Scores, by_words: list[Hit], word_count: int) -> Scores:
    best_score = max((hit.score for hit in by_words), default=0.0) or 1.0
    weight = _compute_keyword_bonus(word_count)
    bonuses = {hit.skill.digest: weight * (hit.score / best_score) ** 2 for hit in by_words}
    scores = similarity.with_bonuses(bonuses)
    if word_count > _MAX_SENTENCE_WORDS:
        return scores  # a long task needs several skills, which are not similar to each other
    return scores.with_feedback(_FEEDBACK_HITS, FEEDBACK_WEIGHT)


def _find_best_new_hits(
    request: SearchRequest, scores: Scores, limit: int, known: list[Hit]
) -> list[Hit]:
    """Return the top-scoring skills that pass the filters and are not in `known`."""
    taken = limit
    while True:
        candidates = request.digests_query(scores.best_digests(taken))
        hits = request.snapshot.top_hits(candidates, 2 * taken, MEANING)
        if len(hits) >= limit or taken >= request.snapshot.document_count:
            break
        taken *= 8  # the filters removed too many
    known_paths = {hit.skill.path for hit in known}
    return [hit for hit in hits if hit.skill.path not in known_paths]


def _compute_keyword_bonus(word_count: int) -> float:
    if word_count <= _MAX_KEYWORDS:
        return KEYWORDS_BONUS
    progress = log(word_count / _MAX_SENTENCE_WORDS) / log(_MIN_TASK_WORDS / _MAX_SENTENCE_WORDS)
    return SENTENCE_BONUS + (TASK_BONUS - SENTENCE_BONUS) * min(1.0, max(0.0, progress))


def _sort_by_score(hits: list[Hit]) -> list[Hit]:
    for hit in hits:
        hit.score = round(hit.score, 4)
    return sorted(hits, key=lambda hit: (-hit.score, hit.skill.sort_key))
