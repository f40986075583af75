"""Something wrong with a file, as `sync --strict` and `check` report it."""

from typing import Literal, NamedTuple

Severity = Literal["error", "warning", "note"]


class Problem(NamedTuple):
    path: str
    line: int
    rule: str
    cause: str
    remedy: str
    severity: Severity = "error"
    foreign: bool = False
    """In an agent's user-level folder: reported, but never a reason to fail."""

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.severity} [{self.rule}] {self.cause} {self.remedy}"

    def record(self) -> dict[str, object]:
        keys = ("file", "line", "rule", "cause", "remedy", "severity")
        return dict(zip(keys, self, strict=False))
