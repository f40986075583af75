"""The failures that front ends show as a message, never as a traceback."""


class SksError(Exception):
    """Says what went wrong and what to do next. `code` is a stable name for programs."""

    exit_code = 1

    def __init__(
        self, message: str, code: str = "failed", details: list[str] | None = None
    ) -> None:
        """Each of the `details`, such as the paths to choose from, gets a line of its own."""
        self.lines = [message, *(f"  {detail}" for detail in details or [])]
        super().__init__("\n".join(self.lines))
        self.code = code


class UsageError(SksError):
    """The command line or a config file asks for something that makes no sense."""

    exit_code = 2
