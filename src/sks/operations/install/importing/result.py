"""Reports what `sks import` did with each skill."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from sks.base.codes import Code
from sks.base.errors import SksError, explained


@dataclass
class Imported:
    """What happened to one entry of a lock, or to a lock that can't be read."""

    name: str
    lock: str
    """The lock file of `npx skills` that names it."""
    status: Literal["imported", "unchanged", "skipped", "failed"] = "imported"
    path: str | None = None
    commit: str | None = None
    edits: list[str] = field(default_factory=list)
    added: Sequence[str] = ()
    """It is empty: `sks install` adds the files that `npx skills` left out of its copy."""
    linked: list[str] = field(default_factory=list)
    """The identical copies that became links."""
    notes: list[str] = field(default_factory=list)
    reason: str | None = None
    """Why it was skipped, or failed."""
    kind: Code | None = None

    def skip(self, reason: str) -> None:
        self.status = "skipped"
        self.reason = reason


class Import(NamedTuple):
    """What happened to all the skills of one `sks import`."""

    skills: list[Imported]

    @property
    def has_failures(self) -> bool:
        return any(skill.status == "failed" for skill in self.skills)


@contextmanager
def recording_failure(*results: Imported) -> Iterator[None]:
    """Put a failure into these results instead of raising it, so that other skills go on."""
    try:
        yield
    except (SksError, OSError) as error:
        failure = explained(error)
        for result in results:
            result.status = "failed"
            result.reason = str(failure)
            result.kind = failure.code
