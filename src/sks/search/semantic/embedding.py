"""Works out skills' vectors, and remembers each text's so that it is embedded only once."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from hashlib import blake2b
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from sks.base import cache
from sks.base.progress import Progress
from sks.search import text
from sks.search.exclusions import without_exclusions
from sks.skills.skill import Skill

if TYPE_CHECKING:
    from sks.search.semantic.model import Model, Vectors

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


def vectors_of(skills: list[Skill], model: Model, progress: Progress) -> Vectors:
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


def unrelated_cosine(model: Model) -> float:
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
