"""Carries consent from one request to the next, for a front end that can't ask in between."""

import json
from collections.abc import Callable, Collection
from hashlib import sha256

from sks.base.errors import SksError
from sks.skills.problem import Problem


def key(name: str, risks: list[Problem]) -> str:
    """Return what stands for consent to just these findings of this skill."""
    return sha256(json.dumps([name, sorted(risks)]).encode()).hexdigest()


def approving(keys: Collection[str]) -> Callable[[str, list[Problem]], None]:
    """Return an `approve` that refuses every skill whose findings are not those of a key."""

    def approve(name: str, risks: list[Problem]) -> None:
        if key(name, risks) not in keys:
            raise SksError(f"{name} waits for your consent.", "confirmation_required")

    return approve
