"""`sks trust`: lets a project use what it names outside itself."""

from typing import Annotated

from typer import Option

from sks.base.errors import UsageError
from sks.base.prose import count
from sks.cli import out
from sks.cli.options import DryRun, Json, Yes, consent, report
from sks.library import Library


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
    from sks.operations.settings import trusting as project_consent

    wanted = project_consent.pending(library)
    for path in wanted.paths:
        out.notice(f"  {path} would be scanned, and its skills served to agents")
    for path in wanted.sources:
        out.notice(f"  {path} would have its skills copied into the project")
    paths = wanted.everything()
    if paths and not dry_run:
        consent(f"Let {library.project} use {count(len(paths), 'path')} outside itself?", yes)
        project_consent.give(library.project, wanted)
    lines = [f"Trusted {path}" for path in paths] or ["Nothing here needs your trust."]
    report({"project": library.project, "trusted": paths}, lines, as_json, dry_run)


def _revoke(library: Library, dry_run: bool, as_json: bool) -> None:
    from sks.operations.settings.trusting import revoke

    paths = revoke(library.project, dry_run).everything()
    lines = [f"Revoked {path}" for path in paths] or ["Nothing was trusted here."]
    report({"project": library.project, "revoked": paths}, lines, as_json, dry_run)


def _list(as_json: bool) -> None:
    from sks.skills.trust import projects

    trusted = {project: grant.everything() for project, grant in sorted(projects().items())}
    if as_json:
        rows = [{"project": project, "paths": paths} for project, paths in trusted.items()]
        out.emit(rows, compact=True)
        return
    for project, paths in trusted.items():
        out.say(project)
        for path in paths:
            out.say(f"  {path}")
    if not trusted:
        out.notice("No project is trusted.")
