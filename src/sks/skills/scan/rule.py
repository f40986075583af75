"""The one rule for which files with a header are skills.

Scanning, `add`, `add --list`, `link` and `check` all ask here. Only the folders below a scan path
or a source count, so whoever names a folder gets the skills in it, wherever it lies.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from functools import cache
from typing import NamedTuple

from sks.base.paths import is_inside, lineage
from sks.skills.scan.walk import Walk
from sks.skills.skill import SKILL_FOLDER_NAMES, Root, is_markdown, is_skill_md

_FIXTURES = frozenset("fixture fixtures __fixtures__ testdata test-data test-fixtures".split())
_SAMPLES = _FIXTURES | frozenset(
    "test tests __tests__ e2e evals example examples _examples sample samples template".split()
)
_BUNDLED = _SAMPLES | {"agents", "assets", "references", "templates"}

_AGENT_FOLDERS = frozenset(
    "agents subagents commands instructions rules chatmodes output-styles .clinerules".split()
)
# These are everyday words, so they count only in an agent's own folder, as in `.github/prompts`.
_AGENT_SUBFOLDERS = frozenset("agent command droids prompts steering workflows".split())
_AGENT_FILES = frozenset(
    """
    agents.md agent.md claude.md claude.local.md gemini.md copilot-instructions.md
    .cursorrules .windsurfrules .clinerules
    """.split()
)
_AGENT_ENDINGS = (".agent.md", ".chatmode.md", ".instructions.md", ".prompt.md", ".mdc")
_AGENT_KEYS = frozenset("tools disallowedtools permissionmode applyto alwaysapply globs".split())


class Objection(NamedTuple):
    """Why a file with a header is no skill."""

    cause: str
    remedy: str


AGENT_FILE = Objection(
    "It is an agent's subagent, command, instruction or rule, and not a skill.",
    "To make it a skill, move it to NAME/SKILL.md.",
)


def objection(
    path: str, name: str, top: str, has_skill_md: Callable[[str], bool]
) -> Objection | None:
    """Say why the place of a file below `top` makes it no skill, if it does.

    `name` is the name in its header, and `has_skill_md` tells whether a folder is a skill's.
    """
    folders = _folders(path, top)
    is_main = is_skill_md(path)
    if not is_main and _is_agent_file(path, _without_namesake(folders, name)):
        return AGENT_FILE
    owner = top
    for depth in range(len(folders) if is_main else len(folders) + 1):
        if depth:
            owner = os.path.join(owner, folders[depth - 1])
        if has_skill_md(owner) and _is_bundled(path, name, owner):
            cause = f"It is part of the skill in {owner}, and not another skill."
            return Objection(cause, "Move it out, or run `sks link` on its folder.")
    return None


def has_agent_header(path: str, keys: Collection[str]) -> bool:
    """Tell whether it is loose Markdown with keys that only subagents and rules have."""
    return not is_skill_md(path) and is_markdown(path) and not _AGENT_KEYS.isdisjoint(keys)


def is_sample(path: str, name: str, top: str) -> bool:
    """Tell whether the skill lies among a source's tests or examples."""
    folders = _without_namesake(_folders(path, top), name)
    return _passes_through(folders, _SAMPLES) or _has_fixtures(folders)


def is_in_agents_folder(path: str, top: str) -> bool:
    """Tell whether the skill lies in a hidden folder, such as `.claude/skills`."""
    folders = _folders(path, top)
    hidden = {folder.lower() for folder in folders if folder.startswith(".")}
    return _passes_through(folders, hidden)


def distance(path: str, top: str) -> tuple[bool, bool, bool, int]:
    """Return a key by which the likeliest place for an original sorts before those of copies."""
    folders = [folder.lower() for folder in _folders(path, top)]
    return (
        any(folder in _SAMPLES for folder in folders[:-1]),
        any(folder.startswith(".") for folder in folders),
        bool(folders) and "skills" not in folders,
        len(folders),
    )


def _folders(path: str, top: str) -> list[str]:
    """Return the names of the folders between `top` and the file."""
    return path.removeprefix(top).lstrip(os.sep).split(os.sep)[:-1]


def _without_namesake(folders: list[str], name: str) -> list[str]:
    """Leave out the skill's own folder, since a skill may be named `tests` or `agents`."""
    return folders[:-1] if folders and folders[-1].lower() == name.lower() else folders


def _passes_through(folders: list[str], names: Collection[str]) -> bool:
    """Tell whether one of the names comes before any `skills`, below which it is a category."""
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
    """Tell whether a file below a skill's folder is that skill's material."""
    if os.path.basename(owner) in SKILL_FOLDER_NAMES:
        return False  # a stray SKILL.md does not own a whole library
    folders = _folders(path, owner)
    if is_skill_md(path):
        folders = _without_namesake(folders, name)
    elif is_markdown(path) and SKILL_FOLDER_NAMES.isdisjoint(folders):
        return True
    if _passes_through(folders, _BUNDLED) or _has_fixtures(folders):
        return True
    return is_in_agents_folder(path, owner)


class Judge:
    """Judges files by what the walk has seen, without another look at the disk."""

    def __init__(self, walk: Walk, roots: list[Root]) -> None:
        self._files = walk.files
        self._roots = roots
        self._aliases: dict[str, list[str]] = defaultdict(list)
        for alias, known_as in walk.aliases:
            self._aliases[known_as].append(alias)
        paths = [*walk.files, *(alias for alias, _ in walk.aliases)]
        self._bundles = {path.rpartition(os.sep)[0] for path in paths if is_skill_md(path)}
        self._is_in_bundle = cache(lambda folder: not self._bundles.isdisjoint(lineage(folder)))

    def objection(self, path: str, name: str) -> Objection | None:
        """Say why the file is no skill, unless a link gives it a place in which it is one."""
        if is_skill_md(path) and not self._is_in_bundle(path.rsplit(os.sep, 2)[0]):
            return None  # as nearly all are
        has_skill_md = self._bundles.__contains__
        found = objection(path, name, self._files[path].path, has_skill_md)
        if found:
            for alias, top in self._other_places(path):
                if not objection(alias, name, top, has_skill_md):
                    return None
        return found

    def _other_places(self, path: str) -> Iterator[tuple[str, str]]:
        """Yield each other path to the file, with a root that holds it."""
        for step in lineage(path):
            for alias in self._aliases.get(step, ()):
                for root in self._roots:
                    if is_inside(alias, root.path):
                        yield alias + path.removeprefix(step), root.path
