"""Finds the packages of a monorepo that have their own skills.

A package is a subfolder with an agent's skill folder or with a config file. Its skills are not in
the library at the repository's root, but `check` and `sync --strict` cover them from there.
"""

import os

from sks import agents
from sks.base import app_paths, git
from sks.base.errors import SksError
from sks.base.message import Message
from sks.base.paths import is_inside, resolves_inside, self_and_ancestors
from sks.library import Library
from sks.skills.problem import Problem
from sks.skills.scan import ignore, location_rules


def list_packages(library: Library) -> tuple[list[Library], list[Problem]]:
    """Return a library for each package, and a finding for each whose config is invalid."""
    packages, problems = [], []
    for package in map(_open_package, _list_package_folders(library)):
        try:
            package.config()
            packages.append(package)
        except SksError as error:
            path = os.path.join(package.project, app_paths.CONFIG_NAME)
            problems.append(
                Problem(path, 1, "unreadable", error.message, Message("Fix that file."))
            )
    return packages, problems


def _list_package_folders(library: Library) -> list[str]:
    """Return those below the working folder, except tests and examples."""
    top = app_paths.git_root(library.start)
    if library.paths or top is None or resolves_inside(app_paths.home(), top):
        return []
    try:
        files = git.find_unignored_by_name(library.start, top, ["SKILL.md", app_paths.CONFIG_NAME])
    except SksError as error:
        library.notify(
            Message("Packages are not checked, because git failed: {error}", error=error)
        )
        return []
    config = library.config()
    folders = {
        _find_package_folder(library, file)
        for file in files
        if not config.find_root_containing(file)
    }
    return [
        folder
        for folder in sorted(filter(None, folders))
        if not location_rules.is_test_or_example(
            os.path.join(folder, "SKILL.md"), "", library.start
        )
    ]


def is_scanned_by_package(library: Library, path: str) -> bool:
    """Return whether a file would be scanned if sks ran in the package that contains it."""
    folder = None if library.paths else _find_package_folder(library, path)
    return folder is not None and bool(_open_package(folder).config().find_root_containing(path))


def _open_package(folder: str) -> Library:
    return Library(folder, paths=[], scope="project")


def _find_package_folder(library: Library, path: str) -> str | None:
    inside = [one for one in self_and_ancestors(path)[1:] if is_inside(one, library.project)][:-1]
    if any(ignore.is_skipped_name(os.path.basename(folder)) for folder in inside):
        return None
    hidden = {
        name
        for agent in agents.AGENTS
        for name in agent.project
        if name.startswith(".") and name != "."
    }
    for folder in inside:
        is_for_agent = any(
            is_inside(path, os.path.normpath(f"{folder}/{name}/skills")) for name in hidden
        )
        if is_for_agent or os.path.isfile(os.path.join(folder, app_paths.CONFIG_NAME)):
            is_real = os.path.realpath(folder) == folder
            return folder if is_real else None
    return None
