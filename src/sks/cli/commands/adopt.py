"""The command that takes single skills' descriptions out of a listing."""

import shlex
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from sks.base.prose import count
from sks.cli import completion, out
from sks.cli.options import DryRun, Json, Yes, complete_skill, consent, report

if TYPE_CHECKING:
    from sks.operations.connect.adopt import Plan
    from sks.skills.additions import Addition


def adopt(
    names: Annotated[
        list[str] | None,
        Argument(metavar="[SKILL]...", help="Names or paths.", autocompletion=complete_skill),
    ] = None,
    agent: Annotated[
        str | None,
        Option(
            metavar="NAME", help="All of this agent's skills.", autocompletion=completion.agents
        ),
    ] = None,
    keep: Annotated[
        list[str] | None,
        Option(
            "--except",
            metavar="SKILL",
            help="Keep its description, from now on. Repeatable.",
            autocompletion=complete_skill,
        ),
    ] = None,
    undo: Annotated[bool, Option("--undo", help="Put adopted skills back as they were.")] = False,
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: Json = False,
) -> int:
    """Have Claude Code list some skills by name alone. `sks setup` shortens the whole listing.

    Example: sks adopt pdf xlsx
    """
    from sks.operations.connect import adopt as adopting
    from sks.operations.connect.adopt import Plan

    def confirm(plan: Plan) -> None:
        consent(f"{_changes(plan, 'Adopt', 'Relist')}? That {_effect(plan)}.", yes)

    asked = adopting.Request(names or [], agent, keep or [], undo)
    result = adopting.adopt(out.library(), asked, show=_preview, confirm=confirm, dry_run=dry_run)
    if not isinstance(result, Plan):
        line = f"Finished the interrupted `sks {shlex.join(result.command)}`."
        report(result.record(), [line], as_json, dry_run=False)
        return 0
    lines = _outcome(result)
    if keep:
        lines.append(f"Later runs leave {', '.join(keep)} listed too.")
    report(result.record(), lines, as_json, dry_run)
    return 1 if result.skipped else 0


def _preview(plan: "Plan") -> None:
    _print_switches("loses the switches of", plan.dropped_switches)
    _print_switches("gets switches for", plan.new_switches)
    for move in plan.moving_back:
        out.notice(f"  {move.target} -> {move.origin}")
    for path, reason in (plan.left_listed | plan.skipped).items():
        out.notice(f"  {path} stays: {reason}")
    for warning in plan.warnings:
        out.notice(warning)


def _print_switches(verb: str, switches: "list[Addition]") -> None:
    names_by_file: dict[str, list[str]] = {}
    for switch in switches:
        names_by_file.setdefault(switch.path, []).append(switch.skill or "")
    for file, names in names_by_file.items():
        out.notice(f"  {file} {verb} {', '.join(names)}")


def _outcome(plan: "Plan") -> list[str]:
    if not (plan.adopted or plan.relisted):
        return ["No listing changed."]
    lines = [f"{_changes(plan, 'Adopted', 'Relisted')}, which {_effect(plan)}."]
    if plan.adopted:
        lines.append("Their names stay listed. `sks adopt --undo` brings the descriptions back.")
    return lines


def _changes(plan: "Plan", adopt_verb: str, relist_verb: str) -> str:
    adopting = f"{adopt_verb} {count(len(plan.adopted), 'skill')}"
    relisting = f"{relist_verb} {count(len(plan.relisted), 'skill')}"
    if plan.adopted and plan.relisted:
        return f"{adopting} and {relisting.lower()}"
    return adopting if plan.adopted else relisting


def _effect(plan: "Plan") -> str:
    verb = "costs" if plan.tokens_saved < 0 else "saves"
    return f"{verb} up to {count(abs(plan.tokens_saved), 'token')} in every conversation"
