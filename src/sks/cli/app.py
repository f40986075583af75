"""Assembles the commands. Each imports what it needs when it runs, so that `--help` stays quick."""

import inspect
import os
import sys
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer

from sks import __version__
from sks.cli import out
from sks.cli.commands import (
    find_and_read,
    install,
    look_after,
    run,
    serve_agents,
    servers,
    trust,
    write_and_organise,
)
from sks.cli.options import Paths

Command = Callable[..., int | None]

COMMANDS: dict[str, dict[str, Command]] = {
    "Find and read": {
        "search": find_and_read.search,
        "pick": find_and_read.pick,
        "show": find_and_read.show,
        "list": find_and_read.list_skills,
        "tree": find_and_read.tree,
        "tags": find_and_read.tags,
    },
    "Look after the library": {
        "check": look_after.check,
        "status": look_after.status,
        "sync": look_after.sync,
        "init": look_after.init,
        "config": look_after.config,
        "trust": trust.trust,
    },
    "Serve agents": {
        "mcp": serve_agents.mcp,
        "connect": serve_agents.connect,
        "export": serve_agents.export,
    },
    "Write and organise": {
        "new": write_and_organise.new,
        "edit": write_and_organise.edit,
        "tag": write_and_organise.tag,
        "enable": write_and_organise.enable,
        "disable": write_and_organise.disable,
        "link": write_and_organise.link,
        "adopt": write_and_organise.adopt,
        "rm": write_and_organise.remove,
        "restore": write_and_organise.restore,
    },
    "Install": {
        "find": install.find,
        "add": install.add,
        "install": install.install,
        "update": install.update,
    },
    "Run": {"run": run.run, "ask": run.ask},
}
_SCAN_NOTHING = ("init", "connect", "find", "add", "install", "update", "restore", "new", "link")
_EXAMPLES = """Examples:

sks search resize an image

sks show image_resize --section summary

sks check skills/deploy

sks connect claude-code
"""

app = typer.Typer(
    name="sks",
    epilog=_EXAMPLES,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


@app.callback(invoke_without_command=True)
def top(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", "-V", help="Print the version.")] = False,
    paths: Paths = None,
) -> None:
    """Find the right skill for an AI agent at once. With no command, open the picker."""
    out.only_paths += paths or []
    if version:
        out.say(f"sks {__version__}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        raise typer.Exit(find_and_read.pick())


def _wired(command: Command, scans: bool) -> Command:
    """Add `--path`, and turn the return value into the exit code."""

    @wraps(command)
    def wrapper(only: list[str] | None = None, **arguments: Any) -> None:
        out.only_paths += only or []
        try:
            code = command(**arguments)
            sys.stdout.flush()
        except BrokenPipeError:
            os._exit(0)
        raise typer.Exit(code or 0)

    if scans:
        signature = inspect.signature(command)
        only = inspect.Parameter(
            "only", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Paths
        )
        parameters = [*signature.parameters.values(), only]
        wrapper.__dict__["__signature__"] = signature.replace(parameters=parameters)
        wrapper.__annotations__ = command.__annotations__ | {"only": Paths}
    return wrapper


for _panel, _commands in COMMANDS.items():
    for _name, _command in _commands.items():
        # What follows the skill on `sks run` is the skill's, even `--help`.
        _settings = {"allow_interspersed_args": False} if _name == "run" else {}
        _register = app.command(_name, rich_help_panel=_panel, context_settings=_settings)
        _register(_wired(_command, _name not in _SCAN_NOTHING))
app.add_typer(servers.app, name="servers", rich_help_panel="Run")


def main() -> int:
    try:
        app(prog_name="sks", windows_expand_args=False)
    except SystemExit as end:
        return end.code if isinstance(end.code, int) else 1
    return 0
