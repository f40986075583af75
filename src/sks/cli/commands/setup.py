"""`sks setup`: the one command that gives agents the library."""

import shutil
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from sks.base.prose import count
from sks.cli import completion, out
from sks.cli.commands import triggers
from sks.cli.options import (
    Writing,
    ask,
    complete_skill,
    refuse_unused,
)

if TYPE_CHECKING:
    from sks.operations.setup.result import Setup


def setup(
    writing: Writing,
    names: Annotated[
        list[str] | None,
        Argument(
            metavar="[AGENT]...",
            help="Without any, every agent that is installed.",
            autocompletion=completion.agents,
        ),
    ] = None,
    keep: Annotated[
        list[str] | None,
        Option(
            "--except",
            metavar="NAME",
            help="Always give the model this skill's description. Repeatable.",
            autocompletion=complete_skill,
        ),
    ] = None,
    undo: Annotated[bool, Option("--undo", help="Remove what setup added.")] = False,
) -> int:
    """Show your agents every skill's name, at the least cost in context.

    Example: sks setup --dry-run
    """
    from sks.operations.setup import apply
    from sks.operations.setup import undo as undoing

    if undo:
        refuse_unused("with --undo", {"--except": keep})
        result = writing.carry_out(undoing.undo, names or [])
    else:
        result = apply.set_up(out.library(), writing.consent(), names or [], keep or [])
    lines = list(result.describe(is_done=not writing.dry_run)) or ["Nothing to undo."]
    writing.report(result, [*lines, *_closing(result)])
    if result.changed and writing == Writing():  # a person has just been asked
        _offer_triggers(result.lacking_triggers)
    return 1 if result.failed else 0


def _closing(result: "Setup") -> Iterator[str]:
    steps = [step for outcome in result.agents for step in outcome.steps]
    if steps:
        yield "Left to you"
        yield from (f"  {step}" for step in steps)
    if result.lacking_triggers:
        command = "sks triggers generate" + (" --with claude-code" if _has_claude_code() else "")
        skills = count(result.lacking_triggers, "skill")
        yield f"Triggers make suggestions better. `{command}` writes them for {skills}."


def _offer_triggers(lacking: int) -> None:
    what = f"the name, description and start of the body of {count(lacking, 'skill')}"
    if lacking and _has_claude_code() and ask(f"Run it now, and send {what} to Claude Code?"):
        triggers.generate(Writing(yes=True), agent="claude-code")


def _has_claude_code() -> bool:
    return shutil.which("claude") is not None
