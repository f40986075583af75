"""Arguments and options that several commands share."""

import signal
import sys
from typing import Annotated, Any

from typer import Argument, Option

from sks.base.display import log_line
from sks.base.errors import SksError
from sks.cli import completion, out

complete_skill = completion.skills

SkillName = Annotated[
    str, Argument(metavar="SKILL", help="A skill's name or path.", autocompletion=complete_skill)
]
Paths = Annotated[
    list[str] | None,
    Option("--path", metavar="DIR", help="Scan just this folder. Repeatable; or set SKS_PATHS."),
]
Tags = Annotated[
    list[str] | None,
    Option(
        "--tag",
        metavar="TAG",
        help="Only skills with this tag. Repeatable.",
        autocompletion=completion.tags,
    ),
]
Json = Annotated[bool, Option("--json", "-j", help="Print compact JSON.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Consent without being asked.")]
DryRun = Annotated[bool, Option("--dry-run", help="Say what would happen, and write nothing.")]
Local = Annotated[bool, Option("--local", help="Use the project's .skills, not your own folder.")]
Agents = Annotated[
    list[str] | None,
    Option(
        "--agent",
        metavar="NAME",
        help="Also link it into this agent's folder. Repeatable.",
        autocompletion=completion.agents,
    ),
]
NoAgents = Annotated[
    bool, Option("--no-agents", help="Don't link it into the agents that you have set up.")
]
ForAgent = Annotated[
    str | None,
    Option(
        "--agent",
        metavar="NAME",
        help="Only what this agent may be offered.",
        autocompletion=completion.agents,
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


def consent(question: str, yes: bool) -> None:
    """Raise unless the user agrees, now or with `--yes`."""
    if yes or ask(question):
        return
    if has_terminal():
        raise SksError("Nothing was changed.", "confirmation_required")
    raise SksError(f"{question} This needs your consent: pass --yes.", "confirmation_required")


def report(result: dict[str, Any], lines: list[str], as_json: bool, dry_run: bool) -> None:
    """Print the outcome of a command that writes, for programs or for people."""
    if as_json:
        out.emit(result | {"dry_run": dry_run}, compact=True)
    else:
        for line in lines:
            out.say(f"(dry run) {line}" if dry_run else line)
