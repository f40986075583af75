"""Commands that write and organise the user's own skills."""

import os
import shlex
import sys
from collections import Counter
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from sks.base.places import nearby
from sks.base.text import count, log_line
from sks.cli import out
from sks.cli.completion import complete_own_tags, complete_skills, complete_tags
from sks.cli.options import (
    Agents,
    Local,
    NoAgents,
    SkillName,
    Writing,
    ask,
    has_terminal,
    refuse_unused,
)

if TYPE_CHECKING:
    from sks.author.annotate import Annotation

SkillNames = Annotated[
    list[str], Argument(metavar="SKILL...", help="Names or paths.", autocompletion=complete_skills)
]

_ONLY_COUNTED = {
    "has_header": "with a header",
    "not_a_script": "not a script",
    "ignored": "ignored or vendored",
    "bundled": "part of a skill",
}


def new(
    writing: Writing,
    name: Annotated[
        str, Argument(metavar="[CATEGORY/]NAME", help="With --from it may be left out.")
    ] = "",
    description: Annotated[
        str, Option("--description", "-d", help="What it does, and when to use it.")
    ] = "",
    tags: Annotated[
        list[str] | None,
        Option("--tag", metavar="TAG", help="Repeatable.", autocompletion=complete_tags),
    ] = None,
    language: Annotated[
        str | None, Option("--lang", help="Make a script: python, sh, javascript, lua…")
    ] = None,
    from_file: Annotated[
        str | None, Option("--from", metavar="FILE", help="Import a Markdown file or a script.")
    ] = None,
    scripts: Annotated[bool, Option("--scripts", help="Also make scripts/.")] = False,
    references: Annotated[bool, Option("--references", help="Also make references/.")] = False,
    assets: Annotated[bool, Option("--assets", help="Also make assets/.")] = False,
    local: Local = False,
    agents: Agents = None,
    no_agents: NoAgents = False,
) -> None:
    """Make a SKILL.md, or a script with a header.

    Example: sks new ops/rotate-logs -d "Rotate and compress old logs" --tag ops
    """
    from sks.author.create import create
    from sks.author.draft import Draft
    from sks.author.tags import split_tags

    wanted = {"scripts": scripts, "references": references, "assets": assets}
    folders = [folder for folder, is_wanted in wanted.items() if is_wanted]
    tags = split_tags(tags or [], own=[])
    draft = Draft(name, description, tags, language, from_file, folders=folders)
    created = writing.carry_out_once(
        create,
        out.library(),
        draft,
        local=local,
        agents=agents or [],
        no_agents=no_agents,
    )
    lines = [f"Created {created.path}", *(f"Linked {link}" for link in created.links)]
    writing.report(created, lines)


def edit(writing: Writing, name: SkillName) -> None:
    """Open a skill in $VISUAL or $EDITOR, then check its header."""
    from sks.author.edit import edit as edit_skill

    edited = edit_skill(out.library(), name, writing.dry_run)
    for problem in edited.problems:
        out.notice(str(problem))
    writing.report(edited, [f"Edited {edited.path}"])


def tag(
    writing: Writing,
    name: SkillName,
    add: Annotated[
        list[str] | None, Option(metavar="TAG", help="Repeatable.", autocompletion=complete_tags)
    ] = None,
    remove: Annotated[
        list[str] | None,
        Option(metavar="TAG", help="Repeatable.", autocompletion=complete_own_tags),
    ] = None,
) -> None:
    """Add or remove a skill's tags.

    Example: sks tag git_log --add history --remove vcs
    """
    from sks.author.tags import retag

    retagged = writing.carry_out(retag, out.library(), name, add or [], remove or [])
    tags = ", ".join(retagged.tags) or "no tags"
    writing.report(retagged, [f"{retagged.name}: {tags}"])


def enable(writing: Writing, names: SkillNames) -> int:
    """Let agents find disabled skills again."""
    return switch(writing, names, disabled=False, as_list=len(names) > 1)


def disable(writing: Writing, names: SkillNames) -> int:
    """Hide skills from agents, with disable-model-invocation and the agents' own switches."""
    return switch(writing, names, disabled=True, as_list=len(names) > 1)


def switch(writing: Writing, names: list[str], disabled: bool, as_list: bool) -> int:
    """Disable or enable skills, and return the exit code. `as_list` is the shape of the JSON."""
    from sks.author.disabling import set_disabled

    results = writing.carry_out(set_disabled, out.library(), names, disabled)
    lines = []
    for result in results:
        for warning in result.warnings:
            out.notice(warning)
        since = "now" if result.changed else "already"
        if result.disabled != disabled:
            since = "still"
        lines.append(f"{result.name} is {since} {'disabled' if result.disabled else 'enabled'}.")
        lines += [f"  Changed {file}" for file in result.settings]
    writing.report({"skills": results} if as_list else results[0], lines)
    return 0 if all(result.disabled == disabled for result in results) else 1


def link(
    writing: Writing,
    folder: Annotated[str, Argument(help="A skill's folder, or a folder of skills.")],
    local: Local = False,
    agents: Agents = None,
    no_agents: NoAgents = False,
) -> None:
    """Link each skill in a folder, so that edits there show at once.

    Example: sks link ~/src/my-skills
    """
    from sks.author.link import link as link_folder

    linked = writing.carry_out(
        link_folder, out.library(), folder, local=local, agents=agents or [], no_agents=no_agents
    )
    lines = []
    for skill in linked.skills:
        label = "Linked" if skill.new else "Already linked:"
        lines.append(f"{label} {skill.link} -> {skill.target}")
    lines += [f"Linked {link}" for link in linked.in_agents]
    writing.report(linked, lines)


def remove(writing: Writing, name: SkillName) -> None:
    """Move a skill to the trash. For a linked skill, only the link goes."""
    from sks.author.remove import remove_named
    from sks.author.restore import reference_for

    library = out.library()
    result = writing.carry_out_once(remove_named, library, name)
    lines = [f"Trashed {result.describe()}."]
    if not writing.dry_run:
        reference = reference_for(library, result.name, result.path)
        lines.append(f"`sks restore {shlex.quote(reference)}` brings it back.")
    writing.report(result, lines)


def restore(
    writing: Writing,
    name: Annotated[
        str | None,
        Argument(
            metavar="[SKILL]", help="A name, a former path or an id. Without one, list the trash."
        ),
    ] = None,
    force: Annotated[bool, Option("--force", help="Trash what has taken its place.")] = False,
) -> None:
    """Bring a skill back from the trash."""
    from sks.author.restore import restore as restore_skill

    if not name:
        refuse_unused("without a skill to restore", {"--force": force})
        _print_trash(writing.as_json)
        return
    result = writing.carry_out_once(restore_skill, out.library(), name, force)
    writing.report(result, [f"Restored {result.name}: {result.paths[0]}"])


def _print_trash(as_json: bool) -> None:
    from sks.author.restore import list_trash

    skills = list_trash(out.notice)
    if as_json:
        out.emit(skills, compact=True)
        return
    from sks.cli import tables

    rows = [
        (one.name, one.kind, tables.local_time(one.removed), one.path, one.id) for one in skills
    ]
    tables.show(["Name", "Kind", "Removed", "Was at", "Id"], rows)


def annotate(
    writing: Writing,
    paths: Annotated[list[str], Argument(metavar="PATH...", help="Scripts, or folders of them.")],
    description: Annotated[
        str, Option("--description", "-d", help="For one script: what it does.")
    ] = "",
    force: Annotated[
        bool, Option("--force", help="Also change scripts that may read themselves or are signed.")
    ] = False,
    no_scan: Annotated[bool, Option("--no-scan", help="Leave scan_paths as it is.")] = False,
) -> int:
    """Give plain scripts a header where they lie, so that they become skills.

    Example: sks annotate ~/bin
    """
    from sks.author.annotate import Request, annotate_scripts

    request = Request(paths, description, force, scan=not no_scan)
    if has_terminal() and not writing.dry_run:
        request = request._replace(describe=_ask_description, confirm=_confirm_header)
    result = annotate_scripts(out.library(), request, writing.consent())
    if (writing.yes or writing.dry_run) and not writing.as_json:  # or else the question had them
        for change in result.annotated:
            for line in change.diff(nearby(change.path)):
                out.say(line)
    writing.report(result, _annotated_lines(result))
    return 1 if any(skipped.kind == "failed" for skipped in result.skipped) else 0


def _confirm_header(path: str, reason: str) -> bool:
    out.notice(f"{nearby(path)}: {reason}")
    return ask("Add a header anyway?")


def _ask_description(path: str) -> str:
    out.write(sys.stderr, log_line(f"What does {nearby(path)} do? (Enter skips it) "))
    return sys.stdin.readline().strip()


def _annotated_lines(result: "Annotation") -> list[str]:
    lines = [f"Annotated {count(len(result.annotated), 'script')}."]
    if result.annotated:
        changed = os.path.commonpath([os.path.realpath(change.path) for change in result.annotated])
        lines[0] += f" `sks restore {shlex.quote(nearby(changed))}` undoes that."
    kinds = Counter(skipped.kind for skipped in result.skipped)
    counts = [f"{kinds[kind]:,} {label}" for kind, label in _ONLY_COUNTED.items() if kinds[kind]]
    if counts:
        lines.append(f"Passed over: {', '.join(counts)}. --json names them.")
    for skipped in result.skipped:
        if skipped.kind not in _ONLY_COUNTED:
            lines.append(f"Skipped {nearby(skipped.path)}: {skipped.reason}")
    if kinds["no_description"]:
        lines.append("Give a description in a terminal, or with `sks annotate FILE -d TEXT`.")
    lines += [f"Added {path} to your scan_paths." for path in result.scanned]
    lines += [f"{path} is not in scan_paths, so sks won't find it." for path in result.unscanned]
    return lines
