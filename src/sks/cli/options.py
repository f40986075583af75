"""The options that several commands share, and the terminal's confirmation prompt."""

import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Annotated, Concatenate, NamedTuple

from typer import Argument, Option

from sks.base import json_output
from sks.base.errors import SksError, UsageError
from sks.base.message import Message
from sks.base.text import escape_for_ci_log
from sks.cli import streams
from sks.cli.completion import complete_agents, complete_skills, complete_tags

if TYPE_CHECKING:
    from sks.changes.consent import Consent, Question
    from sks.changes.execute import Arguments, Result
    from sks.changes.plan import Plan
Paths = Annotated[
    list[str] | None,
    Option("--path", metavar="DIR", help="Scan only this folder. Repeatable. Or set SKS_PATHS."),
]
Json = Annotated[bool, Option("--json", "-j", help="Print compact JSON.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Don't ask for confirmation.")]
DryRun = Annotated[bool, Option("--dry-run", help="Show what would change, and write nothing.")]
Local = Annotated[bool, Option("--local", help="Use the project's .skills, not your own folder.")]
NoAgents = Annotated[
    bool, Option("--no-agents", help="Don't link it into the agents that you have set up.")
]


SkillName = Annotated[
    str, Argument(metavar="SKILL", help="A skill's name or path.", autocompletion=complete_skills)
]


Tags = Annotated[
    list[str] | None,
    Option(
        "--tag",
        metavar="TAG",
        help="Only skills with this tag. Repeatable.",
        autocompletion=complete_tags,
    ),
]


Agents = Annotated[
    list[str] | None,
    Option(
        "--agent",
        metavar="NAME",
        help="Also link it into this agent's folder. Repeatable.",
        autocompletion=complete_agents,
    ),
]


ForAgent = Annotated[
    str | None,
    Option(
        "--agent",
        metavar="NAME",
        help="Only the skills that this agent may use.",
        autocompletion=complete_agents,
    ),
]


def has_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stderr.isatty())


def ask_yes_no(question: str) -> bool:
    """Ask on the terminal. The default, and the answer without a terminal, is no."""
    if not has_terminal():
        return False
    # An event loop's handler would delay Ctrl-C until the line was read.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        streams.write(sys.stderr, f"{escape_for_ci_log(question)} [y/N] ")
        return sys.stdin.readline().strip().lower() in ("y", "yes")
    finally:
        signal.signal(signal.SIGINT, previous)


@contextmanager
def attach_terminal() -> Iterator[None]:
    """Point the standard streams at the terminal for the block, as in `cat "$(sks pick)"`."""
    sys.stdout.flush()
    with ExitStack() as stack:
        for stream in [stream for stream in (0, 1, 2) if not os.isatty(stream)]:
            if sys.platform == "win32":
                device = "CONOUT$" if stream else "CONIN$"
            else:
                device = os.ttyname(0 if os.isatty(0) else 2)
            terminal, saved = os.open(device, os.O_RDWR), os.dup(stream)
            os.dup2(terminal, stream)
            os.close(terminal)
            stack.callback(os.close, saved)
            stack.callback(os.dup2, saved, stream)
        yield
        sys.stdout.flush()


def reject_options(reason: str, options: dict[str, object]) -> None:
    """Raise if any of these options was given, since it would have no effect."""
    if given := [name for name, value in options.items() if value]:
        raise UsageError(
            Message("{given} can't be used {reason}.", given=" and ".join(given), reason=reason)
        )


class WriteFlags(NamedTuple):
    """The three options that every command which writes has."""

    dry_run: DryRun = False
    yes: Yes = False
    as_json: Json = False

    def consent(self) -> "Consent":
        from sks.changes.consent import Consent

        return Consent(
            self._ask_in_terminal, self.dry_run, streams.notice, progress=streams.show_progress
        )

    def execute(
        self,
        operation: "Callable[Concatenate[Plan, Arguments], Result]",
        *arguments: "Arguments.args",
        **options: "Arguments.kwargs",
    ) -> "Result":
        from sks.changes.execute import execute

        return execute(self.consent(), operation, *arguments, **options)

    def execute_once(
        self,
        operation: "Callable[Concatenate[Plan, Arguments], Result]",
        *arguments: "Arguments.args",
        **options: "Arguments.kwargs",
    ) -> "Result":
        """Like `execute`, but repeating the command after a kill only finishes the first run."""
        from sks.changes.execute import execute

        command = [word for word in sys.argv[1:] if word not in ("--yes", "-y", "--json", "-j")]
        return execute(self.consent()._replace(command=command), operation, *arguments, **options)

    def report(self, result: object, lines: list[str]) -> None:
        """Print the result as JSON, or else the lines."""
        if self.as_json:
            streams.print_json(
                json_output.to_dict(result) | {"dry_run": self.dry_run}, compact=True
            )
        else:
            for line in lines:
                streams.print_line(f"(dry run) {line}" if self.dry_run else line)

    def _ask_in_terminal(self, question: "Question") -> None:
        if self.yes and not question.needs_person:
            return
        for line in question.details:
            streams.notice(line)
        if not has_terminal():
            message = Message(
                "{text} To confirm without a terminal, pass --yes.", text=question.text
            )
            raise SksError(message, "confirmation_required")
        if not ask_yes_no(question.text):
            raise SksError(Message("Nothing was changed."), "confirmation_required")
