"""Expected failures, which front ends show as a message and never as a traceback."""

from __future__ import annotations

from sks.base.message import Message, join, unwrap_error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from sks.base.error_codes import ErrorCode


class SksError(Exception):
    """An error whose message says what went wrong and what to do. `code` is for programs."""

    exit_code = 1

    def __init__(self, message: Message, code: ErrorCode, details: Sequence[str] = ()) -> None:
        """Each of the `details`, such as the paths to choose from, gets a line of its own."""
        self.lines = [message, *(f"  {detail}" for detail in details)]
        self.message = join([message, *details], "\n  ")
        super().__init__(self.message)
        self.code = code

    def __reduce__(self) -> tuple[type[SksError], tuple[Message, ErrorCode]]:
        return type(self), (self.message, self.code)

    def record(self) -> dict[str, object]:
        """Return the failure as `--json` and MCP report it."""
        return {"ok": False, "error": self.code, "message": str(self)}


class UsageError(SksError):
    """The command line or a config file asks for something that makes no sense."""

    exit_code = 2

    def __init__(
        self, message: Message, code: ErrorCode = "usage", details: Sequence[str] = ()
    ) -> None:
        super().__init__(message, code, details)


def as_sks_error(error: SksError | OSError, code: ErrorCode = "file") -> SksError:
    """Wrap an `OSError` in an `SksError` with this code. An `SksError` passes through."""
    if isinstance(error, SksError):
        return error
    raised_with = unwrap_error(error)
    cause = error.strerror or (raised_with if isinstance(raised_with, Message) else str(error))
    return SksError(join([cause, str(error.filename or "")], ": "), code)
