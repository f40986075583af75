"""The exit codes with which shells report a command that had none of its own."""

from sks.base.errors import SksError

TIMED_OUT = 124
_NOT_EXECUTABLE = 126
_NOT_FOUND = 127
_SIGNAL_BASE = 128


def as_a_shell_reports(code: int) -> int:
    """Return the exit code to pass on. Python gives minus the signal that ended a command."""
    return _SIGNAL_BASE - code if code < 0 else code


def timed_out(seconds: float) -> SksError:
    error = SksError(f"The skill timed out after {seconds:g} s, and was stopped.", "timeout")
    error.exit_code = TIMED_OUT
    return error


def cannot_start(program: str, cause: Exception) -> SksError:
    reason = getattr(cause, "strerror", cause)
    error = SksError(f"Can't start {program}: {reason}.", "not_runnable")
    error.exit_code = _NOT_FOUND if isinstance(cause, FileNotFoundError) else _NOT_EXECUTABLE
    return error
