"""`sks triggers`: the example requests by which skills are found."""

from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from sks.base import json_output
from sks.base.text import count
from sks.cli import out
from sks.cli.completion import complete_skills
from sks.cli.options import Json, SkillName, Writing

if TYPE_CHECKING:
    from sks.triggers.generate import Generated

app = typer.Typer(
    help="Keep example requests, which make skills easier to find.", no_args_is_help=True
)

Skills = Annotated[
    list[str] | None,
    Argument(
        metavar="[SKILL]...",
        help="Names or paths. Without any, every skill.",
        autocompletion=complete_skills,
    ),
]
Local = Annotated[
    bool, Option("--local", help="Use the project's own skills and its skillscripts.triggers.json.")
]
Text = Annotated[list[str], Argument(metavar="TEXT", help="The request, as you would type it.")]


@app.command()
def add(writing: Writing, name: SkillName, words: Text, local: Local = False) -> None:
    """Teach a skill one request. It holds however the description changes.

    Example: sks triggers add disk_check "my disk is full"
    """
    from sks.triggers import teach

    library = out.library()
    skill = teach.skill_named(library, name)
    result = writing.carry_out(teach.add, library, skill, " ".join(words), local=local)
    line = f"Added it to {result.files[0]}" if result.files else f"{result.name} has it already."
    writing.report(result, [line])


@app.command()
def remove(writing: Writing, name: SkillName, words: Text, local: Local = False) -> None:
    """Take one stored trigger from a skill."""
    from sks.triggers import teach

    library = out.library()
    skill = teach.skill_named(library, name)
    result = writing.carry_out(teach.remove, library, skill, " ".join(words), local=local)
    writing.report(result, [f"Removed it from {file}" for file in result.files])


@app.command()
def generate(
    writing: Writing,
    names: Skills = None,
    agent: Annotated[
        str | None,
        Option("--with", metavar="claude-code", help="Ask your Claude Code, which needs no key."),
    ] = None,
    model: Annotated[str | None, Option(help="Or, for an endpoint, set OPENAI_MODEL.")] = None,
    api_base: Annotated[str | None, Option(metavar="URL", help="Or set OPENAI_BASE_URL.")] = None,
    force: Annotated[bool, Option("--force", help="Also for skills that have triggers.")] = False,
    local: Local = False,
) -> int:
    """Have a model write triggers for the enabled skills that have none.

    Example: sks triggers generate --with claude-code
    """
    from sks.triggers import generate as operation

    options = operation.Options(local, force, agent, model, api_base)
    result = operation.generate(out.library(), names or [], options, writing.consent())
    for skill in result.skipped:
        out.notice(f"Skipped {skill.name}: {skill.reason}")
    for skill in result.failed:
        out.notice(f"No triggers for {skill.name}: {skill.reason}")
    _report(writing, result, _outcome(result, writing.dry_run))
    return 1 if result.failed else 0


@app.command("import")
def import_triggers(
    writing: Writing,
    file: Annotated[str, Argument(metavar="FILE", help="JSON Lines; - is standard input.")],
    local: Local = False,
) -> int:
    """Store triggers from lines of JSON, each with a name and a list of triggers.

    Example: sks triggers import triggers.jsonl
    """
    from sks.triggers import transfer

    text = out.read_input(file)
    result = writing.carry_out(transfer.import_triggers, out.library(), text, local=local)
    for bad in result.bad_lines:
        out.notice(f"Skipped line {bad.line}: {bad.cause}")
    place = "among the project's own skills" if local else "in the library"
    for name in result.unknown:
        out.notice(f"Skipped {name[:200]!r}: There is no such skill {place}.")
    outcome = f"Imported triggers for {count(len(result.imported), 'skill')} into {result.file}"
    _report(writing, result, outcome)
    return 1 if result.bad_lines else 0


@app.command()
def export(names: Skills = None, local: Local = False, as_json: Json = False) -> None:
    """Print the current stored triggers as the JSON Lines that `import` reads."""
    from sks.triggers import transfer

    lines = transfer.export_triggers(out.library(), names or [], local)
    if as_json:
        out.emit(lines, compact=True)
        return
    for line in lines:
        out.emit(line, compact=True)


@app.command("list")
def list_triggers(names: Skills = None, local: Local = False, as_json: Json = False) -> None:
    """Show where each skill's triggers come from, and whether they are current.

    For named skills it prints the triggers too.
    """
    from sks.triggers import stored

    skills = stored.list_triggers(out.library(), names or [], local)
    if as_json:
        out.emit(skills, compact=True)
        return
    from sks.cli import tables

    rows = [
        (skill.name, skill.state, ", ".join(skill.sources), len(skill.triggers)) for skill in skills
    ]
    tables.show(["Name", "State", "From", "#Triggers"], rows)
    if names:
        for skill in skills:
            for trigger in skill.triggers:
                out.say(f"{skill.name}: {trigger}")


@app.command()
def clear(writing: Writing, names: Skills = None, local: Local = False) -> None:
    """Remove stored triggers. The file as it was goes to the trash."""
    from sks.triggers import teach

    result = writing.carry_out(teach.clear, out.library(), names or [], local=local)
    line = f"Removed {result.describe()}" if result.cleared else "Nothing to remove."
    _report(writing, result, line)


def _outcome(result: "Generated", dry_run: bool) -> str:
    if result.destination is None:
        return "No skill needs triggers."
    if dry_run:
        return f"Would send {result.describe()}."
    return f"Wrote triggers for {count(len(result.generated), 'skill')} into {result.file}"


def _report(writing: Writing, result: object, line: str) -> None:
    """Print the outcome, and the way back. A dry run has put nothing in the trash."""
    fields = json_output.fields(result)
    trashed = [] if writing.dry_run else fields["trashed"]
    ways_back = [f"`sks restore {one} --force` brings back the file as it was." for one in trashed]
    writing.report(fields | {"trashed": trashed}, [line, *ways_back])
