"""The `Skill` class, as stored in the index.

It is a plain class because importing `dataclasses` or `typing` takes longer than a search.
"""

from __future__ import annotations

import os

from sks.base.text import fold_case

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import Any

MAX_FILE_SIZE = 1 << 30
"""The upper limit of the `max_file_size` setting."""

MAX_TRIGGERS = 32
MAX_TRIGGER_CHARACTERS = 300

# Among skills with the same name, the earliest scope wins.
SCOPES = ("project", "user", "plugin")

SKILL_FOLDER_NAMES = frozenset({"skills", ".skills"})
"""A folder with one of these names contains skills, and is never a skill itself."""
STANDARD_FOLDERS = ("scripts", "references", "assets")
BYTES_PER_TOKEN = 4

BRIDGE_NAME = "search-my-skills-before-any-task"
"""The skill that tells an agent to use `sks search`. Some agents show only its name."""

FORMER_BRIDGE_NAME = "sks"
"""The name under which version 2.0 installed it."""

BRIDGE_NAMES = (BRIDGE_NAME, FORMER_BRIDGE_NAME)


def is_skill_md(path: str) -> bool:
    """Return whether the file is named `SKILL.md`, in any letter case."""
    return path[-len("/skill.md") :].lower() in ("skill.md", "/skill.md", os.sep + "skill.md")


def is_markdown(path: str) -> bool:
    """Any skill that is not Markdown is a script."""
    return path.lower().endswith((".md", ".markdown", ".mdx", ".mdc"))


def normalize_triggers(triggers: Iterable[str]) -> list[str]:
    """Deduplicate triggers, put each on one line, and apply the length and count limits."""
    lines = (" ".join(trigger.split())[:MAX_TRIGGER_CHARACTERS] for trigger in triggers)
    return list(dict.fromkeys(filter(None, lines)))[:MAX_TRIGGERS]


class ScanRoot:
    """A folder to scan. Its owner is `config`, `sks` or the name of an agent."""

    __slots__ = ("owner", "path", "plugin", "scope")

    def __init__(self, path: str, scope: str, owner: str, plugin: str = "") -> None:
        self.path = path
        self.scope = scope
        self.owner = owner
        self.plugin = plugin

    @property
    def is_third_party(self) -> bool:
        """Whether it is an agent's user-level folder, whose problems must not fail CI."""
        return self.scope != "project" and self.owner not in ("config", "sks")


class Skill:
    """A `SKILL.md`, or a script with a header."""

    __slots__ = (  # noqa: RUF023 (the order of a row)
        "name", "description", "tags", "path", "root", "scope",
        "keywords", "tool_name", "disabled_by_header", "digest", "stamp",
        "header_triggers", "has_paths_key", "violates_spec", "oddities",
        "stored_triggers", "off_in_all_agents", "off_in_project",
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
        has_paths_key: bool = False,
        violates_spec: bool = False,
        oddities: Sequence[str] = (),
        stored_triggers: Sequence[str] = (),
        off_in_all_agents: bool = False,
        off_in_project: bool = False,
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
        self.has_paths_key = has_paths_key
        """Whether its header has `paths`, so agents list it only after touching such a file."""
        self.violates_spec = violates_spec
        """Whether it has an error under the Agent Skills specification."""
        self.oddities = tuple(oddities)
        """Why an agent might skip its file: keys of `CAUSES` in `oddities.py`."""
        self.stored_triggers = tuple(stored_triggers)
        self.off_in_all_agents = off_in_all_agents
        """Whether the user turned it off in every agent that has it."""
        self.off_in_project = off_in_project
        """Whether `sks disable --local` or `enable --only` left it out of this project's set."""

    def __repr__(self) -> str:
        return f"<Skill {self.name!r} at {self.path!r}>"

    @property
    def folder(self) -> str | None:
        """The folder of a `SKILL.md`, or None for a script."""
        return os.path.dirname(self.path) if is_skill_md(self.path) else None

    @property
    def disabled(self) -> bool:
        return self.disabled_by_header or self.off_in_all_agents or self.off_in_project

    @property
    def triggers(self) -> list[str]:
        """Example requests for the skill: from its header, then from the triggers files."""
        return list(dict.fromkeys(self.header_triggers + self.stored_triggers))

    @property
    def sort_key(self) -> tuple[str, int, str]:
        """Sorts by name, and then with the highest-priority scope first."""
        return self.name, SCOPES.index(self.scope), self.path

    def has_tags(self, tags: list[str]) -> bool:
        return set(map(fold_case, tags)) <= set(map(fold_case, self.tags))

    def has_any_tag(self, tags: Sequence[str]) -> bool:
        return not set(map(fold_case, tags)).isdisjoint(map(fold_case, self.tags))

    def record(self) -> dict[str, Any]:
        """Return the four keys that `search` and `list` print."""
        path = self.path.replace(os.sep, "/")
        return {"name": self.name, "tags": self.tags, "description": self.description, "path": path}

    def to_row(self) -> tuple[Any, ...]:
        """Return the constructor's arguments, which is how the index stores a skill."""
        return (
            self.name, self.description, self.tags, self.path, self.root, self.scope,
            self.keywords, self.tool_name, self.disabled_by_header, self.digest, self.stamp,
            self.header_triggers, self.has_paths_key, self.violates_spec, self.oddities,
            self.stored_triggers, self.off_in_all_agents, self.off_in_project,
        )  # fmt: skip


def estimate_tokens(text: str) -> int:
    return (utf8_size(text) + BYTES_PER_TOKEN - 1) // BYTES_PER_TOKEN


def utf8_size(text: str) -> int:
    return len(text.encode(errors="replace"))
