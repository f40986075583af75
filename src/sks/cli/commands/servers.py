"""`sks servers`: manages the user's other MCP servers."""

import re
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from sks.base.errors import UsageError
from sks.base.iterables import run_with_progress
from sks.base.message import Message
from sks.cli import streams
from sks.cli.options import Json, WriteFlags

if TYPE_CHECKING:
    from sks.servers.manage import ServerFields, ServerSummary
    from sks.servers.probe import ServerTestResult


app = typer.Typer(
    help="Manage other MCP servers, which sks loads for a model on demand.", no_args_is_help=True
)

Name = Annotated[str, Argument(help="The server's name.")]
Command = Annotated[
    list[str] | None, Argument(metavar="[-- COMMAND...]", help="The command that starts it.")
]
Url = Annotated[str | None, Option(help="Its URL, for streamable HTTP or SSE.")]
Description = Annotated[
    str | None, Option("--description", "-d", help="Tells a model when to load it.")
]
Env = Annotated[
    list[str] | None,
    Option("--env", "-e", metavar="KEY=VALUE", help="An environment variable. Repeatable."),
]
Headers = Annotated[
    list[str] | None,
    Option("--header", "-H", metavar="'KEY: VALUE'", help="An HTTP header. Repeatable."),
]
Folder = Annotated[str | None, Option("--cwd", metavar="DIR", help="Its working folder.")]


@app.command()
def add(
    flags: WriteFlags,
    name: Annotated[str | None, Argument(help="The server's name.")] = None,
    command: Command = None,
    url: Url = None,
    description: Description = None,
    env: Env = None,
    headers: Headers = None,
    cwd: Folder = None,
    from_file: Annotated[
        str | None,
        Option("--from", metavar="FILE", help="Import another tool's settings; - is stdin."),
    ] = None,
) -> int:
    """Add a server.

    Example: sks servers add files -d "Reads my notes" -- npx notes-server
    """
    from sks.servers import manage

    fields = _parse_server_options(command, url, description, env, headers, cwd)
    if from_file and fields != manage.ServerFields():
        raise UsageError(
            Message("With --from, only a server's name can be given, and no other options.")
        )
    if from_file:
        added = flags.execute(manage.import_servers, streams.read_input(from_file), from_file, name)
    else:
        added = flags.execute(manage.add_server, name or "", fields)
    flags.report(added, [f"Added {server}." for server in added.names])
    if not flags.as_json:
        for reason in added.refused.values():
            streams.notice(f"Not added: {reason}")
    return 1 if added.refused else 0


@app.command("list")
def list_servers(as_json: Json = False) -> None:
    """List the servers, each with its program or host and the names of its variables."""
    from sks.servers import manage

    servers = manage.list_servers()
    if as_json:
        streams.print_json(servers, compact=True)
        return
    from sks.cli import tables

    tables.print_table(
        ["Name", "State", "Runs", "Variables", "Description"], map(_format_server_row, servers)
    )


@app.command()
def edit(
    flags: WriteFlags,
    name: Annotated[str | None, Argument(help="The server's name.")] = None,
    command: Command = None,
    url: Url = None,
    description: Description = None,
    env: Env = None,
    headers: Headers = None,
    cwd: Folder = None,
) -> None:
    """Change a server or, with no options, open the file. An empty value removes a key."""
    from sks.servers import manage

    fields = _parse_server_options(command, url, description, env, headers, cwd)
    if fields == manage.ServerFields():
        edited = manage.edit_in_editor(flags.consent(), name)
    elif name:
        edited = flags.execute(manage.edit_server, name, fields)
    else:
        raise UsageError(Message("Name the server that these options are for."))
    flags.report(edited, [f"Edited {edited.name or edited.path}"])


@app.command()
def enable(flags: WriteFlags, name: Name) -> None:
    """Let models load a server again."""
    _set_enabled(flags, name, enabled=True)


@app.command()
def disable(flags: WriteFlags, name: Name) -> None:
    """Keep a server in the list, but stop models from loading it."""
    _set_enabled(flags, name, enabled=False)


@app.command("rm")
def remove(flags: WriteFlags, name: Name) -> None:
    """Remove a server. It goes to the trash."""
    from sks.servers import manage

    removed = flags.execute(manage.remove_server, name)
    flags.report(removed, [f"Removed {name}."])


@app.command()
def test(
    names: Annotated[
        list[str] | None, Argument(help="The servers to test. The default is all enabled ones.")
    ] = None,
    as_json: Json = False,
) -> int:
    """Connect to servers, and list their tools."""
    import asyncio

    from sks.servers.probe import probe_servers

    probe = probe_servers(names or [])
    results = run_with_progress(streams.show_progress, "Connecting", lambda: asyncio.run(probe))
    if as_json:
        streams.print_json(results, compact=True)
    else:
        for result in results:
            streams.print_line(_describe_test_result(result))
    return 0 if all(result.ok for result in results) else 1


def _set_enabled(flags: WriteFlags, name: str, enabled: bool) -> None:
    from sks.servers import manage

    result = flags.execute(manage.set_enabled, name, enabled)
    state = "enabled" if result.enabled else "disabled"
    flags.report(result, [f"{name} is {state}."])


def _format_server_row(server: "ServerSummary") -> list[str]:
    state = "on" if server.enabled else "off"
    variables = ", ".join(server.env + server.headers)
    target = f"{server.target} in {server.cwd}" if server.cwd else server.target
    return [server.name, state, target, variables, server.description]


def _describe_test_result(result: "ServerTestResult") -> str:
    if not result.ok:
        return f"{result.name}: failed: {result.error}"
    tools = ", ".join(result.tools) or "no tools"
    return f"{result.name}: ok, with {tools}"


def _parse_server_options(
    command: list[str] | None,
    url: str | None,
    description: str | None,
    env: list[str] | None,
    headers: list[str] | None,
    cwd: str | None,
) -> "ServerFields":
    from sks.servers.manage import ServerFields

    return ServerFields(
        command=command or (),
        url=url,
        description=description,
        cwd=cwd,
        env=_parse_pairs(env or []),
        headers=_parse_pairs(headers or []),
    )


def _parse_pairs(words: list[str]) -> dict[str, str]:
    """Parse `KEY=VALUE` and `Key: value` arguments."""
    pairs = {}
    for word in words:
        match = re.fullmatch(r"(?P<key>[\w.-]+)(?:=|:\s*)(?P<value>.*)", word, re.DOTALL)
        if match is None:
            raise UsageError(Message("Write --env KEY=VALUE, and --header 'Key: value'."))
        pairs[match["key"]] = match["value"]
    return pairs
