"""Commands that write and organise the user's own skills."""

import shlex
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from sks.cli import completion, out
from sks.cli.options import (
    Agents,
    DryRun,
    Json,
    Local,
    NoAgents,
    SkillName,
    Yes,
    complete_skill,
    consent,
    report,
)

if TYPE_CHECKING:
    from sks.storage.writing import Resumed

SkillNames = Annotated[
    list[str], Argument(metavar="SKILL...", help="Names or paths.", autocompletion=complete_skill)
]


def new(
    name: Annotated[
        str, Argument(metavar="[CATEGORY/]NAME", help="With --from it may be left out.")
    ] = "",
    description: Annotated[
        str, Option("--description", "-d", help="What it does, and when to use it.")
    ] = "",
    tags: Annotated[
        list[str] | None,
        Option("--tag", metavar="TAG", help="Repeatable.", autocompletion=completion.tags),
    ] = None,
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
    no_agents: NoAgents = False,
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Make a SKILL.md, or a script with a header.

    Example: sks new ops/rotate-logs -d "Rotate and compress old logs" --tag ops
    """
    from sks.operations.author.create import create
    from sks.operations.author.draft import Draft
    from sks.operations.author.marks import split_tags

    wanted = {"scripts": scripts, "references": references, "assets": assets}
    folders = [folder for folder, is_wanted in wanted.items() if is_wanted]
    draft = Draft(name, description, split_tags(tags or []), language, origin, folders=folders)
    created = create(
        out.library(), draft, local=local, agents=agents or [], no_agents=no_agents, dry_run=dry_run
    )
    lines = [f"Created {created.path}", *(f"Linked {link}" for link in created.links)]
    report(created.record(), lines, as_json, dry_run)


def edit(name: SkillName, dry_run: DryRun = False, yes: Yes = False, as_json: Json = False) -> None:
    """Open a skill in $VISUAL or $EDITOR, then check its header."""
    from sks.operations.author.edit import edit as edit_skill

    edited = edit_skill(out.library(), name, dry_run)
    for problem in edited.problems:
        out.notice(str(problem))
    report(edited.record(), [f"Edited {edited.path}"], as_json, dry_run)


def tag(
    name: SkillName,
    add: Annotated[
        list[str] | None, Option(metavar="TAG", help="Repeatable.", autocompletion=completion.tags)
    ] = None,
    remove: Annotated[
        list[str] | None,
        Option(metavar="TAG", help="Repeatable.", autocompletion=completion.own_tags),
    ] = None,
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Add or remove a skill's tags.

    Example: sks tag git_log --add history --remove vcs
    """
    from sks.operations.author import marks

    retagged = marks.retag(out.library(), name, add or [], remove or [], dry_run)
    tags = ", ".join(retagged.tags) or "no tags"
    report(retagged.record(), [f"{retagged.name}: {tags}"], as_json, dry_run)


def enable(
    names: SkillNames, dry_run: DryRun = False, yes: Yes = False, as_json: Json = False
) -> int:
    """Let agents find disabled skills again."""
    return _switch(names, disabled=False, dry_run=dry_run, as_json=as_json)


def disable(
    names: SkillNames, dry_run: DryRun = False, yes: Yes = False, as_json: Json = False
) -> int:
    """Hide skills from agents, with disable-model-invocation and the agents' own switches."""
    return _switch(names, disabled=True, dry_run=dry_run, as_json=as_json)


def _switch(names: list[str], disabled: bool, dry_run: bool, as_json: bool) -> int:
    from sks.operations import disabling

    results = disabling.switch(out.library(), names, disabled, dry_run)
    lines = []
    for result in results:
        for warning in result.warnings:
            out.notice(warning)
        since = "now" if result.changed else "already"
        if result.disabled != disabled:
            since = "still"
        lines.append(f"{result.name} is {since} {'disabled' if result.disabled else 'enabled'}.")
        lines += [f"  Changed {file}" for file in result.settings]
    records = [result.record() for result in results]
    report(records[0] if len(names) == 1 else {"skills": records}, lines, as_json, dry_run)
    return 0 if all(result.disabled == disabled for result in results) else 1


def link(
    folder: Annotated[str, Argument(help="A skill's folder, or a folder of skills.")],
    local: Local = False,
    agents: Agents = None,
    no_agents: NoAgents = False,
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Link each skill in a folder, so that edits there show at once.

    Example: sks link ~/src/my-skills
    """
    from sks.operations.author.link import link as link_folder

    linked = link_folder(
        out.library(),
        folder,
        local=local,
        agents=agents or [],
        no_agents=no_agents,
        dry_run=dry_run,
    )
    lines = []
    for skill in linked.skills:
        label = "Linked" if skill.new else "Already linked:"
        lines.append(f"{label} {skill.link} -> {skill.target}")
    lines += [f"Linked {link}" for link in linked.in_agents]
    report(linked.record(), lines, as_json, dry_run)


def remove(
    name: SkillName, dry_run: DryRun = False, yes: Yes = False, as_json: Json = False
) -> None:
    """Move a skill to the trash. Of a link, only the link."""
    from sks.operations.author.remove import Removal, remove_named

    def confirm(planned: Removal) -> None:
        consent(f"Move {planned.describe()} to the trash?", yes)

    result = remove_named(out.library(), name, confirm, dry_run)
    if not isinstance(result, Removal):
        _report_resumed(result, as_json)
        return
    lines = [
        f"Trashed {result.describe()}.",
        f"`sks restore {shlex.quote(result.name)}` brings it back.",
    ]
    report(result.record(), lines, as_json, dry_run)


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
    from sks.operations.author.restore import Restored
    from sks.operations.author.restore import restore as restore_skill

    if not name:
        _print_trash(as_json)
        return
    result = restore_skill(name, out.notice, force, dry_run)
    if isinstance(result, Restored):
        report(result.record(), [f"Restored {result.path}"], as_json, dry_run)
    else:
        _report_resumed(result, as_json)


def _print_trash(as_json: bool) -> None:
    from sks.operations.author.restore import list_trash

    skills = list_trash(out.notice)
    if as_json:
        out.emit([skill.record() for skill in skills], compact=True)
        return
    from sks.cli import tables

    rows = [(skill.name, skill.removed, skill.path, skill.id) for skill in skills]
    tables.show(["Name", "Removed", "Was at", "Id"], rows)


def _report_resumed(resumed: "Resumed", as_json: bool) -> None:
    line = f"Finished the interrupted `sks {shlex.join(resumed.command)}`."
    report(resumed.record(), [line], as_json, dry_run=False)
