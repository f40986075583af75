"""Decides by location which files with a header are skills, and not subagents, rules or examples.

Scanning, `add`, `link` and `check` all use this. Only the folders below the scan path or source
matter, so naming `tests/fixtures` directly does give the skills in it.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from functools import cache
from typing import NamedTuple

from sks.base.message import Message
from sks.base.paths import is_inside, self_and_ancestors
from sks.skills.scan.walk import Walk
from sks.skills.skill import SKILL_FOLDER_NAMES, ScanRoot, is_markdown, is_skill_md

_FIXTURES = frozenset("fixture fixtures __fixtures__ testdata test-data test-fixtures".split())
_SAMPLES = _FIXTURES | frozenset(
    "test tests __tests__ e2e evals example examples _examples sample samples template".split()
)
_BUNDLED = _SAMPLES | {"agents", "assets", "references", "templates"}

_AGENT_FOLDERS = frozenset(
    "agents subagents commands instructions rules chatmodes output-styles .clinerules".split()
)
# These are common words, so they count only inside a dot folder, as in `.github/prompts`.
_AGENT_SUBFOLDERS = frozenset("agent command droids prompts steering workflows".split())
_AGENT_FILES = frozenset(
    """
    agents.md agent.md claude.md claude.local.md gemini.md copilot-instructions.md
    .cursorrules .windsurfrules .clinerules
    """.split()
)
_AGENT_ENDINGS = (".agent.md", ".chatmode.md", ".instructions.md", ".prompt.md", ".mdc")
_AGENT_KEYS = frozenset("tools disallowedtools permissionmode applyto alwaysapply globs".split())


class Exclusion(NamedTuple):
    """Why a file with a header is not a skill."""

    cause: Message
    remedy: Message


AGENT_FILE = Exclusion(
    Message("It is an agent's subagent, command, instruction or rule, and not a skill."),
    Message("To make it a skill, move it to NAME/SKILL.md."),
)


def find_exclusion(
    path: str, name: str, top: str, has_skill_md: Callable[[str], bool]
) -> Exclusion | None:
    """Return why a file's location below `top` means that it is not a skill, or None.

    `name` is the name in its header. `has_skill_md` tests whether a folder has a `SKILL.md`.
    """
    folders = _list_folders_between(path, top)
    is_main = is_skill_md(path)
    if not is_main and _is_agent_file(path, _drop_own_folder(folders, name)):
        return AGENT_FILE
    owner = top
    for depth in range(len(folders) if is_main else len(folders) + 1):
        if depth:
            owner = os.path.join(owner, folders[depth - 1])
        if has_skill_md(owner) and _is_bundled(path, name, owner):
            cause = Message(
                "It is part of the skill in {owner}, not a separate skill.", owner=owner
            )
            return Exclusion(cause, Message("Move it out, or run `sks link` on its folder."))
    return None


def has_subagent_keys(path: str, keys: Collection[str]) -> bool:
    """Return whether a Markdown file has keys that only subagents and rules use."""
    return not is_skill_md(path) and is_markdown(path) and not _AGENT_KEYS.isdisjoint(keys)


def is_test_or_example(path: str, name: str, top: str) -> bool:
    folders = _drop_own_folder(_list_folders_between(path, top), name)
    return _has_folder_before_skills(folders, _SAMPLES) or _has_fixtures(folders)


def is_in_hidden_folder(path: str, top: str) -> bool:
    """Return whether the skill is in a folder such as `.claude/skills`."""
    folders = _list_folders_between(path, top)
    hidden = {folder.lower() for folder in folders if folder.startswith(".")}
    return _has_folder_before_skills(folders, hidden)


def originality_sort_key(path: str, top: str) -> tuple[bool, bool, bool, int]:
    """Sort the likely original of a skill, such as `skills/pdf`, before its copies."""
    folders = [folder.lower() for folder in _list_folders_between(path, top)]
    return (
        any(folder in _SAMPLES for folder in folders[:-1]),
        any(folder.startswith(".") for folder in folders),
        bool(folders) and "skills" not in folders,
        len(folders),
    )


def _list_folders_between(path: str, top: str) -> list[str]:
    return path.removeprefix(top).lstrip(os.sep).split(os.sep)[:-1]


def _drop_own_folder(folders: list[str], name: str) -> list[str]:
    """Ignore the skill's own folder, since a skill may be named `tests` or `agents`."""
    return folders[:-1] if folders and folders[-1].lower() == name.lower() else folders


def _has_folder_before_skills(folders: list[str], names: Collection[str]) -> bool:
    """Look for `names` above any `skills` folder. Below it, `tests` is just a category."""
    for folder in map(str.lower, folders):
        if folder in names:
            return True
        if folder in SKILL_FOLDER_NAMES:
            return False
    return False


def _has_fixtures(folders: list[str]) -> bool:
    return any(folder.lower() in _FIXTURES for folder in folders)


def _is_agent_file(path: str, folders: list[str]) -> bool:
    file_name = os.path.basename(path).lower()
    if file_name in _AGENT_FILES or file_name.endswith(_AGENT_ENDINGS):
        return True
    if not is_markdown(path):
        return False
    parent = ""
    for folder in map(str.lower, folders):
        if folder in _AGENT_FOLDERS or (parent.startswith(".") and folder in _AGENT_SUBFOLDERS):
            return True
        parent = folder
    return False


def _is_bundled(path: str, name: str, owner: str) -> bool:
    """Return whether a file below a skill's folder belongs to that skill."""
    if os.path.basename(owner) in SKILL_FOLDER_NAMES:
        return False  # a stray SKILL.md does not own a whole library
    folders = _list_folders_between(path, owner)
    if is_skill_md(path):
        folders = _drop_own_folder(folders, name)
    elif is_markdown(path) and SKILL_FOLDER_NAMES.isdisjoint(folders):
        return True
    if _has_folder_before_skills(folders, _BUNDLED) or _has_fixtures(folders):
        return True
    return is_in_hidden_folder(path, owner)


class LocationCheck:
    """Applies `find_exclusion` to the result of a walk, without reading the disk again."""

    def __init__(self, walk: Walk, roots: list[ScanRoot]) -> None:
        self._files = walk.files
        self._roots = roots
        self._aliases: dict[str, list[str]] = defaultdict(list)
        for alias, known_as in walk.aliases:
            self._aliases[known_as].append(alias)
        paths = [*walk.files, *(alias for alias, _ in walk.aliases)]
        self._bundles = {path.rpartition(os.sep)[0] for path in paths if is_skill_md(path)}
        self._is_in_bundle = cache(
            lambda folder: not self._bundles.isdisjoint(self_and_ancestors(folder))
        )

    def find_exclusion(self, path: str, name: str) -> Exclusion | None:
        """Return why a file is not a skill, unless a symlink makes it one at another path."""
        if is_skill_md(path) and not self._is_in_bundle(path.rsplit(os.sep, 2)[0]):
            return None  # the common case
        has_skill_md = self._bundles.__contains__
        found = find_exclusion(path, name, self._files[path].path, has_skill_md)
        if found:
            for alias, top in self._list_alias_paths(path):
                if not find_exclusion(alias, name, top, has_skill_md):
                    return None
        return found

    def _list_alias_paths(self, path: str) -> Iterator[tuple[str, str]]:
        """Yield each other path to the file, with the root that contains it."""
        for step in self_and_ancestors(path):
            for alias in self._aliases.get(step, ()):
                for root in self._roots:
                    if is_inside(alias, root.path):
                        yield alias + path.removeprefix(step), root.path
