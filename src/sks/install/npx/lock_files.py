"""Reads the lock files of `npx skills`. They are untrusted, and never written."""

import json
import os
import re
from contextlib import suppress
from typing import Any, NamedTuple

from pydantic import BaseModel, Field, ValidationError

from sks.base import app_paths, stored_files, textfile
from sks.base.errors import SksError
from sks.base.message import Message
from sks.base.paths import is_inside, self_and_ancestors
from sks.install.source import parsing
from sks.install.source.parsing import Source
from sks.install.state.store import Store

PROJECT_NAME = "skills-lock.json"
_PROJECT_VERSION = 1
_GLOBAL_VERSION = 3
_REPOSITORY_TYPES = ("github", "gitlab", "git")
_UNSUPPORTED_SOURCES = {
    "well-known": "It came from a website's .well-known URL, which sks can't fetch from.",
    "node_modules": "It came from node_modules, and is updated with its npm package.",
}


class NpxEntry(BaseModel):
    """One skill's entry, in a project's or the global lock file."""

    source: stored_files.OsString
    source_type: str = Field(alias="sourceType")
    source_url: stored_files.OsString | None = Field(None, alias="sourceUrl")
    ref: stored_files.OsString | None = None
    skill_path: stored_files.OsString | None = Field(None, alias="skillPath")
    project_hash: str | None = Field(None, alias="computedHash")
    global_hash: str | None = Field(None, alias="skillFolderHash")

    @property
    def hash(self) -> str | None:
        """The folder's hash in its source: from `compute_npx_hash`, or a git tree hash."""
        return self.project_hash or self.global_hash

    @property
    def unsupported_reason(self) -> str | None:
        if self.source_type in (*_REPOSITORY_TYPES, "local"):
            return None
        unknown = f"sks does not support the source type {self.source_type!r}."
        return _UNSUPPORTED_SOURCES.get(self.source_type, unknown)


class NpxLock(NamedTuple):
    """One lock file, and the store that its skills are imported into."""

    path: str
    store: Store

    @property
    def folder(self) -> str:
        return os.path.dirname(self.path)

    def skills(self) -> dict[str, Any]:
        """Return the raw entries by name. `parse_entry` validates each one."""
        text = textfile.read(self.store.require_in_project(self.path), stored_files.MAX_BYTES)
        try:
            lock = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise SksError(
                Message("{path} is damaged ({error}).", path=self.path, error=error), "damaged_file"
            ) from None
        if not isinstance(lock, dict) or not isinstance(lock.get("skills"), dict):
            raise SksError(
                Message("{path} is damaged (it has no table of skills).", path=self.path),
                "damaged_file",
            )
        known = _PROJECT_VERSION if self.store.project else _GLOBAL_VERSION
        version = lock.get("version")
        if version != known:
            is_newer = isinstance(version, int) and version > known
            message = Message(
                "{path} is not in format {known}, the only one that sks can read.",
                path=self.path,
                known=known,
            )
            raise SksError(message, "newer_format" if is_newer else "damaged_file")
        return dict(lock["skills"])

    def parse_source(self, entry: NpxEntry) -> Source:
        """Parse and validate an entry's source."""
        text = entry.source_url or entry.source
        if entry.source_type == "local":
            text = os.path.join(self.folder, text)
        location = parsing.parse_source(text, self.folder).location
        parsing.validate_source(Source(location, path=entry.skill_path or ""))
        return parsing.validate_source(Source(location, ref=entry.ref))


def parse_entry(raw: object) -> NpxEntry:
    try:
        return NpxEntry.model_validate(raw)
    except ValidationError as error:
        first = error.errors()[0]
        cause = " ".join([*map(str, first["loc"]), first["msg"]])
        raise SksError(
            Message("Its entry is damaged ({cause}).", cause=cause), "damaged_file"
        ) from None


def to_folder_name(name: str) -> str:
    """Return the folder name that `npx skills` uses for a skill name."""
    return re.sub(r"[^a-z0-9._]+", "-", name.lower()).strip(".-") or "unnamed-skill"


def find_project_locks(project: str) -> list[NpxLock]:
    """Find the lock files from the working folder up to the project root."""
    levels = [folder for folder in self_and_ancestors(os.getcwd()) if is_inside(folder, project)]
    paths = [os.path.join(folder, PROJECT_NAME) for folder in levels or [project]]
    return [NpxLock(path, Store(project)) for path in paths if os.path.lexists(path)]


def find_user_locks() -> list[NpxLock]:
    state = os.environ.get("XDG_STATE_HOME")
    folder = os.path.join(state, "skills") if state else os.path.join(app_paths.home(), ".agents")
    path = os.path.join(folder, ".skill-lock.json")
    return [NpxLock(path, Store())] if os.path.lexists(path) else []


def list_project_sources(project: str) -> list[Source]:
    """Return the sources in a project's lock files, skipping invalid entries."""
    found = []
    for lock in find_project_locks(project):
        with suppress(SksError):
            for raw in lock.skills().values():
                with suppress(SksError):
                    entry = parse_entry(raw)
                    if not entry.unsupported_reason:
                        found.append(lock.parse_source(entry))
    return found
