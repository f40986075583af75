"""`sks init`, `config` and `trust`: starts a config file, shows it, and trusts a project."""

import os
from typing import Any, NamedTuple

from sks.base import places
from sks.base.errors import SksError
from sks.base.text import count
from sks.install import lock_trust
from sks.library import Library
from sks.skills import trust
from sks.skills.config import DEFAULTS
from sks.skills.trust import Grant
from sks.storage import trash
from sks.storage.plan import Plan, Question
from sks.storage.trash import Trashed

_TEMPLATE = """\
# Folders to scan, from this file's own. `sks config` shows every setting.
scan_paths: [{scan_path}]
"""


class NewConfig(NamedTuple):
    path: str
    trashed: bool
    """Whether a different file stood there, and is now in the trash."""


def init(plan: Plan, folder: str | None = None, *, force: bool = False) -> NewConfig:
    """Write a project's config file into the folder or, without a folder, the global one."""
    if folder is None:
        path, scan_path = places.global_config(), "skills"
        plan.make_folder(places.own_skills())
    else:
        path, scan_path = os.path.abspath(os.path.join(folder, places.CONFIG_NAME)), "."
    data = _TEMPLATE.format(scan_path=scan_path).encode()
    exists = os.path.lexists(path)
    if exists and not force:
        raise SksError(f"{path} already exists. Pass --force to replace it.", "already_exists")
    differs = exists and (os.path.islink(path) or plan.read(path) != data)
    if differs:
        trash.put(plan, Trashed(name=places.CONFIG_NAME, paths=[path]))
    if differs or not exists:
        plan.create(path, data)
    return NewConfig(path, trashed=differs)


# Shows where the settings in force come from.


class Layer(NamedTuple):
    name: str
    values: dict[str, Any] | None
    """The settings by key, or None if the layer's file was not read."""
    file: str | None = None


class Settings(NamedTuple):
    layers: list[Layer]
    """The default, global, local and effective settings, in that order."""

    def record(self) -> dict[str, object]:
        return {layer.name: layer.values for layer in self.layers}


def settings(library: Library) -> Settings:
    """Return the defaults, what each config file sets, and what results from them."""
    config = library.config()
    from_files = [
        Layer(name, config.layers.get(name), config.files.get(name)) for name in ("global", "local")
    ]
    effective = config.effective() | {"scan_paths": config.only or config.scan_paths}
    return Settings([Layer("default", dict(DEFAULTS)), *from_files, Layer("effective", effective)])


# Gives, lists and takes back the user's consent to what a project names outside itself.


class Trusted(NamedTuple):
    project: str
    trusted: list[str]
    """What the project may use now, and could not before."""


class Revoked(NamedTuple):
    project: str
    revoked: list[str]


class TrustedProject(NamedTuple):
    project: str
    paths: list[str]


def give_trust(plan: Plan, library: Library) -> Trusted:
    """Let the project use all that it names outside itself."""
    paths, sources = library.untrusted_paths(), lock_trust.untrusted_sources(library.project)
    wanted = Grant(paths=paths, sources=sources)
    if wanted.everything():
        effects = [f"  {path} would be scanned, and its skills served to agents" for path in paths]
        effects += [f"  {path} would have its skills copied into the project" for path in sources]
        number = count(len(wanted.everything()), "path")
        plan.require_consent(
            Question(f"Let {library.project} use {number} outside itself?", warnings=effects)
        )
        trust.extend(plan, library.project, wanted)
    return Trusted(library.project, wanted.everything())


def revoke_trust(plan: Plan, library: Library) -> Revoked:
    """Forget all that the project may use, and return it."""
    stored = plan.load(trust.path(), trust.TrustFile)
    old = trust.joined(
        [stored.projects.pop(key, Grant()) for key in trust.keys_of(library.project)]
    )
    plan.save(trust.path(), stored)
    return Revoked(library.project, old.everything())


def trusted_projects() -> list[TrustedProject]:
    """Return what each project may use, in the order of the projects' paths."""
    grants = trust.projects()
    return [TrustedProject(project, grants[project].everything()) for project in sorted(grants)]
