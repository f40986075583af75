"""`sks trust`: lets a project use what it names outside itself."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from sks.base.errors import UsageError
from sks.base.prose import count
from sks.cli import out
from sks.cli.options import DryRun, Json, Yes, consent, report
from sks.library import Library

if TYPE_CHECKING:
    from sks.skills.trust import Grant


def trust(
    revoke: Annotated[bool, Option("--revoke", help="Take back this project's trust.")] = False,
    only_list: Annotated[bool, Option("--list", help="Print what each project may use.")] = False,
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Let this project use the scan paths, links and sources that lead out of it.

    Example: sks trust
    """
    if revoke and only_list:
        raise UsageError("Give --revoke or --list, not both.")
    library = Library(paths=out.only_paths or None)
    if only_list:
        _list(as_json)
    elif revoke:
        _revoke(library, dry_run, as_json)
    else:
        _give(library, dry_run, yes, as_json)


def _give(library: Library, dry_run: bool, yes: bool, as_json: bool) -> None:
    from sks.operations.settings import trusting

    def ask(wanted: "Grant") -> None:
        _explain(wanted)
        paths = count(len(wanted.everything()), "path")
        consent(f"Let {library.project} use {paths} outside itself?", yes)

    given = trusting.give(library, ask, dry_run=dry_run)
    if dry_run:
        _explain(given.grant)
    lines = [f"Trusted {path}" for path in given.grant.everything()]
    report(given.record(), lines or ["Nothing here needs your trust."], as_json, dry_run)


def _explain(wanted: "Grant") -> None:
    for path in wanted.paths:
        out.notice(f"  {path} would be scanned, and its skills served to agents")
    for path in wanted.sources:
        out.notice(f"  {path} would have its skills copied into the project")


def _revoke(library: Library, dry_run: bool, as_json: bool) -> None:
    from sks.operations.settings import trusting

    revoked = trusting.revoke(library, dry_run=dry_run)
    lines = [f"Revoked {path}" for path in revoked.paths]
    report(revoked.record(), lines or ["Nothing was trusted here."], as_json, dry_run)


def _list(as_json: bool) -> None:
    from sks.operations.settings import trusting

    projects = trusting.trusted_projects()
    if as_json:
        out.emit([trusted.record() for trusted in projects], compact=True)
        return
    for trusted in projects:
        out.say(trusted.project)
        for path in trusted.paths:
            out.say(f"  {path}")
    if not projects:
        out.notice("No project is trusted.")
