"""Commands that write and organise the user's own skills."""

import os
import shlex
from typing import Annotated, Any

from typer import Argument, Option

from sks.base.errors import UsageError
from sks.base.prose import count
from sks.cli import out
from sks.cli.options import Agents, DryRun, Json, Local, SkillName, Yes, consent, report, shelf_for


def new(
    name: Annotated[
        str, Argument(metavar="[CATEGORY/]NAME", help="With --from it may be left out.")
    ] = "",
    description: Annotated[
        str, Option("--description", "-d", help="What it does, and when to use it.")
    ] = "",
    tags: Annotated[list[str] | None, Option("--tag", metavar="TAG", help="Repeatable.")] = None,
    language: Annotated[
        str | None, Option("--lang", help="Make a script: python, sh, javascript, lua…")
    ] = None,
    origin: Annotated[
        str | None, Option("--from", metavar="FILE", help="Import a Markdown file or a script.")
    ] = None,
    scripts: Annotated[bool, Option("--scripts", help="Also make scripts/.")] = False,
    references: Annotated[bool, Option("--references", help="Also make references/.")] = False,
    assets: Annotated[bool, Option("--assets", help="Also make assets/.")] = False,
    local: Local = False,
    agents: Agents = None,
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Make a SKILL.md, or a script with a header.

    Example: sks new ops/rotate-logs -d "Rotate and compress old logs" --tag ops
    """
    from sks.operations.author import create

    library = out.library()
    wanted = {"scripts": scripts, "references": references, "assets": assets}
    folders = [folder for folder, is_wanted in wanted.items() if is_wanted]
    draft = create.Draft(name, description, tags or [], language, origin, folders=folders)
    made = create.create(library, shelf_for(library, local), draft, agents or [], dry_run)
    lines = [f"Created {made.path}", *(f"Linked {link}" for link in made.links)]
    report(vars(made), lines, as_json, dry_run)


def edit(name: SkillName, dry_run: DryRun = False, yes: Yes = False, as_json: Json = False) -> None:
    """Open a skill in $VISUAL or $EDITOR, then check its header."""
    from sks.base import editor
    from sks.skills.scan import read

    library = out.library()
    skill = library.only(name)
    problems = []
    if not dry_run:
        editor.open_in_editor(skill.path)
        problems = read.read(skill.path, library.config().max_file_size).problems
    for problem in problems:
        out.notice(str(problem))
    result = {"name": skill.name, "path": skill.path, "problems": [it.record() for it in problems]}
    report(result, [f"Edited {skill.path}"], as_json, dry_run)


def tag(
    name: SkillName,
    add: Annotated[list[str] | None, Option(metavar="TAG", help="Repeatable.")] = None,
    remove: Annotated[list[str] | None, Option(metavar="TAG", help="Repeatable.")] = None,
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Add or remove a skill's tags.

    Example: sks tag git_log --add history --remove vcs
    """
    from sks.operations.author import marks

    library = out.library()
    skill = library.only(name)
    tags, changed = marks.retag(library, skill, add or [], remove or [], dry_run)
    result = {"name": skill.name, "path": skill.path, "tags": tags, "changed": changed}
    report(result, [f"{skill.name}: {', '.join(tags) or 'no tags'}"], as_json, dry_run)


def enable(
    name: SkillName, dry_run: DryRun = False, yes: Yes = False, as_json: Json = False
) -> None:
    """Let agents find a disabled skill again."""
    _switch(name, False, dry_run, as_json)


def disable(
    name: SkillName, dry_run: DryRun = False, yes: Yes = False, as_json: Json = False
) -> None:
    """Hide a skill from agents, with disable-model-invocation."""
    _switch(name, True, dry_run, as_json)


def _switch(name: str, disabled: bool, dry_run: bool, as_json: bool) -> None:
    from sks.operations.author import marks

    library = out.library()
    skill = library.only(name)
    changed = marks.set_disabled(library, skill, disabled, dry_run)
    result = {"name": skill.name, "path": skill.path, "disabled": disabled, "changed": changed}
    state = "disabled" if disabled else "enabled"
    line = f"{skill.name} is {'now' if changed else 'already'} {state}."
    report(result, [line], as_json, dry_run)


def link(
    folder: Annotated[str, Argument(help="A skill's folder, or a folder of skills.")],
    local: Local = False,
    agents: Agents = None,
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Link each skill in a folder, so that edits there show at once.

    Example: sks link ~/src/my-skills
    """
    from sks.operations.author import link as linking

    library = out.library()
    linked = linking.link(library, shelf_for(library, local), folder, agents or [], dry_run)
    lines = [
        f"{'Linked' if it.new else 'Already linked:'} {it.link} -> {it.target}" for it in linked
    ]
    report({"skills": [it._asdict() for it in linked]}, lines, as_json, dry_run)


def adopt(
    names: Annotated[
        list[str] | None, Argument(metavar="[SKILL]...", help="Names or paths.")
    ] = None,
    agent: Annotated[str | None, Option(metavar="NAME", help="All of this agent's skills.")] = None,
    undo: Annotated[bool, Option("--undo", help="Put adopted skills back.")] = False,
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: Json = False,
) -> int:
    """Move skills out of an agent's user folder, to where they cost no context.

    Example: sks adopt --agent claude-code
    """
    from sks.operations.connect import adopt as adoption

    if not (names or agent or undo):
        raise UsageError("Name some skills, or an agent with --agent.")
    command = ["adopt", *(names or [])]
    command += ["--agent", agent] if agent else []
    command += ["--undo"] if undo else []
    if _resumed(command, as_json, dry_run):
        return 0
    plan = (
        adoption.plan_undo(names or [], agent)
        if undo
        else adoption.plan(out.library(), names or [], agent)
    )
    moves = [(it.target, it.origin) if undo else (it.origin, it.target) for it in plan.moves]
    for source, target in moves:
        out.notice(f"  {source} -> {target}")
    for path, reason in plan.skipped.items():
        out.notice(f"  {path} stays: {reason}")
    tokens = sum(move.tokens for move in plan.moves)
    effect = f"{'costs' if undo else 'saves'} about {count(tokens, 'token')} in every conversation"
    if moves and not dry_run:
        consent(f"Move {count(len(moves), 'skill')}? That {effect}.", yes)
        (adoption.undo if undo else adoption.adopt)(plan.moves, command)
    result: dict[str, Any] = {
        "moved": [
            {"name": it.name, "from": a, "to": b}
            for it, (a, b) in zip(plan.moves, moves, strict=True)
        ],
        "skipped": plan.skipped,
        "tokens_saved": -tokens if undo else tokens,
    }
    lines = [f"Moved {count(len(moves), 'skill')}, which {effect}."]
    if moves and not undo:
        lines.append(
            "`sks connect AGENT` lets the agent search them; `sks adopt --undo` puts them back."
        )
    report(result, lines, as_json, dry_run)
    return int(bool(plan.skipped))


def remove(
    name: SkillName, dry_run: DryRun = False, yes: Yes = False, as_json: Json = False
) -> None:
    """Move a skill to the trash. Of a link, only the link."""
    from sks.operations.author import remove as removal

    command = ["rm", name]
    if _resumed(command, as_json, dry_run):
        return
    library = out.library()
    plan = removal.plan_for(library, name)
    if not dry_run:
        consent(f"Move {plan.describe()} to the trash?", yes)
        removal.remove(library, plan, command)
    result = {"name": plan.name, "path": plan.path, "kind": plan.kind, "links": plan.links}
    lines = [
        f"Trashed {plan.describe()}.",
        f"`sks restore {shlex.quote(plan.name)}` brings it back.",
    ]
    report(result, lines, as_json, dry_run)


def restore(
    name: Annotated[
        str | None,
        Argument(
            metavar="[SKILL]", help="A name, a former path or an id. Without one, list the trash."
        ),
    ] = None,
    force: Annotated[bool, Option("--force", help="Trash what has taken its place.")] = False,
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Bring a skill back from the trash."""
    from sks.operations.author import restore as restoring
    from sks.storage import trash

    if name:
        command = ["restore", name]
        if _resumed(command, as_json, dry_run):
            return
        entry = restoring.restore(name, out.notice, force, dry_run, command)
        report(
            {"name": entry.name, "paths": entry.paths},
            [f"Restored {entry.paths[0]}"],
            as_json,
            dry_run,
        )
        return
    rows = [
        {
            "name": it.name,
            "removed": it.removed,
            "path": it.paths[0],
            "id": os.path.basename(folder),
        }
        for folder, it in trash.contents(out.notice).items()
    ]
    if as_json:
        out.emit(rows, compact=True)
    else:
        from sks.cli import tables

        tables.show(["Name", "Removed", "Was at", "Id"], (row.values() for row in rows))


def _resumed(command: list[str], as_json: bool, dry_run: bool) -> bool:
    """Finish what was interrupted. If that was this command, report it, since no more is to do."""
    from sks.storage import writing

    if not writing.resume(command, dry_run):
        return False
    line = f"Finished the interrupted `sks {shlex.join(command)}`."
    report({"resumed": command}, [line], as_json, dry_run)
    return True
