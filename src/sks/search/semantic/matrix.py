"""The vectors of all of an index's skills, in one file beside it that a search maps into memory."""

from __future__ import annotations

import mmap
import os
import sqlite3
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from hashlib import blake2b
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np

from sks.base import cache
from sks.base.iterables import first_by
from sks.search import text
from sks.search.exclusions import without_exclusions
from sks.skills.skill import Skill

if TYPE_CHECKING:
    from sks.base.iterables import Progress
    from sks.search.index.snapshot import Snapshot
    from sks.search.semantic.model import Model, Vectors

WITH_TRIGGERS = 0.12
"""How much more like any query a skill with triggers is, just because they are queries too."""

WITH_ONE_TRIGGER = 0.17
"""The same for the one of its triggers that is most like the query."""

TRIGGERS = 2.0
"""The weight of the mean of a skill's triggers, beside its header's weight of 1."""

_BATCH = 64
"""An interrupted run loses at most so many texts."""

_MAX_HEADER_CHARACTERS = 4000
_MAX_THREADS = 8
_BUSY_SECONDS = 60
_UNRELATED_TEXTS = (
    "boil the potatoes for twenty minutes",
    "the senate voted on the new treaty",
    "tighten the chain of a bicycle",
    "a sonata in three movements",
    "parse the command line arguments",
    "glaciers carve deep valleys",
)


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


_open: WeakKeyDictionary[Snapshot, tuple[Model, Matrix]] = WeakKeyDictionary()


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
    by_digest = first_by(snapshot.skills(), lambda skill: skill.digest)
    skills = list(by_digest.values())
    return Matrix(
        _vectors_of(skills, model, progress),
        list(by_digest),
        bytes(len(skill.triggers) for skill in skills),
        _unrelated_cosine(model),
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


def _vectors_of(skills: list[Skill], model: Model, progress: Progress) -> Vectors:
    """Return the rows of a `Matrix`, in its three parts."""
    headers = [model.traits.document_prefix + _header_text(skill) for skill in skills]
    triggers = [[model.traits.query_prefix + each for each in skill.triggers] for skill in skills]
    known = _vectors_by_text(
        [*headers, *(each for own in triggers for each in own)], model, progress
    )
    for_search, headers_alone, with_one_trigger = [], [], []
    for header, own_triggers in zip(headers, triggers, strict=True):
        row = known[header]
        if own_triggers:
            pulls = [known[trigger] for trigger in own_triggers]
            headers_alone.append(row)
            with_one_trigger += [_of_unit_length(row + pull) for pull in pulls]
            row = _of_unit_length(row + TRIGGERS * np.mean(pulls, axis=0))
        for_search.append(row)
    return np.array([*for_search, *headers_alone, *with_one_trigger], dtype=np.float32)


def _unrelated_cosine(model: Model) -> float:
    """Measure what the model makes of unrelated texts. That is 0 for some, and 0.7 for others."""
    queries = [model.embed_query(each) for each in _UNRELATED_TEXTS]
    documents = [model.embed(model.traits.document_prefix + each) for each in _UNRELATED_TEXTS]
    cosines = np.einsum("ik,jk->ij", queries, documents)
    of_different_texts = ~np.eye(len(_UNRELATED_TEXTS), dtype=bool)
    return round(float(cosines[of_different_texts].mean()), 3)


def _of_unit_length(vector: Vectors) -> Vectors:
    scaled: Vectors = vector / np.linalg.norm(vector)
    return scaled


def _header_text(skill: Skill) -> str:
    name = " ".join(text.words(skill.name))
    description = without_exclusions(skill.description)
    header = " ".join([f"{name}: {description}", *skill.tags, without_exclusions(skill.keywords)])
    return header.strip()[:_MAX_HEADER_CHARACTERS]


def _vectors_by_text(texts: list[str], model: Model, progress: Progress) -> dict[str, Vectors]:
    keys = {each: blake2b(each.encode(errors="replace"), digest_size=16).digest() for each in texts}
    file_name = f"{model.identity}.sqlite"
    known = _stored(file_name, set(keys.values()))
    missing = {key: each for each, key in keys.items() if key not in known}
    known.update(progress(_embedded(model, missing, file_name), len(missing), "Embedding"))
    return {each: np.frombuffer(known[key], dtype=np.float32) for each, key in keys.items()}


def _stored(file_name: str, wanted: set[bytes]) -> dict[bytes, bytes]:
    found: dict[bytes, bytes] = {}
    for path in filter(os.path.exists, cache.readable("vectors", file_name)):
        address = f"{Path(path).as_uri()}?mode=rw"
        try:
            with closing(sqlite3.connect(address, timeout=_BUSY_SECONDS, uri=True)) as database:
                rows = database.execute("SELECT key, vector FROM vectors")
                found |= {key: vector for key, vector in rows if key in wanted}
        except sqlite3.OperationalError:
            continue  # it is busy, or still without its table
        except sqlite3.DatabaseError:
            with suppress(OSError):
                os.remove(path)
    return found


def _embedded(
    model: Model, texts: dict[bytes, str], file_name: str
) -> Iterator[tuple[bytes, bytes]]:
    """Embed the texts, and yield each key with its vector once that has been stored."""
    folder = cache.writable("vectors") if texts else None
    keys = list(texts)
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_THREADS)) as pool:
        for start in range(0, len(keys), _BATCH):
            batch = keys[start : start + _BATCH]
            vectors = pool.map(model.embed, [texts[key] for key in batch])
            rows = [(key, vector.tobytes()) for key, vector in zip(batch, vectors, strict=True)]
            if folder:
                _store(os.path.join(folder, file_name), rows)
            yield from rows


def _store(path: str, rows: list[tuple[bytes, bytes]]) -> None:
    """Store vectors if that can be done. A cache that can't be written only costs time."""
    with suppress(sqlite3.Error), closing(sqlite3.connect(path, timeout=_BUSY_SECONDS)) as database:
        database.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
        database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)
        database.commit()
