"""`sks tag`: adds and removes skills' tags."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from sks.author.main_file import read_main_file, save_main_files
from sks.author.selection import SkillSelection
from sks.base.errors import SksError
from sks.base.message import Message, join
from sks.changes.plan import Plan
from sks.install.state.lockfile import HeaderChanges
from sks.library import Library
from sks.skills import tagging
from sks.skills.header import TAG_SEPARATOR, edit
from sks.skills.skill import Skill
from sks.skills.tagging import merge_tags, normalize_spaces, normalize_tag, read_tags

_MAX_TAGS_SHOWN = 50


class TagResult(NamedTuple):
    name: str
    path: str
    tags: list[str]
    changed: bool


def edit_tags(
    plan: Plan, library: Library, references: Sequence[str], add: list[str], remove: list[str]
) -> list[TagResult]:
    """Add and remove tags. Each item may be a comma-separated list."""

    def choose(current: list[str]) -> list[str]:
        added = parse_tag_lists(add, current)
        gone = set(map(normalize_tag, parse_tag_lists(remove, current)))
        return [tag for tag in current + added if normalize_tag(tag) not in gone]

    return _set_tags(plan, library, SkillSelection(references).find_skills(library), choose)


def replace_tags(plan: Plan, library: Library, skill: Skill, tags: list[str]) -> list[str]:
    """Set exactly these tags. Each item is one tag, even if it contains a comma."""
    return _set_tags(plan, library, [skill], lambda own: tags)[0].tags


def validate_new_tags(library: Library, current: list[str], wanted: list[str]) -> list[str]:
    """Return the `wanted` tags that are new, or raise if `allowed_tags` lacks any."""
    own_keys = set(map(normalize_tag, current))
    by_key = {
        normalize_tag(tag): normalize_spaces(tag)
        for tag in wanted
        if normalize_tag(tag) not in own_keys
    }
    tags = [tag for tag in by_key.values() if tag]
    if tags:
        _require_allowed_tags(library, tags)
    return tags


def parse_tag_lists(texts: list[str], current: list[str]) -> list[str]:
    return [tag for text in texts for tag in parse_tags(text, current)]


def parse_tags(text: str, current: list[str]) -> list[str]:
    """Split a comma-separated list. A `current` tag that contains a comma stays whole."""
    pieces = _split_commas(text)
    if pieces == _split_commas(",".join(current)):
        return list(current)
    unused = sorted(current, key=lambda tag: len(_split_commas(tag)), reverse=True)
    tags = []
    while pieces:
        tag = _match_existing_tag_prefix(pieces, unused)
        if tag:
            unused.remove(tag)
        else:
            tag = pieces[0]
        tags.append(tag)
        pieces = pieces[len(_split_commas(tag)) :]
    return [tag for tag in tags if tag]


def _split_commas(text: str) -> list[str]:
    return [normalize_spaces(piece) for piece in TAG_SEPARATOR.split(text)]


def _match_existing_tag_prefix(pieces: list[str], tags: list[str]) -> str | None:
    """Return the first tag that matches the leading pieces."""
    for tag in tags:
        tag_pieces = _split_commas(tag)
        if pieces[: len(tag_pieces)] == tag_pieces:
            return tag
    return None


def _set_tags(
    plan: Plan, library: Library, skills: list[Skill], choose: Callable[[list[str]], list[str]]
) -> list[TagResult]:
    """Apply `choose` to each file's tags. Tags that stay keep their spelling."""
    contents, added, removed, results = {}, {}, {}, []
    for skill in skills:
        old = read_main_file(plan, skill)
        current = read_tags(old, skill.path)
        wanted = choose(current)
        kept = _select_tags_to_keep(current, wanted)
        added[skill] = validate_new_tags(library, current, wanted)
        removed[skill] = [tag for tag in current if tag not in kept]
        contents[skill] = new = edit.set_tags(old, skill.path, kept + added[skill])
        results.append(TagResult(skill.name, skill.path, read_tags(new, skill.path), new != old))

    def record_change(skill: Skill, changes: HeaderChanges) -> None:
        changes.add_tags = merge_tags(changes.add_tags, added[skill], removed[skill])
        changes.remove_tags = merge_tags(changes.remove_tags, removed[skill], added[skill])

    save_main_files(plan, library, contents, record_change)
    return results


def _select_tags_to_keep(current: list[str], wanted: list[str]) -> list[str]:
    """Return the current tags that are still wanted, preferring an exact spelling."""
    spelled_exactly = {normalize_tag(tag) for tag in wanted if tag in current}
    spelled_otherwise = set(map(normalize_tag, wanted)) - spelled_exactly
    return [tag for tag in current if tag in wanted or normalize_tag(tag) in spelled_otherwise]


def _require_allowed_tags(library: Library, tags: list[str]) -> None:
    config = library.config()
    disallowed = tagging.find_disallowed(tags, tagging.load_allowed_tags(config))
    if not disallowed:
        return
    in_use = {tag for skill in library.skills() for tag in skill.tags}
    named = tagging.load_allowed_tags_for_display(config, in_use)[:_MAX_TAGS_SHOWN]
    message = Message(
        "These tags are not in allowed_tags: {disallowed}.", disallowed=", ".join(disallowed)
    )
    choices = Message("Allowed tags: {named}.", named=", ".join(named)) if named else ""
    raise SksError(join([message, choices]), "invalid_tags")
