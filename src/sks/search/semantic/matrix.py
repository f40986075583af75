"""The vectors of all of an index's skills, in one file beside it that a search maps into memory."""

from __future__ import annotations

import mmap
import os
from contextlib import suppress
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np

from sks.base import cache

if TYPE_CHECKING:
    from sks.base.progress import Progress
    from sks.search.index.snapshot import Snapshot
    from sks.search.semantic.model import Model, Vectors
    from sks.skills.skill import Skill

WITH_TRIGGERS = 0.12
"""How much more like any query a skill with triggers is, just because they are queries too."""

WITH_ONE_TRIGGER = 0.17
"""The same for the one of its triggers that is most like the query."""

_open: WeakKeyDictionary[Snapshot, tuple[Model, Matrix]] = WeakKeyDictionary()


class Matrix:
    """The rows of each distinct skill file, in three parts.

    For a search, each skill has its header pulled towards all its triggers. For a suggestion, those
    with triggers also have the header alone, and last the header pulled towards each trigger.
    """

    def __init__(
        self, vectors: Vectors, digests: list[bytes], trigger_counts: bytes, unrelated: float
    ) -> None:
        self.vectors = vectors
        self.digests = digests
        self.trigger_counts = trigger_counts
        """One byte for each skill."""
        self.unrelated = unrelated
        """The cosine that the model gives to texts which have nothing in common."""
        self.rows = {digest: row for row, digest in enumerate(digests)}
        self._counts = np.frombuffer(trigger_counts, dtype=np.uint8)

    def likeness_to(self, query: Vectors) -> Scores:
        """Score how like the query each skill is: about 0 if they are unrelated, and at most 1."""
        values = self.cosines_with(query)
        values[self._counts > 0] -= WITH_TRIGGERS
        return Scores(self, values)

    def best_likeness_to(self, query: Vectors, worth: float, worth_if_triggers: float) -> Scores:
        """Score each skill by its header or its best trigger, so that one more never harms.

        A header counts with the one or the other `worth`.
        """
        triggered = np.flatnonzero(self._counts)
        cosines = self._cosines(self.vectors, query)
        starts = [len(self.digests), len(self.digests) + len(triggered)]
        for_search, of_headers, of_triggers = np.split(cosines, starts)
        values = for_search * worth
        values[triggered] = of_headers * worth_if_triggers
        owners = np.repeat(triggered, self._counts[triggered])
        np.maximum.at(values, owners, of_triggers - WITH_ONE_TRIGGER)
        return Scores(self, values)

    def cosines_with(self, vector: Vectors) -> Vectors:
        """Return the cosine of each skill's row for a search."""
        return self._cosines(self.vectors[: len(self.digests)], vector)

    def _cosines(self, rows: Vectors, vector: Vectors) -> Vectors:
        """Return each row's cosine with the vector, stretched so that unrelated texts get 0."""
        # Not a matrix product, whose rounding depends on how many threads share the work.
        cosines: Vectors = np.einsum("ij,j->i", rows, vector)
        return (cosines - self.unrelated) / (1 - self.unrelated)


class Scores:
    """One number for each skill of a matrix."""

    def __init__(self, matrix: Matrix, values: Vectors) -> None:
        self._matrix = matrix
        self._values = values

    def of(self, skill: Skill) -> float:
        return float(self._values[self._matrix.rows[skill.digest]])

    def best_digests(self, count: int) -> list[bytes]:
        return [self._matrix.digests[row] for row in self._best_rows(count)]

    def plus(self, bonuses: dict[bytes, float]) -> Scores:
        """Return these scores with a bonus added for some skills, which are given by digest."""
        values = self._values.copy()
        for digest, bonus in bonuses.items():
            values[self._matrix.rows[digest]] += bonus
        return Scores(self._matrix, values)

    def with_feedback(self, count: int, weight: float) -> Scores:
        """Return these scores, raised for the skills that are like the best few."""
        centre = self._matrix.vectors[self._best_rows(count)].mean(axis=0)
        return Scores(self._matrix, self._values + weight * self._matrix.cosines_with(centre))

    def _best_rows(self, count: int) -> list[int]:
        return list(np.argsort(-self._values, kind="stable")[:count])


def of(snapshot: Snapshot, model: Model, progress: Progress) -> Matrix:
    """Return the snapshot's matrix, and make it first if this generation has none yet."""
    matrix = ready(snapshot, model)
    if matrix is None:
        matrix = _make(snapshot, model, progress)
        _open[snapshot] = model, matrix
        if snapshot.folder:
            with suppress(OSError):  # a read-only cache costs time, not the answer
                _save(matrix, _path(snapshot, model))
    return matrix


def ready(snapshot: Snapshot, model: Model) -> Matrix | None:
    """Return the snapshot's matrix if it has been made."""
    if snapshot in _open and _open[snapshot][0] is model:
        return _open[snapshot][1]
    matrix = _load(_path(snapshot, model)) if snapshot.folder else None
    if matrix is not None:
        _open[snapshot] = model, matrix
    return matrix


def _path(snapshot: Snapshot, model: Model) -> str:
    return f"{snapshot.folder}/vectors.{model.identity}"


def _make(snapshot: Snapshot, model: Model, progress: Progress) -> Matrix:
    from sks.base.firsts import first_by
    from sks.search.semantic import embedding

    by_digest = first_by(snapshot.skills(), lambda skill: skill.digest)
    skills = list(by_digest.values())
    return Matrix(
        embedding.vectors_of(skills, model, progress),
        list(by_digest),
        bytes(len(skill.triggers) for skill in skills),
        embedding.unrelated_cosine(model),
    )


def _save(matrix: Matrix, path: str) -> None:
    """Write the vectors, and then the file that describes them, without which they don't count."""
    staged = f"{path}.{os.urandom(4).hex()}"
    matrix.vectors.tofile(staged)
    os.replace(staged, path)
    about = (cache.stamp(path), matrix.digests, matrix.trigger_counts, matrix.unrelated)
    cache.save(f"{path}.about", about)


def _load(path: str) -> Matrix | None:
    try:
        stamp, digests, trigger_counts, unrelated = cache.load(f"{path}.about")
        if stamp != cache.stamp(path) or not digests:
            return None
        with open(path, "rb") as file:
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    except (cache.DamagedError, OSError):
        return None
    with_triggers = len(trigger_counts) - trigger_counts.count(0)
    rows = len(digests) + with_triggers + sum(trigger_counts)
    vectors = np.frombuffer(data, dtype=np.float32).reshape(rows, -1)
    return Matrix(vectors, digests, trigger_counts, unrelated)
