"""Finds the links by which agents' folders and `sks`'s own reach a skill."""

import os

from sks import agents
from sks.base import places
from sks.base.firsts import first_by
from sks.base.paths import link_text, real_place
from sks.skills import agent_roots


def points_to(link: str, target: str) -> bool:
    """Tell whether the link leads straight to the target, which may itself be a link."""
    return os.path.islink(link) and target_of(link) == real_place(target)


def target_of(link: str) -> str:
    """Return the real place to which the link leads in one step."""
    parent = os.path.realpath(os.path.dirname(link))
    return real_place(os.path.normpath(os.path.join(parent, link_text(link))))


def links_in_skill_folders(project: str) -> list[str]:
    """Return the links that stand directly in `sks`'s folders and in those of agents."""
    folders = [places.own_skills(), places.local_skills(project)]
    folders += agent_roots.project_folders(project)
    folders += [folder for agent in agents.AGENTS for folder in agent.user_folders()]
    existing = [folder for folder in folders if os.path.isdir(folder)]
    links: list[str] = []
    for folder in first_by(existing, os.path.realpath).values():
        links += [child.path for child in os.scandir(folder) if child.is_symlink()]
    return sorted(links)


class LinkIndex:
    """Those of some paths that are links, by where they lead."""

    def __init__(self, paths: list[str]) -> None:
        self._to: dict[str, list[str]] = {}
        for link in first_by(filter(os.path.islink, paths), real_place).values():
            self._to.setdefault(target_of(link), []).append(link)

    def to(self, path: str) -> list[str]:
        """Return the links that lead straight to the path."""
        return self._to.get(real_place(path), [])
