"""Reads changed files and works out their terms, on several cores when that pays."""

import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from sks.search import file_types, text
from sks.search.exclusions import without_exclusions
from sks.skills.problem import Problem
from sks.skills.scan import read
from sks.skills.skill import Root, Skill

BODY_CHARACTERS = 1600
"""How much of a body is indexed. Four times as much ranks no better, and syncs far slower."""

_OPENING_TERMS = 6
_PARALLEL_FROM = 600
_MAX_WORKERS = 8
_MAX_REMEMBERED = 300_000

SkillRow = tuple[Any, ...]
TermsRow = tuple[Any, ...]
"""`Terms` as a plain tuple, which is quick to pass between processes and can be stored."""


class FileToRead(NamedTuple):
    path: str
    root: Root
    stamp: int
    max_size: int


class Terms(NamedTuple):
    """What a skill is found by. The fields in bytes are UTF-8, with spaces between their items."""

    name: bytes
    head: bytes
    body: bytes
    opening: bytes
    """The first terms of the description, which mostly name the skill's subject."""
    stops: bytes
    grams: bytes
    words: bytes
    """The header's words as written, for correcting a query."""
    joined_name: str
    name_keys: list[str]


class Analysis(NamedTuple):
    """A file's problems and, if it is a skill, that skill and its terms."""

    skill: SkillRow | None
    terms: TermsRow | None
    problems: list[Problem]


class _Memo(dict[bytes, bytes]):
    """Converts each chunk of a text, working each distinct one out once. Bytes are the faster."""

    def __init__(self, convert: Callable[[str], Iterable[str]]) -> None:
        self.convert = convert

    def __missing__(self, chunk: bytes) -> bytes:
        found = self[chunk] = " ".join(self.convert(chunk.decode())).encode()
        return found

    def of(self, chunks: Iterable[bytes]) -> bytes:
        if len(self) > _MAX_REMEMBERED:
            self.clear()
        return b" ".join(map(self.__getitem__, chunks))


def _terms_of(chunk: str) -> list[str]:
    """Return a chunk's terms. Pairs of unspaced letters are many, and need no stemmer."""
    return [word if word >= "\u0e00" else text.stem(word) for word in text.chunk_words(chunk)]


def _spaced_words_of(chunk: str) -> list[str]:
    return [word for word in text.chunk_words(chunk) if not text.unspaced(word)]


_terms = _Memo(_terms_of)
_words = _Memo(_spaced_words_of)
_grams = _Memo(text.grams)
_STOPS = {
    written.encode(): f"{text.STOP_MARK}{word}".encode()
    for word in text.STOP_WORDS
    for written in (word, word.title(), word.upper())
}


def analyse(file: FileToRead) -> Analysis:
    reading = read.read(file.path, file.max_size)
    problems = [problem._replace(foreign=file.root.foreign) for problem in reading.problems]
    skill = reading.skill(file.path, file.root, file.stamp)
    if skill is None or reading.header is None:
        return Analysis(None, None, problems)
    return Analysis(skill.row(), tuple(_terms_for(skill, reading.header.body)), problems)


def _terms_for(skill: Skill, body: str) -> Terms:
    purpose = [without_exclusions(skill.description), without_exclusions(skill.keywords)]
    header = " ".join([skill.name, *purpose, *skill.tags, ""])
    chunks = text.raw_chunks(header)
    distinct_chunks = dict.fromkeys(chunks)
    name = _terms.of(text.raw_chunks(skill.name))
    head = _terms.of(chunks)
    head_terms = head.split()
    start_of_body = body[: 2 * BODY_CHARACTERS].replace("\r\n", "\n")[:BODY_CHARACTERS]
    name_words = text.words(skill.name)
    name_keys = [key(name_words) for key in (text.joined_key, text.stems_key, text.starts_key)]
    if file_type := file_types.of_skill(name_words, skill.description):
        name_keys.append(f"type:{file_type}")
    return Terms(
        name=name,
        head=head,
        body=_terms.of(text.raw_chunks(start_of_body)),
        opening=b" ".join(head_terms[len(name.split()) :][:_OPENING_TERMS]),
        stops=b" ".join([_STOPS[chunk] for chunk in distinct_chunks if chunk in _STOPS]),
        grams=_grams.of(head_terms),
        words=_words.of(distinct_chunks),
        joined_name="".join(name_words),
        name_keys=name_keys,
    )


def trigger_terms(skill: Skill) -> tuple[set[bytes], set[bytes]]:
    """Return the terms of the skill's triggers, and the pieces of those terms."""
    terms = _terms.of(text.raw_chunks(" ".join([*skill.triggers, ""]))).split()
    return set(terms), set(_grams.of(terms).split())


def analyse_all(files: list[FileToRead]) -> Iterator[Analysis]:
    """Analyse the files in order, on several cores if that pays and is allowed."""
    done = 0
    workers = _worker_count(len(files))
    if workers > 1:
        for analysis in _in_parallel(files, workers):
            done += 1
            yield analysis
    yield from map(analyse, files[done:])


def _worker_count(file_count: int) -> int:
    """Return how many workers to use. Only forking starts them quickly enough to gain."""
    if sys.platform != "linux" or threading.active_count() > 1 or file_count < _PARALLEL_FROM:
        return 1
    return min(len(os.sched_getaffinity(0)), _MAX_WORKERS)


def _in_parallel(files: list[FileToRead], workers: int) -> Iterator[Analysis]:
    """Analyse in worker processes. It stops early if a sandbox forbids them or their semaphores."""
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
    from multiprocessing import get_context

    with suppress(OSError, BrokenExecutor):
        pool = ProcessPoolExecutor(workers, get_context("fork"), _end_with_parent)
        try:
            yield from pool.map(analyse, files, chunksize=150)
        finally:
            pool.shutdown(cancel_futures=True)


def _end_with_parent() -> None:
    """Make this worker end when its parent does, because it shares the index's lock."""
    import signal
    from multiprocessing import parent_process

    def wait() -> None:
        if parent := parent_process():
            parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()
