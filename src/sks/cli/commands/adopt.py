"""The command that takes single skills' descriptions out of a listing."""

from typing import Annotated

from typer import Argument, Option

from sks.cli import completion, out
from sks.cli.options import Writing, complete_skill


def adopt(
    writing: Writing,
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
) -> int:
    """Have Claude Code list some skills by name alone. `sks setup` shortens the whole listing.

    Example: sks adopt pdf xlsx
    """
    from sks.operations.connect import adopt as adopting
    from sks.storage.plan import carry_out

    asked = adopting.Request(names or [], agent, keep or [], undo)
    result = carry_out(writing.consent(asked.command()), adopting.adopt, out.library(), asked)
    for path, reason in (result.left_listed | result.skipped).items():
        out.notice(f"  {path} stays: {reason}")
    for warning in result.warnings:
        out.notice(warning)
    lines = ["No listing changed."]
    if result.adopted or result.relisted:
        lines = [f"{result.summary('Adopted', 'Relisted')}, which {result.effect}."]
    if result.adopted:
        lines.append("Their names stay listed. `sks adopt --undo` brings the descriptions back.")
    if keep:
        lines.append(f"Later runs leave {', '.join(keep)} listed too.")
    writing.report(result, lines)
    return 1 if result.skipped else 0
