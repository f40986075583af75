"""The command that turns plain scripts into skills."""

import os
import shlex
import sys
from collections import Counter
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from sks.base.display import log_line
from sks.base.places import nearby
from sks.base.prose import count
from sks.cli import out
from sks.cli.options import Writing, has_terminal

if TYPE_CHECKING:
    from sks.operations.author.annotate import apply

_ONLY_COUNTED = {
    "has_header": "with a header",
    "not_a_script": "not a script",
    "ignored": "ignored or vendored",
    "bundled": "part of a skill",
}


def annotate(
    writing: Writing,
    paths: Annotated[list[str], Argument(metavar="PATH...", help="Scripts, or folders of them.")],
    description: Annotated[
        str, Option("--description", "-d", help="For one script: what it does.")
    ] = "",
    force: Annotated[
        bool, Option("--force", help="Also change scripts that read their own text or are signed.")
    ] = False,
    no_scan: Annotated[bool, Option("--no-scan", help="Leave scan_paths as it is.")] = False,
) -> int:
    """Give plain scripts a header where they lie, so that they become skills.

    Example: sks annotate ~/bin
    """
    from sks.operations.author.annotate import apply

    describe = _ask_description if has_terminal() and not writing.dry_run else None
    request = apply.Request(paths, description, force, describe, scan=not no_scan)
    result = apply.annotate(out.library(), request, writing.consent())
    if (writing.yes or writing.dry_run) and not writing.as_json:  # or else the question had them
        for change in result.changes:
            for line in change.diff(nearby(change.path)):
                out.say(line)
    writing.report(result, _annotated_lines(result))
    return 1 if any(skipped.kind == "failed" for skipped in result.skipped) else 0


def _ask_description(path: str) -> str:
    out.write(sys.stderr, log_line(f"What does {nearby(path)} do? (Enter skips it) "))
    return sys.stdin.readline().strip()


def _annotated_lines(result: "apply.Annotated") -> list[str]:
    lines = [f"Annotated {count(len(result.changes), 'script')}."]
    if result.changes:
        changed = os.path.commonpath([os.path.realpath(change.path) for change in result.changes])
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
