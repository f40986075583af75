"""Commands for the config files, and for trusting a project."""

import os
from typing import TYPE_CHECKING, Annotated

from typer import Option

from sks.base import app_paths
from sks.cli import streams
from sks.cli.options import Json, WriteFlags, reject_options
from sks.library import Library

if TYPE_CHECKING:
    from sks.configure.show import Layer


def create_config_file(
    flags: WriteFlags,
    local: Annotated[
        bool, Option("--local", help="Create a project's config in the working directory.")
    ] = False,
    force: Annotated[bool, Option("--force", "-f", help="Replace an existing file.")] = False,
) -> None:
    """Create a config file."""
    from sks.configure.init import init_config

    created = flags.execute(init_config, os.curdir if local else None, force=force)
    if created.trashed and not flags.dry_run:
        streams.notice(
            "The old file is in the trash. To get it back, run `sks restore --force "
            f"{app_paths.CONFIG_NAME}`."
        )
    flags.report(created, [f"Created {created.path}"])


def print_config(as_json: Json = False) -> None:
    """Print the default, global, local and effective settings."""
    from sks.configure import show

    settings = show.report_settings(streams.open_library())
    if as_json:
        streams.print_json(settings, compact=True)
        return
    for layer in settings.layers:
        _print_config_layer(layer)


def _print_config_layer(layer: "Layer") -> None:
    import yaml

    remark = " (CURRENT DIRECTORY)" if layer.name == "local" else ""
    streams.print_line(f"=== {layer.name.upper()} CONFIG{remark} ===")
    if layer.file:
        absence = " does not exist" if layer.values is None else ""
        streams.print_line(f"# {layer.file}{absence}")
    text = yaml.safe_dump(layer.values, sort_keys=False, allow_unicode=True)
    streams.print_text(text if layer.values else "")


def trust_project(
    flags: WriteFlags,
    revoke: Annotated[bool, Option("--revoke", help="Revoke this project's trust.")] = False,
    only_list: Annotated[
        bool, Option("--list", help="List the trusted paths of every project.")
    ] = False,
) -> None:
    """Allow this project's scan paths, symlinks and sources that point outside it.

    Example: sks trust
    """
    from sks.configure.trust import grant_trust, revoke_trust

    library = Library(paths=streams.explicit_paths or None)
    if only_list:
        reject_options("with --list", {"--revoke": revoke, "--path": streams.explicit_paths})
        _print_trusted_paths(flags.as_json)
    elif revoke:
        revoked = flags.execute(revoke_trust, library)
        lines = [f"Revoked {path}" for path in revoked.revoked]
        flags.report(revoked, lines or ["Nothing was trusted here."])
    else:
        granted = flags.execute(grant_trust, library)
        lines = [f"Trusted {path}" for path in granted.trusted]
        flags.report(granted, lines or ["Nothing here needs your trust."])


def _print_trusted_paths(as_json: bool) -> None:
    from sks.configure.trust import list_trusted_projects

    projects = list_trusted_projects()
    if as_json:
        streams.print_json(projects, compact=True)
        return
    for trusted in projects:
        streams.print_line(trusted.project)
        for path in trusted.paths:
            streams.print_line(f"  {path}")
    if not projects:
        streams.notice("No project is trusted.")
