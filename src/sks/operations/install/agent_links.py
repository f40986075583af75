"""Keeps the links in agents' folders in step with the agents that a lock entry names."""

import os

from sks import agents
from sks.storage import receipts
from sks.storage.links import points_to, real_place
from sks.storage.shelf import Installed


def stale(installed: Installed) -> list[str]:
    """Return the links that were made for agents which the entry no longer names."""
    wanted = {real_place(link) for link in _places(installed, installed.entry.agents)}
    earlier = _places(installed, receipts.agents_of(installed.folder))
    links = {real_place(link): link for link in earlier if os.path.islink(link)}
    return [
        link
        for place, link in links.items()
        if place not in wanted and points_to(link, installed.folder)
    ]


def bring_in_step(installed: Installed, missing: list[str]) -> None:
    """Make the missing links, and remove the stale ones. The caller holds the lock."""
    for link in stale(installed):
        os.remove(link)
    receipts.keep_agents(installed.folder, installed.entry.agents)
    for link in missing:
        installed.shelf.link(link, installed.folder)


def _places(installed: Installed, agent_names: list[str]) -> list[str]:
    """Return where the skill's links for these agents go."""
    shelf = installed.shelf
    places = []
    for agent in map(agents.named, agent_names):
        folders = agent.project_folders(shelf.project) if shelf.project else agent.user_folders()
        if folders:
            places.append(os.path.join(shelf.confined(folders[0]), installed.name))
    return places
