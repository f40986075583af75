"""`sks triggers`: manages the example requests by which skills are found."""

from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from sks.base import json_output
from sks.base.text import pluralize
from sks.cli import streams
from sks.cli.completion import complete_skills
from sks.cli.options import Json, SkillName, WriteFlags

if TYPE_CHECKING:
    from sks.triggers.generate import GenerateResult

app = typer.Typer(
    help="Manage triggers: example requests that make skills easier to find.", no_args_is_help=True
)

Skills = Annotated[
    list[str] | None,
    Argument(
        metavar="[SKILL]...",
        help="Names or paths. The default is every skill.",
        autocompletion=complete_skills,
    ),
]
Local = Annotated[
    bool, Option("--local", help="Use the project's own skills and its skillscripts.triggers.json.")
]
Text = Annotated[list[str], Argument(metavar="TEXT", help="The request, as you would type it.")]


@app.command()
def add(flags: WriteFlags, name: SkillName, words: Text, local: Local = False) -> None:
    """Add a trigger to a skill. It is kept even if the description changes.

    Example: sks triggers add disk_check "my disk is full"
    """
    from sks.triggers import manual_edits

    library = streams.open_library()
    skill = manual_edits.find_target_skill(library, name)
    result = flags.execute(manual_edits.add_trigger, library, skill, " ".join(words), local=local)
    line = f"{result.name} already has that trigger."
    if result.files:
        line = f"Added the trigger to {result.files[0]}"
    flags.report(result, [line])


@app.command()
def remove(flags: WriteFlags, name: SkillName, words: Text, local: Local = False) -> None:
    """Remove one stored trigger from a skill."""
    from sks.triggers import manual_edits

    library = streams.open_library()
    skill = manual_edits.find_target_skill(library, name)
    result = flags.execute(
        manual_edits.remove_trigger, library, skill, " ".join(words), local=local
    )
    flags.report(result, [f"Removed it from {file}" for file in result.files])


@app.command()
def generate(
    flags: WriteFlags,
    names: Skills = None,
    agent: Annotated[
        str | None,
        Option(
            "--with", metavar="claude-code", help="Use your Claude Code, which needs no API key."
        ),
    ] = None,
    model: Annotated[
        str | None, Option(help="The model's name. An endpoint also reads OPENAI_MODEL.")
    ] = None,
    api_base: Annotated[
        str | None, Option(metavar="URL", help="The endpoint. Or set OPENAI_BASE_URL.")
    ] = None,
    force: Annotated[
        bool, Option("--force", help="Include skills that already have triggers.")
    ] = False,
    local: Local = False,
) -> int:
    """Have a model write triggers for the enabled skills that have none.

    Example: sks triggers generate --with claude-code
    """
    from sks.triggers import generate as operation

    options = operation.GenerateOptions(local, force, agent, model, api_base)
    result = operation.generate_triggers(
        streams.open_library(), names or [], options, flags.consent()
    )
    for skill in result.skipped:
        streams.notice(f"Skipped {skill.name}: {skill.reason}")
    for skill in result.failed:
        streams.notice(f"No triggers for {skill.name}: {skill.reason}")
    _print_result_and_undo_hint(flags, result, _format_generate_result(result, flags.dry_run))
    return 1 if result.failed else 0


@app.command("import")
def import_triggers(
    flags: WriteFlags,
    file: Annotated[str, Argument(metavar="FILE", help="JSON Lines; - is standard input.")],
    local: Local = False,
) -> int:
    """Store triggers from lines of JSON, each with a name and a list of triggers.

    Example: sks triggers import triggers.jsonl
    """
    from sks.triggers import import_export

    text = streams.read_input(file)
    result = flags.execute(import_export.import_triggers, streams.open_library(), text, local=local)
    for bad in result.bad_lines:
        streams.notice(f"Skipped line {bad.line}: {bad.cause}")
    where = "among the project's own skills" if local else "in the library"
    for name in result.unknown:
        streams.notice(f"Skipped {name[:200]!r}: There is no such skill {where}.")
    outcome = f"Imported triggers for {pluralize(len(result.imported), 'skill')} into {result.file}"
    _print_result_and_undo_hint(flags, result, outcome)
    return 1 if result.bad_lines else 0


@app.command()
def export(names: Skills = None, local: Local = False, as_json: Json = False) -> None:
    """Print the current stored triggers as the JSON Lines that `import` reads."""
    from sks.triggers import import_export

    lines = import_export.export_triggers(streams.open_library(), names or [], local)
    if as_json:
        streams.print_json(lines, compact=True)
        return
    for line in lines:
        streams.print_json(line, compact=True)


@app.command("list")
def list_triggers(names: Skills = None, local: Local = False, as_json: Json = False) -> None:
    """Show where each skill's triggers come from, and whether they are current.

    For named skills it prints the triggers too.
    """
    from sks.triggers import listing

    skills = listing.list_triggers(streams.open_library(), names or [], local)
    if as_json:
        streams.print_json(skills, compact=True)
        return
    from sks.cli import tables

    rows = [
        (skill.name, skill.state, ", ".join(skill.sources), len(skill.triggers)) for skill in skills
    ]
    tables.print_table(["Name", "State", "From", "#Triggers"], rows)
    if names:
        for skill in skills:
            for trigger in skill.triggers:
                streams.print_line(f"{skill.name}: {trigger}")


@app.command()
def clear(flags: WriteFlags, names: Skills = None, local: Local = False) -> None:
    """Remove stored triggers. A copy of the old file goes to the trash."""
    from sks.triggers import manual_edits

    result = flags.execute(
        manual_edits.clear_triggers, streams.open_library(), names or [], local=local
    )
    line = f"Removed {result.describe()}" if result.cleared else "Nothing to remove."
    _print_result_and_undo_hint(flags, result, line, has_added=False)


def _format_generate_result(result: "GenerateResult", dry_run: bool) -> str:
    if result.destination is None:
        return "No skill needs triggers."
    if dry_run:
        return f"Would send {result.describe()}."
    return f"Wrote triggers for {pluralize(len(result.generated), 'skill')} into {result.file}"


def _print_result_and_undo_hint(
    flags: WriteFlags, result: object, line: str, has_added: bool = True
) -> None:
    """Print the result, and how to undo it. A dry run puts nothing in the trash."""
    fields = json_output.to_dict(result)
    trashed = [] if flags.dry_run else fields["trashed"]
    option = " --force" if has_added else ""  # which also drops whatever was added since
    undo_hints = [f"To undo, run `sks restore {trash_id}{option}`." for trash_id in trashed]
    flags.report(fields | {"trashed": trashed}, [line, *undo_hints])
