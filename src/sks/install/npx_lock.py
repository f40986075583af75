"""Reads the lock files of `npx skills`. A project's is someone else's text. None is written."""

import json
import os
import re
from contextlib import suppress
from typing import Any, NamedTuple

from pydantic import BaseModel, Field, ValidationError

from sks.base import places, records, textfile
from sks.base.errors import SksError
from sks.base.paths import is_inside, lineage
from sks.install import sources
from sks.install.sources import Source
from sks.storage.store import Store

PROJECT_NAME = "skills-lock.json"
_PROJECT_VERSION = 1
_GLOBAL_VERSION = 3
_REPOSITORY_TYPES = ("github", "gitlab", "git")
_WHY_NOT = {
    "well-known": "It came from a website's well-known address, which sks does not fetch from.",
    "node_modules": "It came from node_modules, and is updated with its npm package.",
}


class NpxEntry(BaseModel):
    """What either lock says of one skill."""

    source: records.SystemText
    source_type: str = Field(alias="sourceType")
    source_url: records.SystemText | None = Field(None, alias="sourceUrl")
    ref: records.SystemText | None = None
    skill_path: records.SystemText | None = Field(None, alias="skillPath")
    project_hash: str | None = Field(None, alias="computedHash")
    global_hash: str | None = Field(None, alias="skillFolderHash")

    @property
    def hash(self) -> str | None:
        """The hash that the skill's folder had in its source: `npx_hash`'s, or git's own."""
        return self.project_hash or self.global_hash

    @property
    def why_not(self) -> str | None:
        """The reason why a skill from this kind of source can't be taken, if there is one."""
        if self.source_type in (*_REPOSITORY_TYPES, "local"):
            return None
        unknown = f"sks does not know sources of the type {self.source_type!r}."
        return _WHY_NOT.get(self.source_type, unknown)


class NpxLock(NamedTuple):
    """One lock file, and the store whose lock would take its skills."""

    path: str
    store: Store

    @property
    def folder(self) -> str:
        return os.path.dirname(self.path)

    def skills(self) -> dict[str, Any]:
        """Return the entries by name. They are checked one by one, with `entry_from`."""
        text = textfile.read(self.store.confined(self.path), records.MAX_BYTES)
        try:
            lock = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise SksError(f"{self.path} is damaged ({error}).", "damaged_file") from None
        if not isinstance(lock, dict) or not isinstance(lock.get("skills"), dict):
            raise SksError(f"{self.path} is damaged (it has no table of skills).", "damaged_file")
        known = _PROJECT_VERSION if self.store.project else _GLOBAL_VERSION
        version = lock.get("version")
        if version != known:
            is_newer = isinstance(version, int) and version > known
            message = f"{self.path} is not in format {known}, which is the one that sks reads."
            raise SksError(message, "newer_format" if is_newer else "damaged_file")
        return dict(lock["skills"])

    def source_of(self, entry: NpxEntry) -> Source:
        """Return an entry's source, after the checks that `sks`'s own lock gets."""
        text = entry.source_url or entry.source
        if entry.source_type == "local":
            text = os.path.join(self.folder, text)
        location = sources.parse(text, self.folder).location
        sources.checked(Source(location, path=entry.skill_path or ""))
        return sources.checked(Source(location, ref=entry.ref))


def entry_from(raw: object) -> NpxEntry:
    """Return an entry of a lock, or raise if it is damaged."""
    try:
        return NpxEntry.model_validate(raw)
    except ValidationError as error:
        first = error.errors()[0]
        cause = " ".join([*map(str, first["loc"]), first["msg"]])
        raise SksError(f"Its entry is damaged ({cause}).", "damaged_file") from None


def folder_name(name: str) -> str:
    """Return the name of the folder in which `npx skills` puts the skill with this name."""
    return re.sub(r"[^a-z0-9._]+", "-", name.lower()).strip(".-") or "unnamed-skill"


def of_project(project: str) -> list[NpxLock]:
    """Return the locks that exist from the working folder up to the project's top."""
    levels = [folder for folder in lineage(os.getcwd()) if is_inside(folder, project)]
    paths = [os.path.join(folder, PROJECT_NAME) for folder in levels or [project]]
    return [NpxLock(path, Store(project)) for path in paths if os.path.lexists(path)]


def of_user() -> list[NpxLock]:
    """Return the user's lock, if it exists."""
    state = os.environ.get("XDG_STATE_HOME")
    folder = os.path.join(state, "skills") if state else os.path.join(places.home(), ".agents")
    path = os.path.join(folder, ".skill-lock.json")
    return [NpxLock(path, Store())] if os.path.lexists(path) else []


def project_sources(project: str) -> list[Source]:
    """Return the sources that a project's locks name. `sks import` reports what can't be read."""
    found = []
    for lock in of_project(project):
        with suppress(SksError):
            for raw in lock.skills().values():
                with suppress(SksError):
                    entry = entry_from(raw)
                    if not entry.why_not:
                        found.append(lock.source_of(entry))
    return found
