"""Commands that set a library up and look after it."""

import os
from typing import TYPE_CHECKING, Annotated

from typer import Option

from sks.base import places
from sks.cli import lean_commands, out
from sks.cli.options import Json, Writing

if TYPE_CHECKING:
    from sks.operations.settings.layers import Layer


def sync(
    strict: Annotated[
        bool, Option("--strict", help="List every problem, and fail on any.")
    ] = False,
    rebuild: Annotated[bool, Option("--rebuild", help="Read unchanged files too.")] = False,
    as_json: Json = False,
) -> int:
    """Update the search index now. A search does that by itself when it must.

    Example: sks sync --strict
    """
    return lean_commands.sync(strict=strict, rebuild=rebuild, as_json=as_json)


def init(
    writing: Writing,
    local: Annotated[bool, Option("--local", help="Write it in the working directory.")] = False,
    force: Annotated[bool, Option("--force", "-f", help="Replace an existing file.")] = False,
) -> None:
    """Write a config file to start from."""
    from sks.operations.settings import starting

    created = writing.carry_out(starting.init, os.curdir if local else None, force=force)
    if created.trashed and not writing.dry_run:
        out.notice(f"The old file is in the trash: `sks restore --force {places.CONFIG_NAME}`.")
    writing.report(created, [f"Created {created.path}"])


def config(as_json: Json = False) -> None:
    """Print the default, global, local and effective settings."""
    from sks.operations.settings import layers

    settings = layers.settings(out.library())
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


def status(as_json: Json = False) -> None:
    """Show where sks looks, how each agent is set up, and what its skills cost in context."""
    from sks.cli import status_report
    from sks.operations.browse.status import status as status_of

    found = status_of(out.library())
    if as_json:
        out.emit(found, compact=True)
    else:
        status_report.show(found)
