"""Assembles the commands. Each imports what it needs when it runs, so that `--help` stays quick."""

import inspect
import os
import sys
from collections.abc import Callable
from functools import wraps
from itertools import takewhile
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup
from typer.main import get_command

from sks import __version__
from sks.base.errors import UsageError
from sks.cli import completion, lean, out
from sks.cli.commands import (
    adopt,
    annotate,
    check,
    find_and_read,
    importing,
    install,
    locked,
    look_after,
    run,
    serve_agents,
    servers,
    setup,
    triggers,
    trust,
    ui,
    write_and_organise,
)
from sks.cli.options import Paths

Command = Callable[..., int | None]

COMMANDS: dict[str, dict[str, Command]] = {
    "Find and read": {
        "search": find_and_read.search,
        "suggest": find_and_read.suggest,
        "pick": find_and_read.pick,
        "ui": ui.ui,
        "show": find_and_read.show,
        "list": find_and_read.list_skills,
        "tree": find_and_read.tree,
        "tags": find_and_read.tags,
    },
    "Look after the library": {
        "check": check.check,
        "eval": check.evaluate,
        "status": look_after.status,
        "sync": look_after.sync,
        "init": look_after.init,
        "config": look_after.config,
        "trust": trust.trust,
    },
    "Serve agents": {
        "setup": setup.setup,
        "mcp": serve_agents.mcp,
        "connect": serve_agents.connect,
        "hook": find_and_read.hook,
        "adopt": adopt.adopt,
        "export": serve_agents.export,
    },
    "Write and organise": {
        "new": write_and_organise.new,
        "annotate": annotate.annotate,
        "edit": write_and_organise.edit,
        "tag": write_and_organise.tag,
        "enable": write_and_organise.enable,
        "disable": write_and_organise.disable,
        "link": write_and_organise.link,
        "rm": write_and_organise.remove,
        "restore": write_and_organise.restore,
    },
    "Install": {
        "find": install.find,
        "add": install.add,
        "install": locked.install,
        "update": locked.update,
        "import": importing.import_skills,
    },
    "Run": {"run": run.run, "ask": run.ask},
}
_SCAN_NOTHING = (
    "init",
    "setup",
    "connect",
    "hook",
    "find",
    "add",
    "install",
    "update",
    "import",
    "restore",
    "new",
    "annotate",
    "link",
)
_EXAMPLES = """Examples:

sks search resize an image

sks show image_resize --section summary

sks check skills/deploy

sks setup
"""


class _Group(TyperGroup):
    def get_params(self, ctx: Any) -> Any:
        return _without_flag_types(super().get_params(ctx))


def _without_flag_types(parameters: Any) -> Any:
    """Keep the help from showing `<bool>` beside options that take no value."""
    for parameter in parameters:
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
    return parameters


app = typer.Typer(
    name="sks",
    cls=_Group,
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


class _Command(TyperCommand):
    """A command that takes text such as "- fix a bug" for what it is, as the lean parser does."""

    def get_params(self, ctx: Any) -> Any:
        return _without_flag_types(super().get_params(ctx))

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        # Typer would read it as short options, so it is marked with what no argument can hold.
        marked = [f"\0{argument}" if lean.is_prose(argument) else argument for argument in args]
        rest = super().parse_args(ctx, marked)
        ctx.params = {name: _unmarked(value) for name, value in ctx.params.items()}
        return rest

    def shell_complete(self, ctx: Any, incomplete: str) -> Any:
        if self.name == "run" and ctx.params.get("name"):
            return completion.skill_options(ctx, incomplete)
        return super().shell_complete(ctx, incomplete)


def _unmarked(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_unmarked(item) for item in value]
    return value.removeprefix("\0") if isinstance(value, str) else value


def _wired(command: Command, scans: bool) -> Command:
    """Return the command as Typer calls it: with `--path` if it scans, and with an exit code."""

    @wraps(command)
    def wrapper(**arguments: Any) -> None:
        try:
            code = out.run(command, arguments)
            sys.stdout.flush()
        except BrokenPipeError:
            os._exit(0)
        raise typer.Exit(code)

    if scans:
        signature = inspect.signature(command)
        keyword = inspect.Parameter.KEYWORD_ONLY
        only = inspect.Parameter("only", keyword, default=None, annotation=Paths)
        parameters = [*signature.parameters.values(), only]
        wrapper.__dict__["__signature__"] = signature.replace(parameters=parameters)
        wrapper.__annotations__ = command.__annotations__ | {"only": Paths}
    return wrapper


def _register_commands() -> None:
    for panel, commands in COMMANDS.items():
        for name, command in commands.items():
            # What follows the skill on `sks run` is the skill's, even `--help`.
            settings = {"allow_interspersed_args": name != "run"}
            register = app.command(
                name, cls=_Command, rich_help_panel=panel, context_settings=settings
            )
            register(_wired(command, scans=name not in _SCAN_NOTHING))
    _register_group("servers", servers.app, "Run", scans=False)
    _register_group("triggers", triggers.app, "Look after the library", scans=True)


def _register_group(name: str, group: typer.Typer, panel: str, scans: bool) -> None:
    for subcommand in group.registered_commands:
        if subcommand.callback:
            subcommand.cls = _Command
            subcommand.callback = _wired(subcommand.callback, scans)
    app.add_typer(group, name=name, cls=_Group, rich_help_panel=panel)


_register_commands()


def root_command() -> Any:
    """Return the whole command line as Typer parses it."""
    return get_command(app)


def main() -> int:
    try:
        code = root_command().main(
            prog_name="sks", standalone_mode=False, windows_expand_args=False
        )
    except typer.Abort:
        return 1
    except typer.TyperException as error:
        _report_bad_command_line(error)
        return error.exit_code
    return int(code or 0)


def _report_bad_command_line(error: Any) -> None:
    from typer.rich_utils import rich_format_error

    rich_format_error(error)
    options = takewhile(lambda argument: argument != "--", sys.argv[1:])
    if not {"--json", "-j"}.isdisjoint(options):
        out.emit(UsageError(error.format_message()).record(), compact=True)
