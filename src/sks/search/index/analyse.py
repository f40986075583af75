"""Reads changed files and extracts their index terms, in parallel when there are many."""

import marshal
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from sks.base.parallel import map_in_parallel
from sks.search import file_types, text
from sks.search.exclusions import strip_exclusions
from sks.skills.problem import Problem
from sks.skills.scan import read
from sks.skills.skill import ScanRoot, Skill

BODY_CHARACTERS = 1600
"""How much of a body is indexed. Four times as much ranks no better, and syncs far slower."""

_OPENING_TERMS = 6
_MIN_FILES_PER_WORKER = 500
_MAX_MEMO_SIZE = 300_000

SkillRow = tuple[Any, ...]
PackedTerms = bytes
"""`Terms` as one object, which takes a third less memory and can be stored."""


class FileToRead(NamedTuple):
    path: str
    root: ScanRoot
    stamp: int
    max_size: int


class Terms(NamedTuple):
    """A skill's index terms. The `bytes` fields are space-separated UTF-8."""

    name: bytes
    head: bytes
    body: bytes
    opening: bytes
    """The first terms of the description, which usually name the skill's subject."""
    stops: bytes
    words: bytes
    """The header's unstemmed words, for spelling correction."""
    joined_name: str
    name_keys: list[str]

    def pack(self) -> PackedTerms:
        return marshal.dumps(tuple(self))

    @classmethod
    def unpack(cls, packed: PackedTerms) -> "Terms":
        return cls(*marshal.loads(packed))

    @property
    def grams(self) -> bytes:
        """The n-grams of the header's terms. They are large, and quick to make again."""
        return _grams.convert_all(self.head.split())


class Analysis(NamedTuple):
    """A file's problems and, if it is a skill, the skill and its terms."""

    skill: SkillRow | None
    terms: PackedTerms | None
    problems: list[Problem]


class _Memo(dict[bytes, bytes]):
    """Converts each chunk of text once, and caches the result."""

    def __init__(self, convert: Callable[[str], Iterable[str]]) -> None:
        self.convert = convert

    def __missing__(self, chunk: bytes) -> bytes:
        found = self[chunk] = " ".join(self.convert(chunk.decode())).encode()
        return found

    def convert_all(self, chunks: Iterable[bytes]) -> bytes:
        if len(self) > _MAX_MEMO_SIZE:
            self.clear()
        return b" ".join(map(self.__getitem__, chunks))


def _stem_chunk(chunk: str) -> list[str]:
    """CJK character pairs are numerous and have no stems, so they skip the stemmer."""
    return [
        word if word >= "\u0e00" else text.stem(word)
        for word in text.extract_searchable_words(chunk)
    ]


def _extract_spelling_words(chunk: str) -> list[str]:
    return [
        word for word in text.extract_searchable_words(chunk) if not text.is_unspaced_script(word)
    ]


_terms = _Memo(_stem_chunk)
_words = _Memo(_extract_spelling_words)
_grams = _Memo(text.ngrams)
_MARKED_STOP_WORDS = {
    written.encode(): f"{text.STOP_MARK}{word}".encode()
    for word in text.STOP_WORDS
    for written in (word, word.title(), word.upper())
}


def analyse_file(file: FileToRead) -> Analysis:
    reading = read.read_skill_file(file.path, file.max_size)
    problems = [
        problem._replace(is_third_party=file.root.is_third_party) for problem in reading.problems
    ]
    skill = reading.to_skill(file.path, file.root, file.stamp)
    if skill is None or reading.header is None:
        return Analysis(None, None, problems)
    return Analysis(skill.to_row(), _extract_terms(skill, reading.header.body).pack(), problems)


def _extract_terms(skill: Skill, body: str) -> Terms:
    purpose = [strip_exclusions(skill.description), strip_exclusions(skill.keywords)]
    header = " ".join([skill.name, *purpose, *skill.tags, ""])
    chunks = text.split_byte_chunks(header)
    distinct_chunks = dict.fromkeys(chunks)
    name = _terms.convert_all(text.split_byte_chunks(skill.name))
    head = _terms.convert_all(chunks)
    head_terms = head.split()
    start_of_body = body[: 2 * BODY_CHARACTERS].replace("\r\n", "\n")[:BODY_CHARACTERS]
    name_words = text.tokenize(skill.name)
    name_keys = [
        key(name_words)
        for key in (text.make_joined_key, text.make_stems_key, text.make_prefixes_key)
    ]
    if file_type := file_types.from_skill_name(name_words, skill.description):
        name_keys.append(f"type:{file_type}")
    return Terms(
        name=name,
        head=head,
        body=_terms.convert_all(text.split_byte_chunks(start_of_body)),
        opening=b" ".join(head_terms[len(name.split()) :][:_OPENING_TERMS]),
        stops=b" ".join(
            [_MARKED_STOP_WORDS[chunk] for chunk in distinct_chunks if chunk in _MARKED_STOP_WORDS]
        ),
        words=_words.convert_all(distinct_chunks),
        joined_name="".join(name_words),
        name_keys=name_keys,
    )


def extract_trigger_terms(skill: Skill) -> tuple[set[bytes], set[bytes]]:
    """Return the terms of the skill's triggers, and their n-grams."""
    terms = _terms.convert_all(text.split_byte_chunks(" ".join([*skill.triggers, ""]))).split()
    return set(terms), set(_grams.convert_all(terms).split())


def analyse_files(files: list[FileToRead]) -> Iterator[Analysis]:
    return map_in_parallel(analyse_file, files, _MIN_FILES_PER_WORKER)
