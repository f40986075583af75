"""Commands that set a library up and look after it."""

import os
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from sks.base import places
from sks.base.display import log_line
from sks.base.prose import count
from sks.cli import lean_commands, out
from sks.cli.options import Json
from sks.skills.problem import SEVERITIES, Problem

if TYPE_CHECKING:
    from sks.operations.browse.status import AgentCost, RootStatus
    from sks.operations.check import Report
    from sks.operations.settings.layers import Layer


def sync(
    strict: Annotated[
        bool, Option("--strict", help="List every problem, and fail on any.")
    ] = False,
    rebuild: Annotated[bool, Option("--rebuild", help="Read unchanged files too.")] = False,
    as_json: Json = False,
) -> int:
    """Bring the index up to date now.

    Example: sks sync --strict
    """
    return lean_commands.sync(strict=strict, rebuild=rebuild, as_json=as_json)


def init(
    local: Annotated[bool, Option("--local", help="Write it in the working directory.")] = False,
    force: Annotated[bool, Option("--force", "-f", help="Replace an existing file.")] = False,
    as_json: Json = False,
) -> None:
    """Write a config file to start from."""
    from sks.operations.settings import starting

    created = starting.init(os.curdir if local else None, force=force)
    if created.trashed:
        out.notice(f"The old file is in the trash: `sks restore --force {places.CONFIG_NAME}`.")
    if as_json:
        out.emit(created.record(), compact=True)
    else:
        out.say(f"Created {created.path}")


def config(as_json: Json = False) -> None:
    """Print the default, global, local and effective settings."""
    from sks.operations.settings import layers

    settings = layers.settings(out.library())
    if as_json:
        out.emit(settings.record(), compact=True)
        return
    for layer in settings.layers:
        _print_layer(layer)


def _print_layer(layer: "Layer") -> None:
    import yaml

    remark = " (CURRENT DIRECTORY)" if layer.name == "local" else ""
    out.say(f"=== {layer.name.upper()} CONFIG{remark} ===")
    if layer.file:
        absence = " does not exist" if layer.values is None else ""
        out.say(f"# {layer.file}{absence}")
    text = yaml.safe_dump(layer.values, sort_keys=False, allow_unicode=True)
    out.document(text if layer.values else "")


def check(
    paths: Annotated[
        list[str] | None, Argument(help="Files or folders. Without any, the whole library.")
    ] = None,
    strict: Annotated[bool, Option("--strict", help="Fail on warnings too.")] = False,
    output: Annotated[
        Literal["text", "json", "github"], Option("--format", help="github prints annotations.")
    ] = "text",
    as_json: Annotated[bool, Option("--json", "-j", help="The same as --format json.")] = False,
) -> int:
    """Say why a skill doesn't load, and what else is wrong with it.

    Example: sks check skills/deploy/SKILL.md
    """
    from sks.operations import check as checks

    if as_json:
        output = "json"
    report = checks.check(out.library(), paths, strict=strict)
    _print_findings(report, output, compact=as_json)
    _print_totals(report.problems)
    return 0 if report.passed else 1


def _print_findings(report: "Report", output: str, compact: bool) -> None:
    """Print the problems, which may explain the report's failure, and then raise that failure."""
    if output == "github":
        for problem in report.problems:
            out.document(_annotation(problem))
    elif output == "text":
        for problem in report.problems:
            where = f"{_nearby(problem.path)}:{problem.line}"
            out.say(f"{where}: {problem.severity} [{problem.rule}] {problem.cause}")
            out.say(f"    {problem.remedy}")
    elif report.failure:  # stdout is kept for the failure's own JSON
        for problem in report.problems:
            out.notice(str(problem))
    else:
        out.emit(report.record(), compact=compact)
    if report.failure:
        raise report.failure


def _print_totals(problems: list[Problem]) -> None:
    severities = [problem.severity for problem in problems]
    totals = [count(severities.count(severity), severity) for severity in SEVERITIES]
    out.notice(f"{', '.join(totals)}." if problems else "No problems found.")
    foreign = [problem for problem in problems if problem.foreign]
    if foreign:
        remark = "of them are in agents' user folders, and don't fail the check."
        out.notice(f"{len(foreign):,} {remark}")


def _annotation(problem: Problem) -> str:
    """Return the problem as a workflow command of GitHub Actions."""
    level = "notice" if problem.severity == "note" else problem.severity
    top = os.path.join(places.git_root(os.getcwd()) or os.getcwd(), "")
    path = _percent_encoded(problem.path.removeprefix(top).replace(os.sep, "/"), "%\r\n:,#")
    message = _percent_encoded(log_line(f"{problem.cause} {problem.remedy}"), "%")
    return f"::{level} file={path},line={problem.line},title={problem.rule}::{message}"


def _percent_encoded(text: str, characters: str) -> str:
    return text.translate({ord(character): f"%{ord(character):02X}" for character in characters})


def status(as_json: Json = False) -> None:
    """Show where sks looks, what it found, and what agents' skills cost in context."""
    from sks.operations.browse.status import status as status_of

    found = status_of(out.library())
    if as_json:
        out.emit(found.record(), compact=True)
        return
    index = found.search_index
    megabytes = index.bytes / (1 << 20)
    place = index.path or "memory"
    out.say(f"Project   {found.project}")
    out.say(f"Library   {count(found.skills, 'skill')}, {count(found.problems, 'problem')}")
    out.say(f"Index     {megabytes:.1f} MB, checked {index.age_seconds:,} s ago, in {place}")
    out.say("")
    _print_roots(found.roots)
    if found.agents:
        out.say("")
        _print_costs(found.agents)


def _print_roots(roots: "list[RootStatus]") -> None:
    from sks.cli import tables

    present = [root for root in roots if root.exists]
    rows = [(_nearby(root.path), root.scope, root.owner, root.skills) for root in present]
    tables.show(["Folder", "Scope", "Of", "#Skills"], rows)
    absent = [_nearby(root.path) for root in roots if not root.exists]
    if absent:
        tables.console().print(tables.plain(f"Not there: {', '.join(absent)}", "dim"))


def _print_costs(costs: "list[AgentCost]") -> None:
    from sks.cli import tables

    rows = []
    for cost in costs:
        heaviest = ", ".join(f"{skill.name} ({skill.tokens})" for skill in cost.heaviest)
        rows.append((cost.agent, cost.skills, cost.tokens, heaviest))
    title = "What installed skills cost in every conversation (estimated)"
    tables.show(["Agent", "#Skills", "#Tokens", "Heaviest"], rows, title)
    out.say("")
    out.say("`sks adopt --agent NAME` moves them to where they cost nothing.")


def _nearby(path: str) -> str:
    """Return the path from the working directory, if it is below it."""
    return path.removeprefix(os.path.join(os.getcwd(), ""))
