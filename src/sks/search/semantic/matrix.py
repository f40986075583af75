"""The embedding vectors of an index's skills, in one memory-mapped file."""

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
from sks.base.iterables import first_by_key
from sks.search import text
from sks.search.exclusions import strip_exclusions
from sks.skills.skill import Skill

if TYPE_CHECKING:
    from sks.base.iterables import Progress
    from sks.search.index.snapshot import Snapshot
    from sks.search.semantic.model import EmbeddingModel, Vectors

TRIGGER_BIAS = 0.12
"""Triggers resemble any query, being queries themselves. This much is subtracted to offset it."""

BEST_TRIGGER_BIAS = 0.17
"""The same, when only the most similar trigger is used."""

TRIGGER_WEIGHT = 2.0
"""The weight of the mean of a skill's trigger vectors. The header's weight is 1."""

_BATCH_SIZE = 64
"""An interrupted run loses at most this many vectors."""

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


class VectorMatrix:
    """The vectors of all distinct skill files, in three blocks of rows.

    1. For search: each skill's header, blended with the mean of its triggers.
    2. For suggestions: the header alone, for each skill that has triggers.
    3. For suggestions: the header blended with each single trigger.
    """

    def __init__(
        self, vectors: Vectors, digests: list[bytes], trigger_counts: bytes, unrelated: float
    ) -> None:
        self.vectors = vectors
        self.digests = digests
        self.trigger_counts = trigger_counts
        """One byte for each skill."""
        self.unrelated = unrelated
        """The model's typical cosine for unrelated texts."""
        self.rows = {digest: row for row, digest in enumerate(digests)}
        self._counts = np.frombuffer(trigger_counts, dtype=np.uint8)

    def similarity_to(self, query: Vectors) -> Scores:
        """Score each skill against the query: about 0 if unrelated, and at most 1."""
        values = self.cosines_with(query)
        values[self._counts > 0] -= TRIGGER_BIAS
        return Scores(self, values)

    def best_similarity_to(
        self, query: Vectors, header_weight: float, header_weight_with_triggers: float
    ) -> Scores:
        """Score each skill by its header or its best trigger, so adding a trigger never hurts."""
        triggered = np.flatnonzero(self._counts)
        cosines = self._compute_rescaled_cosines(self.vectors, query)
        starts = [len(self.digests), len(self.digests) + len(triggered)]
        for_search, of_headers, of_triggers = np.split(cosines, starts)
        values = for_search * header_weight
        values[triggered] = of_headers * header_weight_with_triggers
        owners = np.repeat(triggered, self._counts[triggered])
        np.maximum.at(values, owners, of_triggers - BEST_TRIGGER_BIAS)
        return Scores(self, values)

    def cosines_with(self, vector: Vectors) -> Vectors:
        """Return the cosine with each row of the first block."""
        return self._compute_rescaled_cosines(self.vectors[: len(self.digests)], vector)

    def _compute_rescaled_cosines(self, rows: Vectors, vector: Vectors) -> Vectors:
        """Return each row's cosine with the vector, rescaled so that unrelated texts get 0."""
        # Not a matrix product, whose rounding depends on how many threads share the work.
        cosines: Vectors = np.einsum("ij,j->i", rows, vector)
        return (cosines - self.unrelated) / (1 - self.unrelated)


_open: WeakKeyDictionary[Snapshot, tuple[EmbeddingModel, VectorMatrix]] = WeakKeyDictionary()


class Scores:
    """One number for each skill of a matrix."""

    def __init__(self, matrix: VectorMatrix, values: Vectors) -> None:
        self._matrix = matrix
        self._values = values

    def for_skill(self, skill: Skill) -> float:
        return float(self._values[self._matrix.rows[skill.digest]])

    def best_digests(self, count: int) -> list[bytes]:
        return [self._matrix.digests[row] for row in self._find_best_rows(count)]

    def with_bonuses(self, bonuses: dict[bytes, float]) -> Scores:
        """Return a copy with a bonus added for some skills, given by digest."""
        values = self._values.copy()
        for digest, bonus in bonuses.items():
            values[self._matrix.rows[digest]] += bonus
        return Scores(self._matrix, values)

    def with_feedback(self, count: int, weight: float) -> Scores:
        """Return a copy, raised for the skills that are similar to the top `count`."""
        centre = self._matrix.vectors[self._find_best_rows(count)].mean(axis=0)
        return Scores(self._matrix, self._values + weight * self._matrix.cosines_with(centre))

    def _find_best_rows(self, count: int) -> list[int]:
        return list(np.argsort(-self._values, kind="stable")[:count])


def load_or_build(snapshot: Snapshot, model: EmbeddingModel, progress: Progress) -> VectorMatrix:
    matrix = load_if_built(snapshot, model)
    if matrix is None:
        matrix = _build_matrix(snapshot, model, progress)
        _open[snapshot] = model, matrix
        if snapshot.folder:
            with suppress(OSError):  # a read-only cache costs time, not the answer
                _save_matrix(matrix, _get_matrix_path(snapshot, model))
    return matrix


def load_if_built(snapshot: Snapshot, model: EmbeddingModel) -> VectorMatrix | None:
    if snapshot in _open and _open[snapshot][0] is model:
        return _open[snapshot][1]
    matrix = _load_matrix(_get_matrix_path(snapshot, model)) if snapshot.folder else None
    if matrix is not None:
        _open[snapshot] = model, matrix
    return matrix


def _get_matrix_path(snapshot: Snapshot, model: EmbeddingModel) -> str:
    return f"{snapshot.folder}/vectors.{model.identity}"


def _build_matrix(snapshot: Snapshot, model: EmbeddingModel, progress: Progress) -> VectorMatrix:
    by_digest = first_by_key(snapshot.skills(), lambda skill: skill.digest)
    skills = list(by_digest.values())
    return VectorMatrix(
        _build_rows(skills, model, progress),
        list(by_digest),
        bytes(len(skill.triggers) for skill in skills),
        _measure_unrelated_cosine(model),
    )


def _save_matrix(matrix: VectorMatrix, path: str) -> None:
    """Write the vectors, and then the metadata file that marks them as complete."""
    staged = f"{path}.{os.urandom(4).hex()}"
    matrix.vectors.tofile(staged)
    os.replace(staged, path)
    metadata = (cache.file_stamp(path), matrix.digests, matrix.trigger_counts, matrix.unrelated)
    cache.save(f"{path}.about", metadata)


def _load_matrix(path: str) -> VectorMatrix | None:
    try:
        stamp, digests, trigger_counts, unrelated = cache.load(f"{path}.about")
        if stamp != cache.file_stamp(path) or not digests:
            return None
        with open(path, "rb") as file:
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    except (cache.CacheMissError, OSError):
        return None
    with_triggers = len(trigger_counts) - trigger_counts.count(0)
    rows = len(digests) + with_triggers + sum(trigger_counts)
    vectors = np.frombuffer(data, dtype=np.float32).reshape(rows, -1)
    return VectorMatrix(vectors, digests, trigger_counts, unrelated)


def _build_rows(skills: list[Skill], model: EmbeddingModel, progress: Progress) -> Vectors:
    """Return the three blocks of a `VectorMatrix`."""
    headers = [model.spec.document_prefix + _get_text_to_embed(skill) for skill in skills]
    triggers = [[model.spec.query_prefix + item for item in skill.triggers] for skill in skills]
    known = _embed_with_cache(
        [*headers, *(item for own in triggers for item in own)], model, progress
    )
    for_search, headers_alone, with_one_trigger = [], [], []
    for header, own_triggers in zip(headers, triggers, strict=True):
        row = known[header]
        if own_triggers:
            trigger_vectors = [known[trigger] for trigger in own_triggers]
            headers_alone.append(row)
            with_one_trigger += [_normalize_to_unit_length(row + pull) for pull in trigger_vectors]
            row = _normalize_to_unit_length(row + TRIGGER_WEIGHT * np.mean(trigger_vectors, axis=0))
        for_search.append(row)
    return np.array([*for_search, *headers_alone, *with_one_trigger], dtype=np.float32)


def _measure_unrelated_cosine(model: EmbeddingModel) -> float:
    """Measure the cosine of unrelated texts, which is 0 for some models and 0.7 for others."""
    queries = [model.embed_query(item) for item in _UNRELATED_TEXTS]
    documents = [model.embed(model.spec.document_prefix + item) for item in _UNRELATED_TEXTS]
    cosines = np.einsum("ik,jk->ij", queries, documents)
    of_different_texts = ~np.eye(len(_UNRELATED_TEXTS), dtype=bool)
    return round(float(cosines[of_different_texts].mean()), 3)


def _normalize_to_unit_length(vector: Vectors) -> Vectors:
    scaled: Vectors = vector / np.linalg.norm(vector)
    return scaled


def _get_text_to_embed(skill: Skill) -> str:
    name = " ".join(text.tokenize(skill.name))
    description = strip_exclusions(skill.description)
    header = " ".join([f"{name}: {description}", *skill.tags, strip_exclusions(skill.keywords)])
    return header.strip()[:_MAX_HEADER_CHARACTERS]


def _embed_with_cache(
    texts: list[str], model: EmbeddingModel, progress: Progress
) -> dict[str, Vectors]:
    keys = {item: blake2b(item.encode(errors="replace"), digest_size=16).digest() for item in texts}
    file_name = f"{model.identity}.sqlite"
    known = _load_cached_vectors(file_name, set(keys.values()))
    missing = {key: item for item, key in keys.items() if key not in known}
    known.update(progress(_embed_and_cache(model, missing, file_name), len(missing), "Embedding"))
    return {item: np.frombuffer(known[key], dtype=np.float32) for item, key in keys.items()}


def _load_cached_vectors(file_name: str, wanted: set[bytes]) -> dict[bytes, bytes]:
    found: dict[bytes, bytes] = {}
    for path in filter(os.path.exists, cache.read_paths("vectors", file_name)):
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


def _embed_and_cache(
    model: EmbeddingModel, texts: dict[bytes, str], file_name: str
) -> Iterator[tuple[bytes, bytes]]:
    """Embed the texts, and yield each key with its vector once that is cached."""
    folder = cache.ensure_writable_folder("vectors") if texts else None
    keys = list(texts)
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_THREADS)) as pool:
        for start in range(0, len(keys), _BATCH_SIZE):
            batch = keys[start : start + _BATCH_SIZE]
            vectors = pool.map(model.embed, [texts[key] for key in batch])
            rows = [(key, vector.tobytes()) for key, vector in zip(batch, vectors, strict=True)]
            if folder:
                _cache_vectors(os.path.join(folder, file_name), rows)
            yield from rows


def _cache_vectors(path: str, rows: list[tuple[bytes, bytes]]) -> None:
    """Ignore errors, since an unwritable cache only costs time."""
    with suppress(sqlite3.Error), closing(sqlite3.connect(path, timeout=_BUSY_SECONDS)) as database:
        database.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
        database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)
        database.commit()
