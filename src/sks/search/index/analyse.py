"""Reads changed files and works out their terms, on several cores when that pays."""

import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from sks.search import text
from sks.skills.problem import Problem
from sks.skills.scan import read
from sks.skills.skill import Root

BODY_CHARACTERS = 1600
"""How much of a body is indexed. Four times as much ranks no better, and syncs far slower."""

_PARALLEL_FROM = 600
_MAX_WORKERS = 8

Job = tuple[str, Root, int, int]
"""A path, its root, its stamp, and the largest size allowed."""


class Terms(NamedTuple):
    """What a skill is found by. The UTF-8 has spaces between their items."""

    name: bytes
    head: bytes
    body: bytes
    stops: bytes
    grams: bytes
    words: bytes
    """The header's words as written, for correcting a query."""
    name_keys: tuple[str, str, str]


Result = tuple[tuple[Any, ...] | None, tuple[Any, ...] | None, list[Problem]]
"""A skill's row and its terms, if the file is one, and the file's problems."""


class _Memo(dict[bytes, bytes]):
    """Converts each chunk of a text, working each distinct one out once. Bytes are the faster."""

    def __init__(self, convert: Callable[[str], Iterable[str]]) -> None:
        self.convert = convert

    def __missing__(self, chunk: bytes) -> bytes:
        found = self[chunk] = " ".join(self.convert(chunk.decode())).encode()
        return found

    def of(self, chunks: Iterable[bytes]) -> bytes:
        if len(self) > 300_000:
            self.clear()
        return b" ".join(map(self.__getitem__, chunks))


def _terms_of(chunk: str) -> Iterable[str]:
    """Pairs of unspaced letters, which are most words of such text, have no stems."""
    return [word if word >= "\u0e00" else text.stem(word) for word in text.chunk_words(chunk)]


_terms = _Memo(_terms_of)
_words = _Memo(lambda chunk: [it for it in text.chunk_words(chunk) if not text.unspaced(it)])
_grams = _Memo(text.grams)
_STOPS = {
    written.encode(): f"{text.STOP_MARK}{word}".encode()
    for word in text.STOP_WORDS
    for written in (word, word.title(), word.upper())
}


def analyse(job: Job) -> Result:
    path, root, stamp, max_size = job
    reading = read.read(path, max_size)
    problems = [problem._replace(foreign=root.foreign) for problem in reading.problems]
    skill = reading.skill(path, root, stamp)
    if skill is None or reading.header is None:
        return None, None, problems
    chunks = text.raw_chunks(
        " ".join([skill.name, skill.description, skill.keywords, *skill.tags, ""])
    )
    head, distinct = _terms.of(chunks), dict.fromkeys(chunks)
    body = reading.header.body[: 2 * BODY_CHARACTERS].replace("\r\n", "\n")[:BODY_CHARACTERS]
    terms = Terms(
        name=_terms.of(text.raw_chunks(skill.name)),
        head=head,
        body=_terms.of(text.raw_chunks(body)),
        stops=b" ".join([_STOPS[it] for it in distinct if it in _STOPS]),
        grams=_grams.of(head.split()),
        words=_words.of(distinct),
        name_keys=text.name_keys(text.words(skill.name)),
    )
    return skill.row(), tuple(terms), problems


def analyse_all(jobs: list[Job]) -> Iterator[Result]:
    """Results in the jobs' order. Only forking starts workers quickly enough to gain."""
    done = 0
    can_fork = sys.platform == "linux" and threading.active_count() == 1
    if can_fork and len(jobs) >= _PARALLEL_FROM and (cores := len(os.sched_getaffinity(0))) > 1:
        from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
        from multiprocessing import get_context

        try:
            pool = ProcessPoolExecutor(min(cores, _MAX_WORKERS), get_context("fork"), _follow)
            try:
                for result in pool.map(analyse, jobs, chunksize=150):
                    done += 1
                    yield result
            finally:
                pool.shutdown(cancel_futures=True)
        except (OSError, BrokenExecutor):  # sandboxes can forbid semaphores or new processes
            pass
    yield from map(analyse, jobs[done:])


def _follow() -> None:
    """A worker must end with its parent: it shares the index's lock."""
    import signal
    from multiprocessing import parent_process

    def wait() -> None:
        if parent := parent_process():
            parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()
