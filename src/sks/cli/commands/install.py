"""Commands that bring in skills from elsewhere."""

import os
from collections import Counter
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from sks.base.display import one_line
from sks.base.errors import SksError, UsageError
from sks.base.prose import count
from sks.cli import out
from sks.cli.options import Agents, DryRun, Json, Local, Yes, consent, report, shelf_for
from sks.skills.problem import Problem

if TYPE_CHECKING:
    from sks.operations.install.installer import Installer, Outcome

Force = Annotated[bool, Option("--force", help="Replace local edits, keeping them in the trash.")]
_SIGNS = {"added": "+", "changed": "~", "removed": "-"}


def find(
    keywords: Annotated[list[str], Argument(help="One to four keywords, each searched by itself.")],
    limit: Annotated[int, Option("--limit", "-l", min=1, max=200, help="How many to print.")] = 3,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Search the skills.sh registry, and print the most installed.

    Example: sks find react testing
    """
    import asyncio

    from sks.operations.install import registry

    found = asyncio.run(registry.search(keywords, limit))
    for failure in found.failures:
        out.notice(failure)
    records = [listing.record() for listing in found.listings]
    if as_json:
        out.emit(records, compact=True)
        return
    for it in records:
        out.say(f"{one_line(it['name'])}  ({it['installs']:,} installs)")
        out.say(
            f"  sks add {it['add']}"
            if it["add"]
            else f"  at {it['source']}, which is not a repository"
        )
    if not records:
        out.notice("The registry has no results for that.")


def add(
    source: Annotated[
        str | None,
        Argument(help="owner/repo, with /path, @skill or #ref if you like; a git URL; a folder."),
    ] = None,
    names: Annotated[
        list[str] | None, Option("--skill", metavar="NAME", help="Only this skill. Repeatable.")
    ] = None,
    only_list: Annotated[bool, Option("--list", help="Print what the source offers.")] = False,
    origin: Annotated[
        str | None,
        Option("--from", metavar="FILE", help="Import a YAML or JSON list of repositories."),
    ] = None,
    repositories: Annotated[
        list[str] | None, Option("--only", metavar="NAME", help="Only this repository of the list.")
    ] = None,
    local: Local = False,
    agents: Agents = None,
    force: Force = False,
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: Json = False,
) -> int:
    """Install skills from a git repository or a folder.

    Example: sks add anthropics/skills --skill pdf
    """
    from sks.operations.install.installer import Outcome, recording_failure
    from sks.operations.install.repository_list import load
    from sks.operations.install.sources import parse
    from sks.skills.agents import named

    if bool(source) == bool(origin) or (only_list and origin) or (repositories and not origin):
        raise UsageError("Give a SOURCE, perhaps with --list; or --from FILE, perhaps with --only.")
    agents = [named(agent).name for agent in agents or []]
    installer = _installer(local, yes, dry_run, force)
    if source and only_list:
        offers = installer.offered(parse(source))
        if as_json:
            out.emit(
                [{"name": it.name, "description": it.description} for it in offers], compact=True
            )
        else:
            from sks.cli import tables

            tables.show(["Name", "Description"], ((it.name, it.description[:200]) for it in offers))
        return 0
    if source:
        return _summary(installer.add(parse(source), names or [], agents), as_json, dry_run)

    outcomes = []
    listed = load(origin or "", repositories or [])
    for number, repository in enumerate(listed, 1):
        out.notice(f"[{number}/{len(listed)}] {repository.name}")
        with recording_failure(failure := Outcome(repository.name)):
            parsed = parse(repository.url, os.path.dirname(os.path.abspath(origin or "")))
            outcomes += installer.add(parsed, names or [], agents)
        if failure.error:
            outcomes.append(failure)
    return _summary(outcomes, as_json, dry_run)


def install(
    user: Annotated[
        bool, Option("--global", help="Use your own lock file, not the project's.")
    ] = False,
    force: Force = False,
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: Json = False,
) -> int:
    """Install exactly what the project's skillscripts.lock records."""
    installer = _installer(not user, yes, dry_run, force)
    if not os.path.exists(path := installer.shelf.lock_path):
        raise SksError(
            f"There is no {path}. `sks add --local SOURCE` starts one.", "file_not_found"
        )
    return _summary(installer.reproduce(), as_json, dry_run)


def update(
    names: Annotated[
        list[str] | None, Argument(metavar="[SKILL]...", help="Without any, all.")
    ] = None,
    check: Annotated[bool, Option("--check", help="Only show what would change.")] = False,
    local: Annotated[bool, Option("--local", help="Only the project's skills.")] = False,
    user: Annotated[bool, Option("--global", help="Only your own skills.")] = False,
    force: Force = False,
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: Json = False,
) -> int:
    """Update installed skills from their sources.

    Example: sks update --check
    """
    from sks.operations.install.installer import update_all

    scopes = [True, False] if local == user else [local]
    installers = [_installer(scope, yes, dry_run or check, force) for scope in scopes]
    return _summary(update_all(installers, names or []), as_json, dry_run or check)


def _installer(local: bool, yes: bool, dry_run: bool, force: bool) -> "Installer":
    from sks.operations.install.installer import Installer

    def approve(name: str, risks: list[Problem]) -> None:
        for risk in risks:
            out.notice(str(risk))
        if not dry_run:
            consent(f"Install {name} despite {count(len(risks), 'risk finding')}?", yes)

    library = out.library()
    return Installer(library, shelf_for(library, local), approve, dry_run, force)


def _summary(outcomes: list["Outcome"], as_json: bool, dry_run: bool) -> int:
    lines = []
    for it in outcomes:
        if it.error:
            out.notice(f"sks: {it.name}: {it.error}")
        lines.append(f"{it.status.capitalize()} {it.name} {(it.commit or '')[:10]}".rstrip())
        lines += [f"  {_SIGNS[how]} {path}" for path, how in it.changes.items()]
    done = Counter(it.status for it in outcomes if not it.error)
    failed = Counter(it.category for it in outcomes if it.error)
    totals = [f"{number} {status}" for status, number in sorted(done.items())]
    totals += [count(number, f"{kind} error") for kind, number in sorted(failed.items())]
    lines.append(f"{', '.join(totals)}." if totals else "Nothing to do.")
    report(
        {"skills": [vars(it) for it in outcomes], "errors": dict(failed)}, lines, as_json, dry_run
    )
    return int(bool(failed))
