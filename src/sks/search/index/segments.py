"""Writes skills into tantivy, one segment for each range of names.

tantivy goes on counting deleted documents in its BM25 statistics, so nothing is ever deleted: a
segment whose skills changed is written again. An updated index thus equals a fresh one, and since
documents stand in name order, so do hits with equal scores.

Those statistics span the segments. So a project's few skills can have a segment of their own, and
all projects can share the files of the user's segments.
"""

import json
import marshal
import os
import shutil
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby, pairwise
from typing import Any

import tantivy

from sks.base.iterables import first_by
from sks.base.text import folded, valid
from sks.search import text
from sks.search.index.analyse import Terms, TermsRow, trigger_terms
from sks.search.index.snapshot import PROJECTS_SHARD
from sks.skills.skill import Skill

SegmentEntry = dict[str, Any]
"""How tantivy's `meta.json` describes a segment."""

_SPLIT_FROM = 1000
_BOUNDARIES = ("d", "k", "s")
"""Cut typical English names into four shards of similar size."""

_TRIGGER_FIELDS = ("triggers", "only_in_triggers", "trigger_grams")

_HEAP_BYTES = 2_000_000_000
"""A ceiling, not a reservation. Reaching it would split the segment."""


def shards(skills: list[Skill]) -> dict[int, list[Skill]]:
    """Group skills, which are in `Skill.order`. Each segment costs a search 0.1 ms."""
    users = [skill for skill in skills if skill.scope == "user"]
    others = [skill for skill in skills if skill.scope != "user"]
    if others and len(others) < _SPLIT_FROM <= len(users):
        return {PROJECTS_SHARD: others} | shards(users)
    boundaries = _BOUNDARIES if len(skills) >= _SPLIT_FROM else ()
    groups = groupby(skills, lambda skill: bisect_right(boundaries, skill.name))
    return {number: list(group) for number, group in groups}


def findable(skills: list[Skill]) -> dict[str, bool]:
    """Return the paths of the skills that can be found: of byte-identical copies, the first.

    With each goes whether a different skill in another scope has its name.
    """
    found = dict.fromkeys((skill.path for skill in skills), False)
    shared_names = {one.name for one, other in pairwise(skills) if one.name == other.name}
    with_namesakes = (skill for skill in skills if skill.name in shared_names)
    for _, group in groupby(with_namesakes, lambda skill: skill.name):
        namesakes = list(group)
        distinct = first_by(namesakes, lambda skill: skill.digest).values()
        is_contested = len({skill.scope for skill in distinct}) > 1
        for skill in namesakes:
            del found[skill.path]
        found |= {skill.path: is_contested for skill in distinct}
    return found


def schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    for field in ("name", "text", "grams"):
        builder.add_text_field(field, tokenizer_name="whitespace", index_option="freq")
    for field in ("head", "opening", *_TRIGGER_FIELDS):
        builder.add_text_field(field, tokenizer_name="whitespace", index_option="basic")
    builder.add_text_field("keys", tokenizer_name="raw", index_option="basic")
    builder.add_bytes_field("row", stored=True)
    return builder.build()


@contextmanager
def failures_as_os_errors() -> Iterator[None]:
    """Raise tantivy's failures to write as what they are. It reports each as a `ValueError`."""
    try:
        yield
    except ValueError as error:
        raise OSError(str(error)) from error


def write(
    engine: tantivy.Index, skills: list[Skill], terms: dict[str, TermsRow], found: dict[str, bool]
) -> None:
    """Add one segment, with those of the skills that can be `found`."""
    writer = engine.writer(_HEAP_BYTES, num_threads=1)
    for skill in skills:
        if skill.path in found:
            writer.add_document(_document(skill, Terms(*terms[skill.path]), found[skill.path]))
    writer.commit()
    writer.wait_merging_threads()


def _document(skill: Skill, terms: Terms, contested: bool) -> tantivy.Document:
    document = tantivy.Document()
    if skill.header_triggers or skill.stored_triggers:
        _add_triggers(document, skill, terms)
    document.add_text("name", terms.name.decode())
    document.add_text("opening", terms.opening.decode())
    document.add_text("head", (terms.head + b" " + terms.stops).decode())
    document.add_text("text", (terms.head + b" " + terms.body).decode())
    document.add_text("grams", terms.grams.decode())
    for key in [*terms.name_keys, *_plain_keys(skill)]:
        document.add_text("keys", valid(key))
    # Later versions of marshal write equal values differently, by what refers to them.
    document.add_bytes("row", marshal.dumps((skill.row(), contested), 2))
    return document


def _add_triggers(document: tantivy.Document, skill: Skill, own: Terms) -> None:
    """Put triggers in fields of their own, so that they take nothing from the skill's own words."""
    terms, grams = trigger_terms(skill)
    only_here = terms.difference(own.head.split(), own.body.split())
    for field, items in zip(_TRIGGER_FIELDS, (terms, only_here, grams), strict=True):
        document.add_text(field, b" ".join(sorted(items)).decode())
    for key in ["state:with triggers", *map(text.trigger_key, skill.triggers)]:
        document.add_text("keys", valid(key))


def _plain_keys(skill: Skill) -> list[str]:
    keys = [f"name:{skill.name}", f"folded:{folded(skill.name)}", f"digest:{skill.digest.hex()}"]
    keys += [f"tag:{folded(tag)}" for tag in skill.tags]
    if skill.disabled:
        keys.append("state:disabled")
    return keys


def write_into(
    folder: str,
    number: int,
    skills: list[Skill],
    terms: dict[str, TermsRow],
    found: dict[str, bool],
) -> list[SegmentEntry]:
    """Put a shard's files in the folder, and return tantivy's entries for them."""
    scratch = os.path.join(folder, f".shard{number}")
    os.mkdir(scratch)
    with failures_as_os_errors():
        write(_new_engine(scratch), skills, terms, found)
    with open(os.path.join(scratch, "meta.json"), encoding="utf-8") as file:
        entries: list[SegmentEntry] = json.load(file)["segments"]
    for name in files_of(entries, os.listdir(scratch)):
        os.replace(os.path.join(scratch, name), os.path.join(folder, name))
    shutil.rmtree(scratch)
    return entries


def _new_engine(folder: str) -> tantivy.Index:
    engine = tantivy.Index(schema(), folder)
    engine.config_reader("manual")
    return engine


def files_of(entries: list[SegmentEntry], names: list[str]) -> list[str]:
    """Return those of the file names that belong to these segments."""
    ids = tuple(entry["segment_id"].replace("-", "") for entry in entries)
    return [name for name in names if name.startswith(ids)]


def assemble(folder: str, entries: list[SegmentEntry]) -> None:
    """Make one index of the segments whose files are in the folder."""
    with failures_as_os_errors():
        _new_engine(folder)
    with open(os.path.join(folder, "meta.json"), "r+", encoding="utf-8") as file:
        meta = json.load(file) | {"segments": entries}
        file.seek(0)
        file.truncate()
        json.dump(meta, file)
