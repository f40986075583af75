"""Finds the skills that a folder offers. It follows no link, since the folder is not trusted."""

import os
import re
from typing import NamedTuple

from sks.base.errors import SksError
from sks.base.firsts import first_by
from sks.base.names import composed
from sks.base.paths import is_inside
from sks.base.prose import did_you_mean
from sks.skills.scan import ignore, read
from sks.skills.skill import is_markdown, is_skill_md


class Offer(NamedTuple):
    """A skill in a source, which could be installed or linked."""

    name: str
    description: str
    path: str
    """The path of its main file."""
    by_default: bool
    """False for one inside another skill, and for Markdown that is no `SKILL.md`."""
    ignored: frozenset[str] = frozenset()
    """The paths in its folder that git ignores, which are not copied."""
    linked: frozenset[str] = frozenset()
    """The paths in its folder that are, or lead through, links that are installed as copies."""

    @property
    def is_folder(self) -> bool:
        return is_skill_md(self.path)

    @property
    def unit(self) -> str:
        """What is copied or linked: the folder of a `SKILL.md`, or a script alone."""
        return os.path.dirname(self.path) if self.is_folder else self.path

    @property
    def folder_name(self) -> str:
        """The name of its folder on a shelf."""
        name = slug(self.name)
        if not name or re.search(r"[/\\]|^\.", self.name):
            raise SksError(f"The name {self.name!r} would leave the skill's folder.", "unsafe")
        return name

    def record(self) -> dict[str, object]:
        return {"name": self.name, "description": self.description}


def slug(name: str) -> str:
    """Return a skill's name in lower case, with hyphens for what a folder's name can't hold."""
    return re.sub(r"[^\w.+]+", "-", composed(name).lower()).strip("-.")


def offers(start: str, max_size: int) -> list[Offer]:
    """Return the skills in a file or below a folder, by name.

    Of those that share a name, the likeliest to be the original comes first.
    """
    if os.path.isfile(start):
        offer = _offer(start, max_size, by_default=True)
        return [offer] if offer else []

    def order(offer: Offer) -> tuple[str, bool, bool, int]:
        is_hidden = os.sep + "." in offer.path.removeprefix(start)
        depth = offer.path.count(os.sep)
        return offer.name.casefold(), not offer.by_default, is_hidden, depth

    return sorted(_walk(start, max_size), key=order)


def choose(found: list[Offer], names: list[str]) -> list[Offer]:
    """Return the skills with these names or, without names, those that come by default."""
    by_key = first_by(found, lambda offer: _key(offer.name))
    if not by_key:
        raise SksError("The source holds no skill.", "skill_not_found")
    for name in names:
        if _key(name) not in by_key:
            near = did_you_mean(name, (offer.name for offer in found))
            hint = near or " --list shows what it has."
            raise SksError(f"The source has no skill named {name!r}.{hint}", "skill_not_found")
    if names:
        return [by_key[key] for key in dict.fromkeys(map(_key, names))]
    distinct = sorted(by_key.values(), key=lambda offer: offer.name)
    return [offer for offer in distinct if offer.by_default] or distinct


def _walk(start: str, max_size: int) -> list[Offer]:
    found = []
    bundle = None  # the outermost folder with a SKILL.md that the walk last entered
    for folder, subfolders, names in os.walk(start):
        if folder != start and ignore.pruned_by_content(folder, names + subfolders):
            subfolders.clear()
            continue
        subfolders[:] = sorted(name for name in subfolders if not ignore.pruned_by_name(name))
        is_nested = bundle is not None and is_inside(folder, bundle)
        is_bundle = any(map(is_skill_md, names))
        for name in sorted(names):
            is_lone_script = not is_bundle and not is_markdown(name)
            by_default = not is_nested and (is_skill_md(name) or is_lone_script)
            if offer := _offer(os.path.join(folder, name), max_size, by_default):
                found.append(offer)
        if is_bundle and not is_nested:
            bundle = folder
    return found


def _key(name: str) -> str:
    """Return the form in which the names of a source's skills are compared."""
    return slug(name).replace("_", "-") or name


def _offer(path: str, max_size: int, by_default: bool) -> Offer | None:
    """Return the skill whose main file this is, if it is one."""
    if os.path.islink(path):
        folder = os.path.dirname(path)
        if not is_skill_md(path):
            return None
        if not is_inside(os.path.realpath(path), folder):
            # The file is not read, so its folder names it. Installing it is refused, with a reason.
            return Offer(os.path.basename(folder), "", path, by_default)
    if not os.path.isfile(path):
        return None
    header = read.read(path, max_size).header
    return Offer(header.name, header.description, path, by_default) if header else None
