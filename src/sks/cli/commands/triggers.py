"""`sks triggers`: the example requests by which skills are found."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from sks.base.errors import SksError
from sks.base.prose import count
from sks.cli import out
from sks.cli.options import DryRun, Json, SkillName, Yes, complete_skill, consent, report

if TYPE_CHECKING:
    from sks.operations.triggers.clear import Cleared
    from sks.operations.triggers.generate import Generated

app = typer.Typer(
    help="Keep example requests, which make skills easier to find.", no_args_is_help=True
)

Skills = Annotated[
    list[str] | None,
    Argument(
        metavar="[SKILL]...",
        help="Names or paths. Without any, every skill.",
        autocompletion=complete_skill,
    ),
]
Local = Annotated[
    bool, Option("--local", help="Use the project's own skills and its skillscripts.triggers.json.")
]
Text = Annotated[list[str], Argument(metavar="TEXT", help="The request, as you would type it.")]


@app.command()
def add(
    name: SkillName,
    words: Text,
    local: Local = False,
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Teach a skill one request. It holds however the description changes.

    Example: sks triggers add disk_check "my disk is full"
    """
    from sks.operations.triggers import teach

    library = out.library()
    skill = teach.skill_named(library, name)
    result = teach.add(library, skill, " ".join(words), local=local, dry_run=dry_run)
    line = f"Added it to {result.files[0]}" if result.files else f"{result.name} has it already."
    report(result.record(), [line], as_json, dry_run)


@app.command()
def remove(
    name: SkillName,
    words: Text,
    local: Local = False,
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Take one stored trigger from a skill."""
    from sks.operations.triggers import teach

    library = out.library()
    skill = teach.skill_named(library, name)
    result = teach.remove(library, skill, " ".join(words), local=local, dry_run=dry_run)
    report(result.record(), [f"Removed it from {file}" for file in result.files], as_json, dry_run)


@app.command()
def generate(
    names: Skills = None,
    agent: Annotated[
        str | None,
        Option("--with", metavar="claude-code", help="Ask your Claude Code, which needs no key."),
    ] = None,
    model: Annotated[str | None, Option(help="Or, for an endpoint, set OPENAI_MODEL.")] = None,
    api_base: Annotated[str | None, Option(metavar="URL", help="Or set OPENAI_BASE_URL.")] = None,
    force: Annotated[bool, Option("--force", help="Also for skills that have triggers.")] = False,
    local: Local = False,
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: Json = False,
) -> int:
    """Have a model write triggers for the enabled skills that have none.

    Example: sks triggers generate --with claude-code
    """
    from sks.operations.triggers import generate as operation

    def confirm(plan: "Generated") -> None:
        if yes:
            out.notice(f"Sending {_what_goes_where(plan)}.")
        consent(f"Send {_what_goes_where(plan)}?", yes)

    result = operation.generate(
        out.library(),
        names or [],
        operation.Options(local=local, force=force, agent=agent, model=model, api_base=api_base),
        confirm=confirm,
        progress=lambda done, total: out.notice(f"Saved {done:,} of {total:,}."),
        dry_run=dry_run,
    )
    for skill in result.skipped:
        out.notice(f"Skipped {skill.name}: {skill.reason}")
    for skill in result.failed:
        out.notice(f"No triggers for {skill.name}: {skill.reason}")
    lines = [_outcome(result, dry_run), *_way_back(result.trash_id)]
    report(result.record(), lines, as_json, dry_run)
    return 1 if result.failed else 0


@app.command("import")
def import_triggers(
    file: Annotated[str, Argument(metavar="FILE", help="JSON Lines; - is standard input.")],
    local: Local = False,
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: Json = False,
) -> int:
    """Store triggers from lines of JSON, each with a name and a list of triggers.

    Example: sks triggers import triggers.jsonl
    """
    from sks.operations.triggers import transfer

    text = _text_at(file, transfer.MAX_IMPORT_BYTES)
    result = transfer.import_triggers(out.library(), text, local=local, dry_run=dry_run)
    for bad in result.bad_lines:
        out.notice(f"Skipped line {bad.line}: {bad.cause}")
    place = "among the project's own skills" if local else "in the library"
    for name in result.unknown:
        out.notice(f"Skipped {name[:200]!r}: There is no such skill {place}.")
    outcome = f"Imported triggers for {count(len(result.names), 'skill')} into {result.file}"
    report(result.record(), [outcome, *_way_back(result.trash_id)], as_json, dry_run)
    return 1 if result.bad_lines else 0


@app.command()
def export(names: Skills = None, local: Local = False, as_json: Json = False) -> None:
    """Print the current stored triggers as the JSON Lines that `import` reads."""
    from sks.operations.triggers import transfer

    lines = transfer.export_triggers(out.library(), names or [], local)
    if as_json:
        out.emit([line.record() for line in lines], compact=True)
        return
    for line in lines:
        out.emit(line.record(), compact=True)


@app.command("list")
def list_triggers(names: Skills = None, local: Local = False, as_json: Json = False) -> None:
    """Show where each skill's triggers come from, and whether they are current.

    For named skills it prints the triggers too.
    """
    from sks.operations.triggers import listing

    skills = listing.list_triggers(out.library(), names or [], local)
    if as_json:
        out.emit([skill.record() for skill in skills], compact=True)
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
def clear(
    names: Skills = None,
    local: Local = False,
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Remove stored triggers. The file as it was goes to the trash."""
    from sks.operations.triggers import clear as operation

    result = operation.clear(
        out.library(),
        names or [],
        confirm=lambda plan: consent(f"Remove {_what_is_cleared(plan)}?", yes),
        local=local,
        dry_run=dry_run,
    )
    lines = [f"Removed {_what_is_cleared(result)}" if result.names else "Nothing to remove."]
    report(result.record(), [*lines, *_way_back(*result.trash_ids)], as_json, dry_run)


def _what_goes_where(plan: "Generated") -> str:
    skills = count(len(plan.names), "skill")
    return f"the name, description and start of the body of {skills} to {plan.destination}"


def _outcome(result: "Generated", dry_run: bool) -> str:
    if result.destination is None:
        return "No skill needs triggers."
    if dry_run:
        return f"Would send {_what_goes_where(result)}."
    return f"Wrote triggers for {count(len(result.names), 'skill')} into {result.file}"


def _what_is_cleared(plan: "Cleared") -> str:
    return f"the triggers of {count(len(plan.names), 'skill')} from {' and '.join(plan.files)}"


def _way_back(*trash_ids: str | None) -> list[str]:
    return [
        f"`sks restore {trash_id} --force` brings back the file as it was."
        for trash_id in trash_ids
        if trash_id
    ]


def _text_at(file: str, limit: int) -> str:
    """Return the text of a file or, for `-`, of standard input."""
    from sks.base import textfile

    if file != "-":
        return textfile.read(file, limit)
    data = sys.stdin.buffer.read(limit + 1) if sys.stdin else b""
    if len(data) > limit:
        raise SksError(f"Standard input has over {limit:,} bytes, which is the limit.", "too_large")
    return textfile.decode(data)
