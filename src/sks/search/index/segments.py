"""Writes skills into tantivy, as one segment per range of names (a *shard*).

tantivy counts deleted documents in its BM25 statistics, so a changed segment is rewritten instead.
An updated index therefore equals a fresh one. Documents are in name order, which breaks ties.

The statistics span all segments. So a project's few skills can have their own segment, and all
projects can share the files of the user's segments.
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

from sks.base.iterables import first_by_key
from sks.base.text import fold_case, replace_surrogates
from sks.search import text
from sks.search.index.analyse import PackedTerms, Terms, extract_trigger_terms
from sks.search.index.snapshot import PROJECT_SHARD
from sks.skills.skill import Skill

SegmentEntry = dict[str, Any]
"""A segment's entry in tantivy's `meta.json`."""

_MIN_SKILLS_TO_SHARD = 1000
_BOUNDARIES = ("d", "k", "s")
"""These split typical English names into four shards of similar size."""

_TRIGGER_FIELDS = ("triggers", "only_in_triggers", "trigger_grams")

_HEAP_BYTES = 2_000_000_000
"""A ceiling, not a reservation. Reaching it would split the segment."""


def split_into_shards(skills: list[Skill]) -> dict[int, list[Skill]]:
    """The skills must be sorted by `sort_key`. Each extra segment costs a search 0.1 ms."""
    users = [skill for skill in skills if skill.scope == "user"]
    others = [skill for skill in skills if skill.scope != "user"]
    if others and len(others) < _MIN_SKILLS_TO_SHARD <= len(users):
        return {PROJECT_SHARD: others} | split_into_shards(users)
    boundaries = _BOUNDARIES if len(skills) >= _MIN_SKILLS_TO_SHARD else ()
    groups = groupby(skills, lambda skill: bisect_right(boundaries, skill.name))
    return {number: list(group) for number, group in groups}


def select_searchable_paths(skills: list[Skill]) -> dict[str, bool]:
    """Return the paths to index, which leaves out all but the first of identical copies.

    Each maps to whether a different skill in another scope has the same name.
    """
    searchable = dict.fromkeys((skill.path for skill in skills), False)
    shared_names = {one.name for one, other in pairwise(skills) if one.name == other.name}
    with_shared_name = (skill for skill in skills if skill.name in shared_names)
    for _, group in groupby(with_shared_name, lambda skill: skill.name):
        same_name = list(group)
        distinct = first_by_key(same_name, lambda skill: skill.digest).values()
        has_conflict = len({skill.scope for skill in distinct}) > 1
        for skill in same_name:
            del searchable[skill.path]
        searchable |= {skill.path: has_conflict for skill in distinct}
    return searchable


def build_schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    for field in ("name", "text", "grams"):
        builder.add_text_field(field, tokenizer_name="whitespace", index_option="freq")
    for field in ("head", "opening", *_TRIGGER_FIELDS):
        builder.add_text_field(field, tokenizer_name="whitespace", index_option="basic")
    builder.add_text_field("keys", tokenizer_name="raw", index_option="basic")
    builder.add_bytes_field("row", stored=True)
    return builder.build()


@contextmanager
def convert_write_errors() -> Iterator[None]:
    """tantivy reports a failed write as `ValueError`. Raise `OSError` instead."""
    try:
        yield
    except ValueError as error:
        raise OSError(str(error)) from error


def add_segment(
    engine: tantivy.Index,
    skills: list[Skill],
    terms: dict[str, PackedTerms],
    searchable: dict[str, bool],
) -> None:
    """Write the `searchable` ones among the skills as one segment."""
    writer = engine.writer(_HEAP_BYTES, num_threads=1)
    for skill in skills:
        if skill.path in searchable:
            writer.add_document(
                _make_document(skill, Terms.unpack(terms[skill.path]), searchable[skill.path])
            )
    writer.commit()
    writer.wait_merging_threads()


def _make_document(skill: Skill, terms: Terms, has_name_conflict: bool) -> tantivy.Document:
    document = tantivy.Document()
    if skill.header_triggers or skill.stored_triggers:
        _add_triggers(document, skill, terms)
    document.add_text("name", terms.name.decode())
    document.add_text("opening", terms.opening.decode())
    document.add_text("head", (terms.head + b" " + terms.stops).decode())
    document.add_text("text", (terms.head + b" " + terms.body).decode())
    document.add_text("grams", terms.grams.decode())
    for key in [*terms.name_keys, *_list_filter_keys(skill)]:
        document.add_text("keys", replace_surrogates(key))
    # Use marshal version 2, because later ones can encode equal values differently.
    document.add_bytes("row", marshal.dumps((skill.to_row(), has_name_conflict), 2))
    return document


def _add_triggers(document: tantivy.Document, skill: Skill, own: Terms) -> None:
    """Triggers have their own fields, so that they don't dilute the skill's own words."""
    terms, grams = extract_trigger_terms(skill)
    only_here = terms.difference(own.head.split(), own.body.split())
    for field, items in zip(_TRIGGER_FIELDS, (terms, only_here, grams), strict=True):
        document.add_text(field, b" ".join(sorted(items)).decode())
    for key in ["state:with triggers", *map(text.make_trigger_key, skill.triggers)]:
        document.add_text("keys", replace_surrogates(key))


def _list_filter_keys(skill: Skill) -> list[str]:
    keys = [f"name:{skill.name}", f"folded:{fold_case(skill.name)}", f"digest:{skill.digest.hex()}"]
    keys += [f"tag:{fold_case(tag)}" for tag in skill.tags]
    if skill.disabled:
        keys.append("state:disabled")
    return keys


def write_shard(
    folder: str,
    number: int,
    skills: list[Skill],
    terms: dict[str, PackedTerms],
    searchable: dict[str, bool],
) -> list[SegmentEntry]:
    """Write a shard's files into the folder, and return tantivy's entries for them."""
    scratch = os.path.join(folder, f".shard{number}")
    os.mkdir(scratch)
    with convert_write_errors():
        add_segment(_create_tantivy_index(scratch), skills, terms, searchable)
    with open(os.path.join(scratch, "meta.json"), encoding="utf-8") as file:
        entries: list[SegmentEntry] = json.load(file)["segments"]
    for name in filter_segment_files(entries, os.listdir(scratch)):
        os.replace(os.path.join(scratch, name), os.path.join(folder, name))
    shutil.rmtree(scratch)
    return entries


def _create_tantivy_index(folder: str) -> tantivy.Index:
    engine = tantivy.Index(build_schema(), folder)
    engine.config_reader("manual")
    return engine


def filter_segment_files(entries: list[SegmentEntry], names: list[str]) -> list[str]:
    """Return the file names that belong to these segments."""
    ids = tuple(entry["segment_id"].replace("-", "") for entry in entries)
    return [name for name in names if name.startswith(ids)]


def combine_segments(folder: str, entries: list[SegmentEntry]) -> None:
    """Write a `meta.json` that makes one index of the segments in the folder."""
    with convert_write_errors():
        _create_tantivy_index(folder)
    with open(os.path.join(folder, "meta.json"), "r+", encoding="utf-8") as file:
        meta = json.load(file) | {"segments": entries}
        file.seek(0)
        file.truncate()
        json.dump(meta, file)
