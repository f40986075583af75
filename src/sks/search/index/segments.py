"""Writes skills into tantivy, one segment for each range of names.

tantivy goes on counting deleted documents in its BM25 statistics, so nothing is ever deleted: a
segment whose skills changed is written anew. An updated index thus equals a fresh one, and since
documents stand in name order, so do hits with equal scores.
"""

import json
import marshal
import os
from bisect import bisect_right
from itertools import groupby
from typing import Any

import tantivy

from sks.base.names import folded
from sks.search import text
from sks.search.index.analyse import Terms
from sks.skills.skill import Skill

_SPLIT_FROM = 1000
_BOUNDARIES = ("d", "k", "s")
"""Cut typical English names into four shards of similar size."""

_HEAP_BYTES = 2_000_000_000
"""A ceiling, not a reservation. Reaching it would split the segment."""


def shards(skills: list[Skill]) -> dict[int, list[Skill]]:
    """Group skills, which are in `Skill.order`. Each segment costs a search 0.1 ms."""
    boundaries = _BOUNDARIES if len(skills) >= _SPLIT_FROM else ()
    groups = groupby(skills, lambda skill: bisect_right(boundaries, skill.name))
    return {number: list(group) for number, group in groups}


def schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    for field in ("name", "text", "grams"):
        builder.add_text_field(field, tokenizer_name="whitespace", index_option="freq")
    builder.add_text_field("head", tokenizer_name="whitespace", index_option="basic")
    builder.add_text_field("keys", tokenizer_name="raw", index_option="basic")
    builder.add_bytes_field("row", stored=True)
    return builder.build()


def write(index: tantivy.Index, skills: list[Skill], terms: dict[str, Any]) -> None:
    """Add one segment. Of byte-identical copies only the first can be found."""
    writer = index.writer(_HEAP_BYTES, num_threads=1)
    for _, group in groupby(skills, lambda skill: skill.name):
        distinct = list({skill.digest: skill for skill in reversed(list(group))}.values())
        distinct.sort(key=lambda skill: skill.order)
        contested = distinct[0].scope != distinct[-1].scope
        for skill in distinct:
            own = Terms(*terms[skill.path])
            document = tantivy.Document()
            document.add_text("name", own.name.decode())
            document.add_text("head", (own.head + b" " + own.stops).decode())
            document.add_text("text", (own.head + b" " + own.body).decode())
            document.add_text("grams", own.grams.decode())
            for key in [*own.name_keys, *_plain_keys(skill)]:
                document.add_text("keys", text.valid(key))
            document.add_bytes("row", marshal.dumps((skill.row(), contested), 2))
            writer.add_document(document)
    writer.commit()
    writer.wait_merging_threads()


def _plain_keys(skill: Skill) -> list[str]:
    keys = [f"name:{skill.name}", f"folded:{folded(skill.name)}", f"digest:{skill.digest.hex()}"]
    keys += [f"tag:{folded(tag)}" for tag in skill.tags]
    return [*keys, "disabled"] if skill.disabled else keys


def write_into(folder: str, number: int, skills: list[Skill], terms: dict[str, Any]) -> list[Any]:
    """Put a shard's files in the folder, and return tantivy's entries for them."""
    own = os.path.join(folder, f".shard{number}")
    os.mkdir(own)
    index = tantivy.Index(schema(), own)
    index.config_reader("manual")
    write(index, skills, terms)
    del index
    with open(os.path.join(own, "meta.json"), encoding="utf-8") as file:
        entries: list[Any] = json.load(file)["segments"]
    for name in files_of(entries, os.listdir(own)):
        os.replace(os.path.join(own, name), os.path.join(folder, name))
    for name in os.listdir(own):
        os.remove(os.path.join(own, name))
    os.rmdir(own)
    return entries


def files_of(entries: list[Any], names: list[str]) -> list[str]:
    ids = tuple(entry["segment_id"].replace("-", "") for entry in entries)
    return [name for name in names if name.startswith(ids)]


def assemble(folder: str, entries: list[Any]) -> None:
    """Make one index of the segments whose files are in the folder."""
    tantivy.Index(schema(), folder).config_reader("manual")
    with open(os.path.join(folder, "meta.json"), "r+", encoding="utf-8") as file:
        meta = json.load(file) | {"segments": entries}
        file.seek(0)
        file.truncate()
        json.dump(meta, file)
