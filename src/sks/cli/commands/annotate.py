"""The command that turns plain scripts into skills."""

import os
import shlex
import sys
from collections import Counter
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from sks.base.display import log_line
from sks.base.prose import count
from sks.cli import out
from sks.cli.findings import nearby
from sks.cli.options import DryRun, Json, Yes, ask, consent, has_terminal, report

if TYPE_CHECKING:
    from sks.operations.author.annotate import apply
    from sks.operations.author.annotate.plan import Change

_ONLY_COUNTED = {
    "has_header": "with a header",
    "not_a_script": "not a script",
    "ignored": "ignored or vendored",
    "bundled": "part of a skill",
}


def annotate(
    paths: Annotated[list[str], Argument(metavar="PATH...", help="Scripts, or folders of them.")],
    description: Annotated[
        str, Option("--description", "-d", help="For one script: what it does.")
    ] = "",
    force: Annotated[
        bool, Option("--force", help="Also change scripts that read their own text or are signed.")
    ] = False,
    no_scan: Annotated[bool, Option("--no-scan", help="Leave scan_paths as it is.")] = False,
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: Json = False,
) -> int:
    """Give plain scripts a header where they lie, so that they become skills.

    Example: sks annotate ~/bin
    """
    from sks.operations.author.annotate import apply

    def confirm(changes: list["Change"]) -> None:
        show = out.notice if as_json else out.say
        if not (as_json and (yes or dry_run)):
            for change in changes:
                for line in change.diff(nearby(change.path)):
                    show(line)
        consent(f"Add a header to {count(len(changes), 'script')}?", yes or dry_run)

    def should_scan(unscanned: list[str]) -> bool:
        question = f"Add {', '.join(map(nearby, unscanned))} to your scan_paths?"
        return not no_scan and (yes or dry_run or ask(question))

    describe = _ask_description if has_terminal() and not dry_run else None
    questions = apply.Questions(confirm, should_scan, describe)
    result = apply.annotate(
        out.library(), paths, questions, description=description, force=force, dry_run=dry_run
    )
    report(result.record(), _summary(result), as_json, dry_run)
    return 1 if any(skipped.kind == "failed" for skipped in result.skipped) else 0


def _ask_description(path: str) -> str:
    out.write(sys.stderr, log_line(f"What does {nearby(path)} do? (Enter skips it) "))
    return sys.stdin.readline().strip()


def _summary(result: "apply.Annotated") -> list[str]:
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
