"""The stage that reorders hits by their meaning, and adds those that share no word with a query."""

from __future__ import annotations

from math import log
from typing import TYPE_CHECKING

from sks.search.hit import MEANING, NAME, NEAR_NAME, Hit
from sks.search.ranking.scoring import Rarity
from sks.search.ranking.stages import rank, winners_first
from sks.search.semantic import matrix
from sks.search.semantic.matrix import Matrix, Scores

if TYPE_CHECKING:
    from tantivy import Query

    from sks.base.iterables import Progress
    from sks.search.index.snapshot import Snapshot
    from sks.search.ranking.request import Request
    from sks.search.semantic.model import Model, Vectors

MIN_LIKENESS = 0.2
"""What a skill that shares no word with the query needs to be a hit."""

KEYWORDS, SENTENCE, TASK = 0.27, 0.18, 0.5
"""What the best hit by words adds to its likeness, for three lengths of query.

A model reads a sentence best. A few keywords give it little to go on, and of a whole task it reads
only the start. Other hits add the square of their share of the best one's score.
"""

FEEDBACK = 0.25
"""The weight of a skill's likeness to the best few hits, which say more than a short query does."""

WORD_EVIDENCE = 0.25
"""What an evidence of 1 in a prompt's words adds to its likeness."""

ENOUGH = 0.49
"""The sum of both that counts as an evidence of 1."""

CROWDING = 0.4
"""Chance likeness grows with a library's size too, but only with this power of what words do."""

_MOST_KEYWORDS = 5
_FEEDBACK_HITS = 5
_LONGEST_SENTENCE = 20
_SHORTEST_TASK = 80
_POOL = 100


class Meaning:
    """Compares queries with skills through one model."""

    def __init__(self, model: Model, progress: Progress) -> None:
        self.model = model
        self.progress = progress
        self._vectors: dict[Request, Vectors] = {}

    def prepare(self, snapshot: Snapshot) -> None:
        """Embed the snapshot's skills now, so that no query has to wait for that."""
        matrix.of(snapshot, self.model, self.progress)

    def is_prepared(self, snapshot: Snapshot) -> bool:
        return matrix.ready(snapshot, self.model) is not None

    def rank(self, request: Request, limit: int) -> list[Hit]:
        """Return the best hits. Names that match keep their places at the top."""
        by_words = rank(request, max(limit, _POOL))
        if not self._understands(request, by_words):
            return by_words[:limit]
        named = [place for place, hit in enumerate(by_words, 1) if hit.match in (NAME, NEAR_NAME)]
        pinned = by_words[: max(named, default=0)]
        likeness = self._matrix(request).likeness_to(self._vector(request))
        scores = _fused(likeness, by_words, len(request.query.words))

        others = by_words[len(pinned) :]
        alike = _best_others(request, scores, limit + len(pinned), by_words)
        others += [hit for hit in alike if likeness.of(hit.skill) >= MIN_LIKENESS]
        for hit in others:
            hit.score = scores.of(hit.skill)
        return winners_first(request, [*pinned, *_best_first(others)][:limit])

    def with_evidence(
        self, request: Request, by_words: list[Hit], limit: int, among: Query | None = None
    ) -> list[Hit]:
        """Return the skills with the most evidence in a prompt's meaning and words together."""
        from sks.search.ranking import confidence

        if not self._understands(request, by_words):
            return by_words
        likeness = self._matrix(request).best_likeness_to(
            self._vector(request),
            confidence.worth_of_own_words(request.snapshot, has_triggers=False),
            confidence.worth_of_own_words(request.snapshot, has_triggers=True),
        )
        if among is None:
            alike = _best_others(request, likeness, limit, by_words)
            among = request.one_of([hit.skill for hit in by_words + alike])
            by_words = confidence.by_words(request, 4 * limit, among)
        word_evidence = {hit.skill.path: hit.score for hit in by_words}
        hits = request.snapshot.top(among, 4 * limit, MEANING)
        rarity = Rarity(request.snapshot)
        enough = ENOUGH * confidence.crowding(rarity) ** CROWDING
        for hit in hits:
            from_words = WORD_EVIDENCE * word_evidence.get(hit.skill.path, 0.0)
            hit.score = (likeness.of(hit.skill) + from_words) / enough
        return _best_first(hits)

    def _understands(self, request: Request, by_words: list[Hit]) -> bool:
        """Tell whether the query is language, and in a script that the model was trained on."""
        query = request.query
        is_language = bool(by_words) or self.model.knows_any([word.typed for word in query.words])
        return request.snapshot.document_count > 0 and is_language and self.model.reads(query.text)

    def _matrix(self, request: Request) -> Matrix:
        return matrix.of(request.snapshot, self.model, self.progress)

    def _vector(self, request: Request) -> Vectors:
        if request not in self._vectors:
            self._vectors[request] = self.model.embed_query(request.query.text)
        return self._vectors[request]


def _fused(likeness: Scores, by_words: list[Hit], word_count: int) -> Scores:
    best_score = max((hit.score for hit in by_words), default=0.0) or 1.0
    weight = _weight_of_words(word_count)
    bonuses = {hit.skill.digest: weight * (hit.score / best_score) ** 2 for hit in by_words}
    scores = likeness.plus(bonuses)
    if word_count > _LONGEST_SENTENCE:
        return scores  # a whole task needs several skills, which are not like each other
    return scores.with_feedback(_FEEDBACK_HITS, FEEDBACK)


def _best_others(request: Request, scores: Scores, limit: int, known: list[Hit]) -> list[Hit]:
    """Return those of the best-scoring allowed skills that are not among the known ones."""
    taken = limit
    while True:
        candidates = request.with_digests(scores.best_digests(taken))
        hits = request.snapshot.top(candidates, 2 * taken, MEANING)
        if len(hits) >= limit or taken >= request.snapshot.document_count:
            break
        taken *= 8  # the filters have refused too many
    known_paths = {hit.skill.path for hit in known}
    return [hit for hit in hits if hit.skill.path not in known_paths]


def _weight_of_words(word_count: int) -> float:
    if word_count <= _MOST_KEYWORDS:
        return KEYWORDS
    way_to_task = log(word_count / _LONGEST_SENTENCE) / log(_SHORTEST_TASK / _LONGEST_SENTENCE)
    return SENTENCE + (TASK - SENTENCE) * min(1.0, max(0.0, way_to_task))


def _best_first(hits: list[Hit]) -> list[Hit]:
    for hit in hits:
        hit.score = round(hit.score, 4)
    return sorted(hits, key=lambda hit: (-hit.score, hit.skill.order))
