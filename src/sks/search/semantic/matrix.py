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

_open: WeakKeyDictionary[Snapshot, tuple[Model, Matrix]] = WeakKeyDictionary()


class Matrix:
    """One row for each distinct skill file."""

    def __init__(
        self, vectors: Vectors, digests: list[bytes], has_triggers: bytes, unrelated: float
    ) -> None:
        self.vectors = vectors
        self.digests = digests
        self.has_triggers = has_triggers
        """One byte for each row, which is 1 or 0."""
        self.unrelated = unrelated
        """The cosine that the model gives to texts which have nothing in common."""
        self.rows = {digest: row for row, digest in enumerate(digests)}

    def likeness_to(self, query: Vectors) -> Scores:
        """Score how like the query each skill is: about 0 if they are unrelated, and at most 1."""
        values = self.cosines_with(query)
        values[np.frombuffer(self.has_triggers, dtype=bool)] -= WITH_TRIGGERS
        return Scores(self, values)

    def cosines_with(self, vector: Vectors) -> Vectors:
        """Return each row's cosine with the vector, stretched so that unrelated texts get 0."""
        # Not a matrix product, whose rounding depends on how many threads share the work.
        cosines: Vectors = np.einsum("ij,j->i", self.vectors, vector)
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
        bytes(1 if skill.triggers else 0 for skill in skills),
        embedding.unrelated_cosine(model),
    )


def _save(matrix: Matrix, path: str) -> None:
    """Write the vectors, and then the file that describes them, without which they don't count."""
    staged = f"{path}.{os.urandom(4).hex()}"
    matrix.vectors.tofile(staged)
    os.replace(staged, path)
    about = (cache.stamp(path), matrix.digests, matrix.has_triggers, matrix.unrelated)
    cache.save(f"{path}.about", about)


def _load(path: str) -> Matrix | None:
    try:
        stamp, digests, has_triggers, unrelated = cache.load(f"{path}.about")
        if stamp != cache.stamp(path) or not digests:
            return None
        with open(path, "rb") as file:
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    except (cache.DamagedError, OSError):
        return None
    vectors = np.frombuffer(data, dtype=np.float32).reshape(len(digests), -1)
    return Matrix(vectors, digests, has_triggers, unrelated)
