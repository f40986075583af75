"""Assembles the commands. Each imports what it needs when it runs, so that `--help` stays quick."""

import inspect
import os
import sys
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer

from sks import __version__
from sks.cli import agent, author, find, install, out, servers, trust, upkeep, use
from sks.cli.options import Paths

Command = Callable[..., int | None]

COMMANDS: dict[str, dict[str, Command]] = {
    "Find and read": {
        "search": find.search,
        "pick": find.pick,
        "show": find.show,
        "list": find.list_skills,
        "tree": find.tree,
        "tags": find.tags,
    },
    "Look after the library": {
        "check": upkeep.check,
        "status": upkeep.status,
        "sync": upkeep.sync,
        "init": upkeep.init,
        "config": upkeep.config,
        "trust": trust.trust,
    },
    "Serve agents": {"mcp": agent.mcp, "connect": agent.connect, "export": agent.export},
    "Write and organise": {
        "new": author.new,
        "edit": author.edit,
        "tag": author.tag,
        "enable": author.enable,
        "disable": author.disable,
        "link": author.link,
        "adopt": author.adopt,
        "rm": author.remove,
        "restore": author.restore,
    },
    "Install": {
        "find": install.find,
        "add": install.add,
        "install": install.install,
        "update": install.update,
    },
    "Run": {"run": use.run, "ask": use.ask},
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
        raise typer.Exit(find.pick())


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


def run() -> int:
    try:
        app(prog_name="sks", windows_expand_args=False)
    except SystemExit as end:
        return end.code if isinstance(end.code, int) else 1
    return 0
