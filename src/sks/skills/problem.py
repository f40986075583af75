"""Something wrong with a file, as `sync --strict` and `check` report it."""

from typing import Literal, NamedTuple

Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")


class Problem(NamedTuple):
    """One finding. The index stores these as rows, so the order of the fields is fixed."""

    path: str
    line: int
    rule: str
    cause: str
    remedy: str
    severity: Severity = "error"
    foreign: bool = False
    """Whether it is in an agent's user-level folder. It is then reported, but fails nothing."""

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.severity} [{self.rule}] {self.cause} {self.remedy}"

    def record(self) -> dict[str, object]:
        return {
            "file": self.path,
            "line": self.line,
            "rule": self.rule,
            "cause": self.cause,
            "remedy": self.remedy,
            "severity": self.severity,
        }
