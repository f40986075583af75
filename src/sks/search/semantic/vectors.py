"""Skills' vectors, cached by the text that they stand for."""

import os
import sqlite3
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from hashlib import blake2b
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np

from sks.base import cache
from sks.base.progress import Progress
from sks.search import text
from sks.search.index.snapshot import Snapshot
from sks.search.semantic.model import Model, Vectors
from sks.skills.skill import Skill

_BATCH = 32
"""An interrupted run loses at most so many."""

_matrices: WeakKeyDictionary[Snapshot, tuple[Model, Vectors]] = WeakKeyDictionary()


def vectors_of(snapshot: Snapshot, model: Model, progress: Progress) -> Vectors:
    """One row for each of the snapshot's skills. Only texts not seen before are embedded."""
    if (kept := _matrices.get(snapshot)) and kept[0] is model:
        return kept[1]
    identity = blake2b(ascii(cache.key_for(model.identity)).encode(), digest_size=8).hexdigest()
    texts = [_text(skill) for skill in snapshot.skills()]
    keys = [blake2b(it.encode(errors="replace"), digest_size=16).digest() for it in texts]
    name = f"{identity}.sqlite"
    known = _stored(name, set(keys))
    missing = {key: it for key, it in zip(keys, texts, strict=True) if key not in known}
    known.update(progress(_embedded(model, list(missing.items()), name), len(missing), "Embedding"))
    flat = np.frombuffer(b"".join(known[key] for key in keys), dtype=np.float32)
    matrix = flat.reshape(len(keys), -1) if keys else flat
    _matrices[snapshot] = model, matrix
    return matrix


def _text(skill: Skill) -> str:
    name = " ".join(text.words(skill.name))
    return " ".join([f"{name}: {skill.description}", *skill.tags, skill.keywords]).strip()[:4000]


def _stored(name: str, wanted: set[bytes]) -> dict[bytes, bytes]:
    found: dict[bytes, bytes] = {}
    for path in filter(os.path.exists, cache.readable("vectors", name)):
        try:
            with closing(
                sqlite3.connect(f"{Path(path).as_uri()}?mode=rw", timeout=60, uri=True)
            ) as database:
                rows = database.execute("SELECT key, vector FROM vectors")
                found |= {key: vector for key, vector in rows if key in wanted}
        except sqlite3.OperationalError:
            continue  # busy, or still without its table
        except sqlite3.DatabaseError:
            with suppress(OSError):
                os.remove(path)
    return found


def _embedded(
    model: Model, jobs: list[tuple[bytes, str]], name: str
) -> Iterator[tuple[bytes, bytes]]:
    folder = cache.writable("vectors") if jobs else None
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        for start in range(0, len(jobs), _BATCH):
            batch = jobs[start : start + _BATCH]
            rows = list(pool.map(lambda job: (job[0], model.embed(job[1]).tobytes()), batch))
            if folder:
                _store(os.path.join(folder, name), rows)
            yield from rows


def _store(path: str, rows: list[tuple[bytes, bytes]]) -> None:
    """A cache that can't be written costs time, not the answer."""
    with suppress(sqlite3.Error), closing(sqlite3.connect(path, timeout=60)) as database, database:
        database.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
        database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)
