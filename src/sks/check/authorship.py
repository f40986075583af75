"""Decides whose a finding is: the project's, the user's own, or a third party's."""

import os
from contextlib import suppress
from functools import cache, cached_property

from sks import agents
from sks.base import app_paths
from sks.base.errors import SksError
from sks.base.paths import resolves_inside
from sks.install.npx import lock_files
from sks.install.state.store import Store
from sks.library import Library
from sks.skills.problem import Problem


class Authorship:
    def __init__(self, library: Library) -> None:
        self._project = library.project
        self._config = library.config()
        self.is_installed = cache(self._is_installed)
        self._find_root = cache(self._config.find_root_containing)
        self._installed = {folder for agent in agents.AGENTS for folder in agent.built_in_folders()}
        # The commands that need a lock file report its damage.
        for store in (Store(), Store(library.project)):
            with suppress(SksError):
                entries = store.load_lock().skills.items()
                self._installed.update(
                    store.installed_folder(name, entry) for name, entry in entries
                )
        for lock in lock_files.find_user_locks():
            with suppress(SksError):
                tops = {folder for agent in agents.AGENTS for folder in agent.user_folders()}
                self._installed.update(
                    os.path.join(top, name) for name in lock.skills() for top in tops
                )

    def _is_installed(self, path: str) -> bool:
        """Return whether a file's skill came from a source, or is built into an agent."""
        parent = path.rpartition(os.sep)[0]
        return path in self._installed or (bool(parent) and self.is_installed(parent))

    def is_third_party(self, problem: Problem) -> bool:
        """A skill in an agent's folder is the user's, unless it was installed or is a plugin's."""
        root = self._find_root(problem.path)
        if root and root.is_third_party:
            return root.scope == "plugin" or self.is_installed(problem.path)
        return problem.is_third_party

    def is_personal(self, problem: Problem) -> bool:
        """Return whether this is a project, and the finding is in a user's skill outside it."""
        root = self._find_root(problem.path)
        if root is None or root.scope == "project":
            return False
        return self._is_in_project and not resolves_inside(problem.path, self._project)

    @cached_property
    def _is_in_project(self) -> bool:
        marks = (os.path.join(self._project, name) for name in (".git", app_paths.CONFIG_NAME))
        return any(map(os.path.exists, marks)) or any(
            root.scope == "project" for root in self._config.roots
        )
