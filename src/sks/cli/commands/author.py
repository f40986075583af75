"""Commands that write the user's own skills."""

import os
import shlex
import sys
from collections import Counter
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from sks.base.app_paths import relative_to_cwd
from sks.base.text import escape_for_ci_log, pluralize
from sks.cli import streams
from sks.cli.completion import complete_tags
from sks.cli.options import (
    Agents,
    Local,
    NoAgents,
    SkillName,
    WriteFlags,
    has_terminal,
)

if TYPE_CHECKING:
    from sks.author.annotate import AnnotateResult


_SUMMARIZED_SKIPS = {
    "has_header": "with a header",
    "not_a_script": "not a script",
    "ignored": "ignored or vendored",
    "bundled": "part of a skill",
}


def create_new_skill(
    flags: WriteFlags,
    name: Annotated[
        str, Argument(metavar="[CATEGORY/]NAME", help="The skill's name. Optional with --from.")
    ] = "",
    description: Annotated[
        str, Option("--description", "-d", help="What it does, and when to use it.")
    ] = "",
    tags: Annotated[
        list[str] | None,
        Option("--tag", metavar="TAG", help="A tag. Repeatable.", autocompletion=complete_tags),
    ] = None,
    language: Annotated[
        str | None, Option("--lang", help="Create a script: python, sh, javascript, lua…")
    ] = None,
    from_file: Annotated[
        str | None, Option("--from", metavar="FILE", help="Import a Markdown file or a script.")
    ] = None,
    scripts: Annotated[bool, Option("--scripts", help="Also create scripts/.")] = False,
    references: Annotated[bool, Option("--references", help="Also create references/.")] = False,
    assets: Annotated[bool, Option("--assets", help="Also create assets/.")] = False,
    local: Local = False,
    agents: Agents = None,
    no_agents: NoAgents = False,
) -> None:
    """Create a SKILL.md, or a script with a header.

    Example: sks new ops/rotate-logs -d "Rotate and compress old logs" --tag ops
    """
    from sks.author.create import create_skill
    from sks.author.draft import Draft
    from sks.author.tags import parse_tag_lists

    wanted = {"scripts": scripts, "references": references, "assets": assets}
    folders = [folder for folder, is_wanted in wanted.items() if is_wanted]
    tags = parse_tag_lists(tags or [], current=[])
    draft = Draft(name, description, tags, language, from_file, folders=folders)
    created = flags.execute_once(
        create_skill,
        streams.open_library(),
        draft,
        local=local,
        agents=agents or [],
        no_agents=no_agents,
    )
    lines = [f"Created {created.path}", *(f"Linked {link}" for link in created.links)]
    flags.report(created, lines)


def edit(flags: WriteFlags, name: SkillName) -> None:
    """Open a skill in $VISUAL or $EDITOR, then check its header."""
    from sks.author.edit import edit_skill

    edited = edit_skill(streams.open_library(), name, flags.dry_run)
    for problem in edited.problems:
        streams.notice(str(problem))
    flags.report(edited, [f"Edited {edited.path}"])


def annotate(
    flags: WriteFlags,
    paths: Annotated[list[str], Argument(metavar="PATH...", help="Scripts, or folders of them.")],
    description: Annotated[
        str, Option("--description", "-d", help="For one script: what it does.")
    ] = "",
    force: Annotated[
        bool, Option("--force", help="Also change scripts that may read themselves or are signed.")
    ] = False,
    no_scan: Annotated[
        bool, Option("--no-scan", help="Don't offer to add the paths to scan_paths.")
    ] = False,
) -> int:
    """Add a header to existing scripts, in place, so that they become skills.

    Example: sks annotate ~/bin
    """
    from sks.author.annotate import AnnotateRequest, annotate_scripts

    request = AnnotateRequest(paths, description, force, scan=not no_scan)
    if has_terminal() and not flags.dry_run:
        request = request._replace(ask_description=_ask_description)
    result = annotate_scripts(streams.open_library(), request, flags.consent())
    if (flags.yes or flags.dry_run) and not flags.as_json:  # otherwise the question showed the diff
        for change in result.annotated:
            for line in change.diff(relative_to_cwd(change.path)):
                streams.print_line(line)
    flags.report(result, _format_annotate_result(result))
    return 1 if any(skipped.kind == "failed" for skipped in result.skipped) else 0


def _ask_description(path: str) -> str:
    streams.write(
        sys.stderr, escape_for_ci_log(f"What does {relative_to_cwd(path)} do? (Enter skips it) ")
    )
    return sys.stdin.readline().strip()


def _format_annotate_result(result: "AnnotateResult") -> list[str]:
    lines = [f"Annotated {pluralize(len(result.annotated), 'script')}."]
    if result.annotated:
        changed = os.path.commonpath([os.path.realpath(change.path) for change in result.annotated])
        lines[0] += f" To undo, run `sks restore {shlex.quote(relative_to_cwd(changed))}`."
    kinds = Counter(skipped.kind for skipped in result.skipped)
    counts = [
        f"{kinds[kind]:,} {label}" for kind, label in _SUMMARIZED_SKIPS.items() if kinds[kind]
    ]
    if counts:
        lines.append(f"Skipped: {', '.join(counts)}. To list them, pass --json.")
    for skipped in result.skipped:
        if skipped.kind not in _SUMMARIZED_SKIPS:
            lines.append(f"Skipped {relative_to_cwd(skipped.path)}: {skipped.reason}")
    if kinds["no_description"]:
        lines.append("Give a description in a terminal, or with `sks annotate FILE -d TEXT`.")
    lines += [f"Added {path} to your scan_paths." for path in result.scanned]
    lines += [f"{path} is not in scan_paths, so sks won't find it." for path in result.unscanned]
    return lines
