"""Sets a skill's tags."""

from collections.abc import Callable
from typing import NamedTuple

from sks.author.main_file import read_main_file, save_main_files
from sks.base.errors import SksError
from sks.library import Library
from sks.skills import tagging
from sks.skills.header import edit
from sks.skills.skill import Skill
from sks.skills.tagging import merged_tags, tag_key, tags_in, tidy_tag
from sks.storage.lockfile import HeaderChanges
from sks.storage.plan import Plan

_MOST_TAGS_NAMED = 50


class Retagged(NamedTuple):
    name: str
    path: str
    tags: list[str]
    changed: bool


def retag(
    plan: Plan, library: Library, reference: str, add: list[str], remove: list[str]
) -> Retagged:
    """Add and remove tags of the skill with this name or path. An item may list several."""

    def choose(own: list[str]) -> list[str]:
        added = split_tags(add, own)
        gone = set(map(tag_key, split_tags(remove, own)))
        return [tag for tag in own + added if tag_key(tag) not in gone]

    return _set_tags(plan, library, library.find_one(reference), choose)


def replace_tags(plan: Plan, library: Library, skill: Skill, tags: list[str]) -> list[str]:
    """Give the skill just these tags. Each item is one tag, whatever it holds."""
    return _set_tags(plan, library, skill, lambda own: tags).tags


def new_tags(library: Library, own: list[str], wanted: list[str]) -> list[str]:
    """Return the wanted tags that are not among a skill's `own`, tidied and each once.

    They are refused unless `allowed_tags` has them all.
    """
    own_keys = set(map(tag_key, own))
    by_key = {tag_key(tag): tidy_tag(tag) for tag in wanted if tag_key(tag) not in own_keys}
    tags = [tag for tag in by_key.values() if tag]
    if tags:
        _require_allowed(library, tags)
    return tags


def split_tags(texts: list[str], own: list[str]) -> list[str]:
    """Return the tags in texts that have commas between them."""
    return [tag for text in texts for tag in parse_tags(text, own)]


def parse_tags(text: str, own: list[str]) -> list[str]:
    """Return the tags in a text that has commas between them.

    A tag among the skill's `own` stays whole, even if it holds a comma.
    """
    pieces = _pieces(text)
    if pieces == _pieces(",".join(own)):
        return list(own)
    unused = sorted(own, key=lambda tag: len(_pieces(tag)), reverse=True)
    tags = []
    while pieces:
        tag = _leading_tag(pieces, unused)
        if tag:
            unused.remove(tag)
        else:
            tag = pieces[0]
        tags.append(tag)
        pieces = pieces[len(_pieces(tag)) :]
    return [tag for tag in tags if tag]


def _pieces(text: str) -> list[str]:
    return [tidy_tag(piece) for piece in text.split(",")]


def _leading_tag(pieces: list[str], tags: list[str]) -> str | None:
    """Return the first of the tags that the pieces start with."""
    for tag in tags:
        tag_pieces = _pieces(tag)
        if pieces[: len(tag_pieces)] == tag_pieces:
            return tag
    return None


def _set_tags(
    plan: Plan, library: Library, skill: Skill, choose: Callable[[list[str]], list[str]]
) -> Retagged:
    """Set the tags that `choose` makes of those in the file. Kept ones stay as they are written."""
    old = read_main_file(plan, skill)
    own = tags_in(old, skill.path)
    wanted = choose(own)
    kept = _kept_tags(own, wanted)
    added = new_tags(library, own, wanted)
    removed = [tag for tag in own if tag not in kept]
    new = edit.set_tags(old, skill.path, kept + added)

    def note(changes: HeaderChanges) -> None:
        changes.add_tags = merged_tags(changes.add_tags, added, removed)
        changes.remove_tags = merged_tags(changes.remove_tags, removed, added)

    save_main_files(plan, library, {skill: new}, note)
    return Retagged(skill.name, skill.path, tags_in(new, skill.path), new != old)


def _kept_tags(own: list[str], wanted: list[str]) -> list[str]:
    """Return the skill's tags that are still wanted, in that spelling or, failing that, another."""
    spelled_exactly = {tag_key(tag) for tag in wanted if tag in own}
    spelled_otherwise = set(map(tag_key, wanted)) - spelled_exactly
    return [tag for tag in own if tag in wanted or tag_key(tag) in spelled_otherwise]


def _require_allowed(library: Library, tags: list[str]) -> None:
    config = library.config()
    strangers = tagging.outside(tags, tagging.allowed(config))
    if not strangers:
        return
    in_use = {tag for skill in library.skills() for tag in skill.tags}
    named = tagging.safe_to_name(config, in_use)[:_MOST_TAGS_NAMED]
    message = f"allowed_tags does not have {', '.join(strangers)}."
    if named:
        message += f" It has: {', '.join(named)}."
    raise SksError(message, "invalid_tags")
