"""`sks setup`: the one command that gives agents the library."""

import shutil
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from sks.base.errors import UsageError
from sks.base.prose import count
from sks.cli import completion, out
from sks.cli.commands import triggers
from sks.cli.options import DryRun, Json, Yes, ask, complete_skill, consent, report

if TYPE_CHECKING:
    from sks.operations.setup.result import Outcome, Setup

_PARTS = {
    "server": "the MCP server",
    "hook": "the hook",
    "skill": "a skill that teaches it to search",
    "budget": "a budget for the descriptions in its listing",
}


def setup(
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
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: Json = False,
) -> int:
    """Show your agents every skill's name, at the least cost in context.

    Example: sks setup --dry-run
    """
    from sks.operations.setup import apply
    from sks.operations.setup import undo as undoing

    def confirm(plan: "Setup") -> None:
        if not yes:
            for line in _lines(plan, is_done=False):
                out.notice(line)
        consent("Make these changes?", yes)

    if undo and keep:
        raise UsageError("--except can't be used with --undo.")
    if undo:
        result = undoing.undo(names or [], confirm=confirm, dry_run=dry_run)
    else:
        result = apply.set_up(
            out.library(), names or [], keep=keep or [], confirm=confirm, dry_run=dry_run
        )
    lines = [*_lines(result, is_done=not dry_run), *_closing(result)]
    report(result.record(), lines, as_json, dry_run)
    if result.changed and not (yes or as_json or dry_run):
        _offer_triggers(result.lacking_triggers)
    return 1 if result.failed else 0


def _lines(result: "Setup", is_done: bool) -> Iterator[str]:
    if not result.agents:
        yield "Nothing to undo."
    for outcome in result.agents:
        yield outcome.agent.title
        for line in _changes(outcome, is_done):
            yield f"  {line}"


def _changes(outcome: "Outcome", is_done: bool) -> Iterator[str]:
    if outcome.error:
        yield f"Failed: {outcome.error}"
        return
    for part in outcome.added:
        yield f"Set up {_PARTS[part]}"
    for part in outcome.removed:
        yield f"{'Removed' if is_done else 'Remove'} {_PARTS[part]}"
    if outcome.listed_again:
        yield f"Put {count(len(outcome.listed_again), 'skill')} back in its listing"
    if not outcome.paths:
        yield "Nothing to change"
    if outcome.keeps_listing:
        yield f"It keeps its own listing, as {outcome.keeps_listing}"
    if outcome.paths and outcome.tokens_saved:
        change = "fewer" if outcome.tokens_saved > 0 else "more"
        yield f"In all, about {abs(outcome.tokens_saved):,} {change} tokens in each conversation"
    for path in outcome.paths:
        yield f"File: {path}"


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
        triggers.generate(agent="claude-code", yes=True)


def _has_claude_code() -> bool:
    return shutil.which("claude") is not None
