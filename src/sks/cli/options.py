"""The options that several commands share, and how a command that writes asks for consent."""

import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Annotated, Concatenate, NamedTuple

from typer import Argument, Option

from sks.base import json_output
from sks.base.errors import SksError, UsageError
from sks.base.text import log_line
from sks.cli import out
from sks.cli.completion import complete_agents, complete_skills, complete_tags

if TYPE_CHECKING:
    from sks.storage.plan import Arguments, Consent, Plan, Question, Result
Paths = Annotated[
    list[str] | None,
    Option("--path", metavar="DIR", help="Scan just this folder. Repeatable; or set SKS_PATHS."),
]
Json = Annotated[bool, Option("--json", "-j", help="Print compact JSON.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Consent without being asked.")]
DryRun = Annotated[bool, Option("--dry-run", help="Say what would happen, and write nothing.")]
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
        help="Only what this agent may be offered.",
        autocompletion=complete_agents,
    ),
]


def has_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stderr.isatty())


def ask(question: str) -> bool:
    """Ask a question on the terminal. Anything but a yes is no, and so is a missing terminal."""
    if not has_terminal():
        return False
    # An event loop would put Ctrl-C off until the line has been read.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        out.write(sys.stderr, f"{log_line(question)} [y/N] ")
        return sys.stdin.readline().strip().lower() in ("y", "yes")
    finally:
        signal.signal(signal.SIGINT, previous)


@contextmanager
def terminal_borrowed() -> Iterator[None]:
    """Point each standard stream at the terminal, and afterwards back."""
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


def refuse_unused(reason: str, options: dict[str, object]) -> None:
    """Raise if any of these options was given, since it would have no effect."""
    if given := [name for name, value in options.items() if value]:
        raise UsageError(f"{' and '.join(given)} can't be used {reason}.")


class Writing(NamedTuple):
    """How a command that writes was called. A command that takes one gets these three options."""

    dry_run: DryRun = False
    yes: Yes = False
    as_json: Json = False

    def consent(self) -> "Consent":
        from sks.storage.plan import Consent

        return Consent(self._approve, self.dry_run, out.notice)

    def carry_out(
        self,
        operation: "Callable[Concatenate[Plan, Arguments], Result]",
        *arguments: "Arguments.args",
        **options: "Arguments.kwargs",
    ) -> "Result":
        from sks.storage.plan import carry_out

        return carry_out(self.consent(), operation, *arguments, **options)

    def carry_out_once(
        self,
        operation: "Callable[Concatenate[Plan, Arguments], Result]",
        *arguments: "Arguments.args",
        **options: "Arguments.kwargs",
    ) -> "Result":
        """Carry out what must not happen twice: a repeat after a kill only finishes that run."""
        from sks.storage.plan import carry_out

        command = [word for word in sys.argv[1:] if word not in ("--yes", "-y", "--json", "-j")]
        return carry_out(self.consent()._replace(command=command), operation, *arguments, **options)

    def report(self, result: object, lines: list[str]) -> None:
        """Print the outcome, for programs or for people."""
        if self.as_json:
            out.emit(json_output.fields(result) | {"dry_run": self.dry_run}, compact=True)
        else:
            for line in lines:
                out.say(f"(dry run) {line}" if self.dry_run else line)

    def _approve(self, question: "Question") -> None:
        if self.yes:
            return
        for line in question.details:
            out.notice(line)
        if not has_terminal():
            message = f"{question.text} This needs your consent: pass --yes."
            raise SksError(message, "confirmation_required")
        if not ask(question.text):
            raise SksError("Nothing was changed.", "confirmation_required")
