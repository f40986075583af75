"""Reads a skill from a source without installing it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from sks.base.errors import SksError
from sks.operations.install import discover, git, vet
from sks.operations.install.sources import Source
from sks.skills.config import DEFAULTS
from sks.skills.problem import Problem
from sks.skills.scan import read
from sks.skills.skill import Root, Skill


@contextmanager
def fetched(source: Source) -> Iterator[tuple[Skill, list[Problem]]]:
    """The skill, whose files last as long as the context, and its risk findings."""
    max_size = DEFAULTS["max_file_size"]
    with git.fetched(source) as checkout:
        names = [source.skill] if source.skill else []
        offer, *others = discover.choose(discover.offers(checkout.start, max_size), names)
        if others:
            some = ", ".join(it.name for it in [offer, *others][:20])
            raise SksError(
                f"The source has several skills. Name one with @: {some}", "ambiguous_name"
            )
        vet.require_safe(offer)
        root = Root(os.path.dirname(offer.unit), "user", "config")
        if (skill := read.read(offer.path, max_size).skill(offer.path, root, 0)) is None:
            raise SksError(f"{offer.name} is not a readable skill.", "skill_not_found")
        yield skill, vet.risks(offer)
