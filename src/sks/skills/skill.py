"""What the index knows of a skill.

These are plain classes because `dataclasses` and `typing` cost more to import than a search takes.
"""

from __future__ import annotations

import os

from sks.base.text import folded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import Any

MAX_FILE_SIZE = 1 << 30
"""The most that `max_file_size` may be set to."""

MAX_TRIGGERS = 32
MAX_TRIGGER_CHARACTERS = 300

# Of skills that share a name, the one from the earliest scope wins.
SCOPES = ("project", "user", "plugin")

SKILL_FOLDER_NAMES = frozenset({"skills", ".skills"})
"""A folder with such a name holds skills, and is never one itself."""
STANDARD_FOLDERS = ("scripts", "references", "assets")
BYTES_IN_A_TOKEN = 4

BRIDGE_NAME = "search-my-skills-before-any-task"
"""It explains itself, as an agent may show only names."""

FORMER_BRIDGE_NAME = "sks"
"""The name of the copies that version 2.0 installed."""

BRIDGE_NAMES = (BRIDGE_NAME, FORMER_BRIDGE_NAME)


def is_skill_md(path: str) -> bool:
    """Tell whether the file is named `SKILL.md`, in any letter case."""
    return path[-len("/skill.md") :].lower() in ("skill.md", "/skill.md", os.sep + "skill.md")


def is_markdown(path: str) -> bool:
    """Tell whether the file is prose. Any other skill is a script."""
    return path.lower().endswith((".md", ".markdown", ".mdx", ".mdc"))


def bounded_triggers(triggers: Iterable[str]) -> list[str]:
    """Return distinct triggers, each as one line, within the limits on their number and length."""
    lines = (" ".join(trigger.split())[:MAX_TRIGGER_CHARACTERS] for trigger in triggers)
    return list(dict.fromkeys(filter(None, lines)))[:MAX_TRIGGERS]


class Root:
    """A folder that is scanned. Its owner is `config`, `sks` or the name of an agent."""

    __slots__ = ("owner", "path", "plugin", "scope")

    def __init__(self, path: str, scope: str, owner: str, plugin: str = "") -> None:
        self.path = path
        self.scope = scope
        self.owner = owner
        self.plugin = plugin

    @property
    def foreign(self) -> bool:
        """Whether it holds other people's files, whose flaws must not fail a project's CI."""
        return self.scope != "project" and self.owner not in ("config", "sks")


class Skill:
    """A `SKILL.md`, or a script with a header."""

    __slots__ = (  # noqa: RUF023 (the order of a row)
        "name", "description", "tags", "path", "root", "scope",
        "keywords", "tool_name", "disabled_by_header", "digest", "stamp",
        "header_triggers", "waits_for_paths", "breaks_format", "stored_triggers", "switched_off",
    )  # fmt: skip

    def __init__(
        self,
        name: str,
        description: str,
        tags: list[str],
        path: str,
        root: str,
        scope: str,
        keywords: str,
        tool_name: str,
        disabled_by_header: bool,
        digest: bytes,
        stamp: int,
        header_triggers: Sequence[str] = (),
        waits_for_paths: bool = False,
        breaks_format: bool = False,
        stored_triggers: Sequence[str] = (),
        switched_off: bool = False,
    ) -> None:
        self.name = name
        self.description = description
        self.tags = tags
        self.path = path
        self.root = root
        self.scope = scope
        self.keywords = keywords
        self.tool_name = tool_name
        self.disabled_by_header = disabled_by_header
        self.digest = digest
        self.stamp = stamp
        self.header_triggers = tuple(header_triggers)
        self.waits_for_paths = waits_for_paths
        """Whether its header has `paths`, so that it is listed only once such a file is touched."""
        self.breaks_format = breaks_format
        """Whether `check` finds an error in it against the Agent Skills format."""
        self.stored_triggers = tuple(stored_triggers)
        self.switched_off = switched_off
        """Whether the user has switched it off in every agent that has it."""

    def __repr__(self) -> str:
        return f"<Skill {self.name!r} at {self.path!r}>"

    @property
    def folder(self) -> str | None:
        """The folder that a `SKILL.md` bundles. A script has none of its own."""
        return os.path.dirname(self.path) if is_skill_md(self.path) else None

    @property
    def disabled(self) -> bool:
        return self.disabled_by_header or self.switched_off

    @property
    def triggers(self) -> list[str]:
        """Example requests for the skill: its header's, then those that are stored for it."""
        return list(dict.fromkeys(self.header_triggers + self.stored_triggers))

    @property
    def order(self) -> tuple[str, int, str]:
        """A key that sorts by name and, within a name, puts the winner first."""
        return self.name, SCOPES.index(self.scope), self.path

    def has_tags(self, tags: list[str]) -> bool:
        return set(map(folded, tags)) <= set(map(folded, self.tags))

    def record(self) -> dict[str, Any]:
        """Return the four keys that `search` and `list` print."""
        path = self.path.replace(os.sep, "/")
        return {"name": self.name, "tags": self.tags, "description": self.description, "path": path}

    def row(self) -> tuple[Any, ...]:
        """Return the arguments that make this skill again."""
        return (
            self.name, self.description, self.tags, self.path, self.root, self.scope,
            self.keywords, self.tool_name, self.disabled_by_header, self.digest, self.stamp,
            self.header_triggers, self.waits_for_paths, self.breaks_format,
            self.stored_triggers, self.switched_off,
        )  # fmt: skip


def tokens(text: str) -> int:
    return (size_in_bytes(text) + BYTES_IN_A_TOKEN - 1) // BYTES_IN_A_TOKEN


def size_in_bytes(text: str) -> int:
    """Return the text's bytes in UTF-8."""
    return len(text.encode(errors="replace"))
