"""Finds the skills that a folder offers. It follows no link, since the folder is not trusted."""

import os
import re
from typing import NamedTuple

from sks.base.errors import SksError
from sks.base.names import composed
from sks.base.paths import is_inside
from sks.base.prose import did_you_mean
from sks.skills.scan import ignore, read
from sks.skills.skill import is_markdown, is_skill_md


class Offer(NamedTuple):
    name: str
    description: str
    path: str
    by_default: bool
    """False for one inside another skill, and for Markdown that is no `SKILL.md`."""
    ignored: frozenset[str] = frozenset()
    """The paths in its folder that git ignores, which are not copied."""

    @property
    def is_folder(self) -> bool:
        return is_skill_md(self.path)

    @property
    def unit(self) -> str:
        """What is copied or linked: the folder of a `SKILL.md`, or a script alone."""
        return os.path.dirname(self.path) if self.is_folder else self.path

    @property
    def folder_name(self) -> str:
        if re.search(r"[/\\]|^\.", self.name) or not (name := slug(self.name)):
            raise SksError(f"The name {self.name!r} would leave the skill's folder.", "unsafe")
        return name


def slug(name: str) -> str:
    return re.sub(r"[^\w.+]+", "-", composed(name).lower()).strip("-.")


def offers(start: str, max_size: int) -> list[Offer]:
    """By name, and of those that share one, the likeliest to be the original first."""
    if os.path.isfile(start):
        return [it._replace(by_default=True) for it in _offer(start, max_size, True)]
    found: list[Offer] = []
    bundles: list[str] = []
    for folder, subfolders, names in os.walk(start):
        if folder != start and ignore.pruned_by_content(folder, names + subfolders):
            subfolders.clear()
            continue
        subfolders[:] = sorted(it for it in subfolders if not ignore.pruned_by_name(it))
        nested = bool(bundles) and is_inside(folder, bundles[-1])
        is_bundle = any(map(is_skill_md, names))
        for name in sorted(names):
            is_script = not is_bundle and not is_markdown(name)
            by_default = not nested and (is_skill_md(name) or is_script)
            found += _offer(os.path.join(folder, name), max_size, by_default)
        if is_bundle and not nested:
            bundles.append(folder)

    def order(offer: Offer) -> tuple[str, bool, bool, int]:
        hidden = os.sep + "." in offer.path[len(start) :]
        return offer.name.casefold(), not offer.by_default, hidden, offer.path.count(os.sep)

    return sorted(found, key=order)


def choose(found: list[Offer], names: list[str]) -> list[Offer]:
    """Those with these names, as their headers give them; without names, the usual ones."""
    first = {_key(offer.name): offer for offer in reversed(found)}
    if not first:
        raise SksError("The source holds no skill.", "skill_not_found")
    for name in names:
        if _key(name) not in first:
            hint = did_you_mean(name, (it.name for it in found)) or " --list shows what it has."
            raise SksError(f"The source has no skill named {name!r}.{hint}", "skill_not_found")
    if names:
        return [first[key] for key in dict.fromkeys(map(_key, names))]
    distinct = sorted(first.values())
    return [offer for offer in distinct if offer.by_default] or distinct


def _key(name: str) -> str:
    return slug(name).replace("_", "-") or name


def _offer(path: str, max_size: int, by_default: bool) -> list[Offer]:
    if os.path.islink(path):
        folder = os.path.dirname(path)
        if not is_skill_md(path):
            return []
        if not is_inside(os.path.realpath(path), folder):
            # Unread, so that its folder names it. Installing it is refused, with the reason.
            return [Offer(os.path.basename(folder), "", path, by_default)]
    header = read.read(path, max_size).header if os.path.isfile(path) else None
    return [Offer(header.name, header.description, path, by_default)] if header else []
