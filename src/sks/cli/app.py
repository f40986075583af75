"""Registers the commands. Each imports its dependencies when it runs, so `--help` stays fast."""

import inspect
import os
import shlex
import sys
from collections.abc import Callable
from functools import wraps
from itertools import takewhile
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup
from typer.main import get_command

from sks.base.errors import UsageError
from sks.cli import fast_commands, fast_parser, streams
from sks.cli.commands import (
    author,
    browse,
    check,
    configure,
    install,
    organise,
    run,
    servers,
    setup,
    tidy,
    triggers,
    usage,
)
from sks.cli.options import Paths, WriteFlags, reject_options

Command = Callable[..., int | None]

COMMANDS: dict[str, dict[str, Command]] = {
    "Start here": {
        "setup": setup.set_up_all_agents,
        "search": browse.search,
        "pick": browse.pick,
        "show": browse.show,
        "add": install.add_from_source,
        "new": author.create_new_skill,
        "status": check.print_status,
    },
    "Browse": {
        "list": browse.list_skills,
        "tree": browse.print_category_tree,
        "tags": browse.print_tag_counts,
        "suggest": browse.suggest,
        "usage": usage.report_skill_usage,
        "ui": browse.serve_web_ui,
    },
    "Write and organise": {
        "annotate": author.annotate,
        "edit": author.edit,
        "tag": organise.edit_skill_tags,
        "enable": organise.enable,
        "disable": organise.disable,
        "link": organise.link,
        "rm": organise.remove,
        "restore": organise.restore,
        "tidy": tidy.tidy,
    },
    "Install and update": {
        "find": install.search_registry,
        "update": install.update,
        "install": install.install_from_lock_file,
        "import": install.import_from_npx,
    },
    "Run": {"run": run.run, "ask": run.ask},
    "Check and configure": {
        "check": check.check,
        "eval": check.evaluate,
        "sync": check.sync,
        "init": configure.create_config_file,
        "config": configure.print_config,
        "trust": configure.trust_project,
    },
    "Connect agents by hand": {
        "connect": setup.connect_agent,
        "mcp": setup.mcp,
        "hook": setup.respond_to_hook_event,
        "adopt": setup.list_skills_by_name_only,
        "export": setup.export,
    },
}
"""The commands by name, grouped under the headings of `sks --help`."""

_WITHOUT_PATH_OPTION = """
    init setup connect hook find add install update import restore new annotate link tidy
""".split()
_COMMAND_HINTS = {
    "ls": "`sks list` prints every skill.",
    "remove": "`sks rm SKILL` moves a skill to the trash.",
    "uninstall": "`sks rm SKILL` removes a skill, and `sks setup --undo` takes sks out of agents.",
    "doctor": "`sks status` checks your agents, and `sks check` your skills.",
}
_EXAMPLES = """Examples:

sks setup

sks search resize an image

sks show image_resize --section summary

sks add anthropics/skills --skill pdf
"""


class _Group(TyperGroup):
    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if ctx.parent is None and args[0] in _COMMAND_HINTS and not ctx.resilient_parsing:
            ctx.fail(f"There is no command {args[0]!r}. {_COMMAND_HINTS[args[0]]}")
        return super().resolve_command(ctx, args)

    def get_params(self, ctx: Any) -> Any:
        return _hide_flag_types(super().get_params(ctx))


def _hide_flag_types(parameters: Any) -> Any:
    """Stop the help from showing `<bool>` next to flags."""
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
def main_callback(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", "-V", help="Print the version.")] = False,
    paths: Paths = None,
) -> None:
    """Find the right skill for an AI agent. With no command, open the picker.

    New here? Run `sks setup` to connect your agents, or `sks search WORDS` to try it.
    """
    streams.explicit_paths += paths or []
    if version:
        raise typer.Exit(fast_commands.print_version())
    if context.invoked_subcommand is None:
        raise typer.Exit(browse.pick())


class _Command(TyperCommand):
    """A command that treats "- fix a bug" as text, as the fast parser does."""

    def get_params(self, ctx: Any) -> Any:
        return _hide_flag_types(super().get_params(ctx))

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        # Typer would parse it as short options, so prefix a NUL, which no real argument has.
        marked = [
            f"\0{argument}" if fast_parser.is_prose(argument) else argument for argument in args
        ]
        rest = super().parse_args(ctx, marked)
        ctx.params = {name: _strip_prose_marker(value) for name, value in ctx.params.items()}
        return rest

    def shell_complete(self, ctx: Any, incomplete: str) -> Any:
        if self.name == "run" and ctx.params.get("name"):
            arguments = next(parameter for parameter in self.params if parameter.name == "words")
            return arguments.shell_complete(ctx, incomplete)
        return super().shell_complete(ctx, incomplete)


def _strip_prose_marker(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_strip_prose_marker(item) for item in value]
    return value.removeprefix("\0") if isinstance(value, str) else value


def _wrap_command(command: Command, name: str, takes_path: bool) -> Command:
    """Add the shared options to a command, and turn its return value into the exit code."""
    parameters = dict(inspect.signature(command).parameters)
    writes = parameters.pop("flags", None) is not None
    if writes:
        parameters |= inspect.signature(WriteFlags).parameters
    if takes_path:
        keyword = inspect.Parameter.KEYWORD_ONLY
        parameters["only_paths"] = inspect.Parameter(
            "only_paths", keyword, default=None, annotation=Paths
        )

    def call(**arguments: Any) -> int | None:
        if not takes_path:
            reject_options(f"with `sks {name}`", {"--path": streams.explicit_paths})
        if not writes:
            return command(**arguments)
        return _call_command_that_writes(
            command, WriteFlags(*map(arguments.pop, WriteFlags._fields)), arguments
        )

    @wraps(command)
    def wrapper(**arguments: Any) -> None:
        try:
            code = streams.run_command(call, arguments)
            sys.stdout.flush()
        except BrokenPipeError:
            os._exit(0)
        raise typer.Exit(code)

    wrapper.__dict__["__signature__"] = inspect.Signature(list(parameters.values()))
    wrapper.__annotations__ = {key: parameter.annotation for key, parameter in parameters.items()}
    return wrapper


def _call_command_that_writes(
    command: Command, flags: WriteFlags, arguments: dict[str, Any]
) -> int | None:
    from sks.changes.execute import JobResumed

    try:
        return command(flags=flags, **arguments)
    except JobResumed as resumed:
        flags.report(resumed, [f"Finished the interrupted `sks {shlex.join(resumed.resumed)}`."])
        return 0


def _register_commands() -> None:
    for panel, commands in COMMANDS.items():
        for name, command in commands.items():
            # In `sks run`, everything after the skill's name belongs to the skill, even `--help`.
            settings = {"allow_interspersed_args": name != "run"}
            register = app.command(
                name, cls=_Command, rich_help_panel=panel, context_settings=settings
            )
            register(_wrap_command(command, name, takes_path=name not in _WITHOUT_PATH_OPTION))
    _register_group("servers", servers.app, "Run", takes_path=False)
    _register_group("triggers", triggers.app, "Check and configure", takes_path=True)


def _register_group(name: str, group: typer.Typer, panel: str, takes_path: bool) -> None:
    for subcommand in group.registered_commands:
        if subcommand.callback:
            subcommand.cls = _Command
            subcommand.callback = _wrap_command(subcommand.callback, name, takes_path)
    app.add_typer(group, name=name, cls=_Group, rich_help_panel=panel)


_register_commands()


def build_root_command() -> Any:
    """Return the root command, with all subcommands."""
    return get_command(app)


def main() -> int:
    try:
        code = build_root_command().main(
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
        streams.print_json(UsageError(error.format_message()), compact=True)
