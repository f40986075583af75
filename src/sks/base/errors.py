"""The failures that front ends show as a message, never as a traceback."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from sks.base.codes import Code


class SksError(Exception):
    """Says what went wrong and what to do next. `code` is a stable name for programs."""

    exit_code = 1

    def __init__(self, message: str, code: Code, details: Sequence[str] = ()) -> None:
        """Each of the `details`, such as the paths to choose from, gets a line of its own."""
        self.lines = [message, *(f"  {detail}" for detail in details)]
        super().__init__("\n".join(self.lines))
        self.code = code

    def __reduce__(self) -> tuple[type[SksError], tuple[str, Code]]:
        return type(self), (str(self), self.code)

    def record(self) -> dict[str, object]:
        """Return the failure as `--json` and MCP report it."""
        return {"ok": False, "error": self.code, "message": str(self)}


class UsageError(SksError):
    """The command line or a config file asks for something that makes no sense."""

    exit_code = 2

    def __init__(self, message: str, code: Code = "usage", details: Sequence[str] = ()) -> None:
        super().__init__(message, code, details)


def explained(error: SksError | OSError, code: Code = "file") -> SksError:
    """Return the error as one of ours. `code` is for a failure that the system reported."""
    if isinstance(error, SksError):
        return error
    cause = error.strerror or str(error)
    return SksError(f"{cause}: {error.filename}" if error.filename else cause, code)
