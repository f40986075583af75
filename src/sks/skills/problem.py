"""A problem with a file, as reported by `sync --strict` and `check`."""

import os
from typing import Any, Literal, NamedTuple

from sks.base.message import Message, deserialize, serialize

Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")


class Problem(NamedTuple):
    """One finding. `cause` says what is wrong, and `remedy` how to fix it."""

    path: str
    line: int
    rule: str
    cause: Message
    remedy: Message
    severity: Severity = "error"
    is_third_party: bool = False
    """Whether the file is in an agent's user-level folder. It is reported, but fails nothing."""

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.severity} [{self.rule}] {self.cause} {self.remedy}"

    def to_row(self) -> tuple[Any, ...]:
        """Convert to built-in types, which the index can store."""
        path, line, rule, cause, remedy, *rest = self
        return path, line, rule, serialize(cause), serialize(remedy), *rest

    @classmethod
    def from_row(cls, row: tuple[Any, ...]) -> "Problem":
        path, line, rule, cause, remedy, *rest = row
        return cls(path, line, rule, deserialize(cause), deserialize(remedy), *rest)

    def record(self) -> dict[str, object]:
        return {
            "file": self.path.replace(os.sep, "/"),
            "line": self.line,
            "rule": self.rule,
            "cause": self.cause,
            "remedy": self.remedy,
            "severity": self.severity,
        }
