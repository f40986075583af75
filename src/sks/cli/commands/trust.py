"""`sks trust`: lets a project use what it names outside itself."""

from typing import Annotated

from typer import Option

from sks.cli import out
from sks.cli.options import Writing, refuse_unused
from sks.library import Library


def trust(
    writing: Writing,
    revoke: Annotated[bool, Option("--revoke", help="Take back this project's trust.")] = False,
    only_list: Annotated[bool, Option("--list", help="Print what each project may use.")] = False,
) -> None:
    """Let this project use the scan paths, links and sources that lead out of it.

    Example: sks trust
    """
    from sks.operations.settings import trusting

    library = Library(paths=out.only_paths or None)
    if only_list:
        refuse_unused("with --list", {"--revoke": revoke, "--path": out.only_paths})
        _print_trusted(writing.as_json)
    elif revoke:
        taken = writing.carry_out(trusting.revoke_trust, library)
        lines = [f"Revoked {path}" for path in taken.revoked]
        writing.report(taken, lines or ["Nothing was trusted here."])
    else:
        given = writing.carry_out(trusting.give_trust, library)
        lines = [f"Trusted {path}" for path in given.trusted]
        writing.report(given, lines or ["Nothing here needs your trust."])


def _print_trusted(as_json: bool) -> None:
    from sks.operations.settings import trusting

    projects = trusting.trusted_projects()
    if as_json:
        out.emit(projects, compact=True)
        return
    for trusted in projects:
        out.say(trusted.project)
        for path in trusted.paths:
            out.say(f"  {path}")
    if not projects:
        out.notice("No project is trusted.")
