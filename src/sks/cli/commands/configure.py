"""Commands for the config files, and for trusting a project."""

import os
from typing import TYPE_CHECKING, Annotated

from typer import Option

from sks.base import places
from sks.cli import out
from sks.cli.options import Json, Writing, refuse_unused
from sks.library import Library

if TYPE_CHECKING:
    from sks.configure import Layer


def init(
    writing: Writing,
    local: Annotated[bool, Option("--local", help="Write it in the working directory.")] = False,
    force: Annotated[bool, Option("--force", "-f", help="Replace an existing file.")] = False,
) -> None:
    """Write a config file to start from."""
    from sks import configure

    created = writing.carry_out(configure.init, os.curdir if local else None, force=force)
    if created.trashed and not writing.dry_run:
        out.notice(f"The old file is in the trash: `sks restore --force {places.CONFIG_NAME}`.")
    writing.report(created, [f"Created {created.path}"])


def config(as_json: Json = False) -> None:
    """Print the default, global, local and effective settings."""
    from sks import configure

    settings = configure.settings(out.library())
    if as_json:
        out.emit(settings, compact=True)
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


def trust(
    writing: Writing,
    revoke: Annotated[bool, Option("--revoke", help="Take back this project's trust.")] = False,
    only_list: Annotated[bool, Option("--list", help="Print what each project may use.")] = False,
) -> None:
    """Let this project use the scan paths, links and sources that lead out of it.

    Example: sks trust
    """
    from sks.configure import give_trust, revoke_trust

    library = Library(paths=out.only_paths or None)
    if only_list:
        refuse_unused("with --list", {"--revoke": revoke, "--path": out.only_paths})
        _print_trusted(writing.as_json)
    elif revoke:
        taken = writing.carry_out(revoke_trust, library)
        lines = [f"Revoked {path}" for path in taken.revoked]
        writing.report(taken, lines or ["Nothing was trusted here."])
    else:
        given = writing.carry_out(give_trust, library)
        lines = [f"Trusted {path}" for path in given.trusted]
        writing.report(given, lines or ["Nothing here needs your trust."])


def _print_trusted(as_json: bool) -> None:
    from sks.configure import trusted_projects

    projects = trusted_projects()
    if as_json:
        out.emit(projects, compact=True)
        return
    for trusted in projects:
        out.say(trusted.project)
        for path in trusted.paths:
            out.say(f"  {path}")
    if not projects:
        out.notice("No project is trusted.")
