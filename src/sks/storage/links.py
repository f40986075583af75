"""Finds the links by which agents' folders and `sks`'s own reach a skill."""

import os

from sks.base import places
from sks.base.firsts import first_by
from sks.base.paths import link_text
from sks.skills import agents


def points_to(link: str, target: str) -> bool:
    """Tell whether the link leads straight to the target, which may itself be a link."""
    if not os.path.islink(link):
        return False
    parent = os.path.realpath(os.path.dirname(link))
    pointed_at = os.path.normpath(os.path.join(parent, link_text(link)))
    return real_place(pointed_at) == real_place(target)


def real_place(path: str) -> str:
    """Return the path with the links above it resolved. If it is a link itself, it stays one."""
    parent, name = os.path.split(path)
    return os.path.join(os.path.realpath(parent), name)


def links_in_skill_folders(project: str) -> list[str]:
    """Return the links that stand directly in `sks`'s folders and in those of agents."""
    folders = [places.own_skills(), places.local_skills(project)]
    for agent in agents.AGENTS:
        folders += agent.project_folders(project) + agent.user_folders()
    existing = [folder for folder in folders if os.path.isdir(folder)]
    links: list[str] = []
    for folder in first_by(existing, os.path.realpath).values():
        links += [child.path for child in os.scandir(folder) if child.is_symlink()]
    return sorted(links)
