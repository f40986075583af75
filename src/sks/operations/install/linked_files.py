"""Finds the files that a skill's links bring in from elsewhere in its repository.

They are installed as copies, since the rest of the repository does not come along.
"""

import os
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from sks.base import git, places
from sks.base.errors import SksError
from sks.base.names import composed
from sks.base.paths import is_inside, real_place, relative
from sks.operations.install import fetch, vet
from sks.operations.install.fetch import Checkout
from sks.skills.source.offer import Offer


class _Step(NamedTuple):
    """A path below the skill's folder, which may lead through links."""

    path: str
    came_through: tuple[str, ...]
    """The real folders that hold the links on the way to it."""


class LinkedFiles:
    """Follows the links of one source's skills."""

    def __init__(self, checkout: Checkout, is_wanted: Callable[[str], bool]) -> None:
        """`is_wanted` tells whether git does not ignore a real path in the source."""
        self._checkout = checkout
        self._is_wanted = is_wanted
        self._tracked = cache(git.tracked)
        self._paths_seen = 0
        self._bytes_seen = 0

    def applied_to(self, offer: Offer) -> Offer:
        """Return the offer with its linked files noted, or raise if a link may not be followed."""
        if os.path.realpath(offer.unit) != offer.unit:
            self._require_allowed(offer, offer.unit)
        steps = [_Step(link, ()) for link in self._links_to_follow(offer)]
        linked = set()
        left_behind = set(offer.ignored)
        while steps:
            step = steps.pop()
            if self._stays_behind(offer, step):
                left_behind.add(step.path)
                continue
            linked.add(step.path)
            self._count(offer, step.path, len(linked))
            steps += _steps_below(step)
        if offer.path in left_behind:
            raise SksError(f"{offer.name}: its main file is a dead link.", "skill_not_found")
        return offer._replace(linked=frozenset(linked), ignored=frozenset(left_behind))

    def _links_to_follow(self, offer: Offer) -> list[str]:
        """Return the links that can't stay links, because they lead out of the skill's folder."""
        links = []
        for link in filter(os.path.islink, vet.files_to_copy(offer)):
            if vet.leaves(link, offer.unit) or not offer.is_folder:
                links.append(link)
            elif _is_in_git_folder(relative(os.path.realpath(link), self._checkout.folder)):
                raise _refusal(offer, link, "leads into .git")
        return links

    def _stays_behind(self, offer: Offer, step: _Step) -> bool:
        """Tell whether the path is private, a dead link, or a link that leads in a circle."""
        place = real_place(step.path)
        is_env_file = vet.is_env_file(os.path.basename(place))
        if step.came_through and (is_env_file or not self._is_public(offer, place)):
            return True
        if not os.path.islink(place):
            return False
        self._require_allowed(offer, step.path)
        target = os.path.realpath(place)
        holders = (*step.came_through, os.path.dirname(place))
        return not os.path.exists(place) or any(is_inside(holder, target) for holder in holders)

    def _require_allowed(self, offer: Offer, link: str) -> None:
        target = os.path.realpath(link)
        top = self._top_for(offer)
        if not is_inside(target, top):
            raise _refusal(offer, link, "leaves the skill and its repository")
        way = relative(target, top)
        if _is_in_git_folder(way):
            raise _refusal(offer, link, "leads into .git")
        if not os.path.exists(target) or (os.path.isdir(target) and not os.listdir(target)):
            return
        if any(map(vet.is_env_file, way.split("/"))):
            raise _refusal(offer, link, "leads to a .env file")
        if not self._is_public(offer, target):
            is_in_source = is_inside(target, self._checkout.folder)
            verdict = "ignores" if is_in_source else "does not track"
            raise _refusal(offer, link, f"leads to {way}, which git {verdict}")

    def _top_for(self, offer: Offer) -> str:
        """Return the folder that the skill's links must stay in.

        A repository around the source counts only if it tracks the skill, since a download can
        lie in any repository.
        """
        source = self._checkout.folder
        top = (
            places.git_root(os.path.dirname(offer.path)) if self._checkout.source.is_local else None
        )
        if top and (is_inside(top, source) or composed(offer.path) in self._tracked(top)):
            return top
        return source

    def _is_public(self, offer: Offer, place: str) -> bool:
        if is_inside(place, self._checkout.folder):
            return self._is_wanted(place)
        return composed(place) in self._tracked(self._top_for(offer))

    def _count(self, offer: Offer, path: str, in_this_skill: int) -> None:
        """Raise once links unfold into too much, in one skill or in the whole source."""
        self._paths_seen += 1
        self._bytes_seen += os.stat(path).st_size
        if in_this_skill > vet.MAX_FILES:
            raise SksError(f"{offer.name}: its links lead to over {vet.MAX_FILES:,} files.", "file")
        if self._paths_seen > fetch.MAX_FILES or self._bytes_seen > fetch.MAX_BYTES:
            limits = f"{fetch.MAX_FILES:,} files or {fetch.MAX_BYTES >> 30} GB"
            raise SksError(f"The source's links lead to over {limits}. Use --skill.", "file")


def _steps_below(step: _Step) -> list[_Step]:
    if not os.path.isdir(step.path):
        return []
    came_through = step.came_through
    if os.path.islink(step.path):
        came_through += (os.path.dirname(real_place(step.path)),)
    names = [name for name in os.listdir(step.path) if not vet.is_tools_own(name)]
    return [_Step(os.path.join(step.path, name), came_through) for name in names]


def _is_in_git_folder(way: str) -> bool:
    return ".git" in way.casefold().split("/")


def _refusal(offer: Offer, link: str, cause: str) -> SksError:
    shown = os.path.basename(link) if link == offer.unit else relative(link, offer.unit)
    return SksError(f"{offer.name}: the link {shown} {cause}.", "unsafe")
