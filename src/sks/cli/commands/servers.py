"""`sks servers`: the list of the user's other MCP servers."""

import re
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from sks.base.errors import UsageError
from sks.cli import out
from sks.cli.options import Json, Writing

if TYPE_CHECKING:
    from sks.servers.connection import Probed
    from sks.servers.manage import Fields, Listed


app = typer.Typer(help="Keep the MCP servers that are loaded on demand.", no_args_is_help=True)

Name = Annotated[str, Argument(help="The server's name.")]
Command = Annotated[list[str] | None, Argument(metavar="[-- COMMAND...]", help="What starts it.")]
Url = Annotated[str | None, Option(help="Its address, for streamable HTTP or SSE.")]
Description = Annotated[
    str | None, Option("--description", "-d", help="Tells a model when to load it.")
]
Env = Annotated[list[str] | None, Option("--env", "-e", metavar="KEY=VALUE", help="Repeatable.")]
Headers = Annotated[
    list[str] | None, Option("--header", "-H", metavar="'KEY: VALUE'", help="Repeatable.")
]
Folder = Annotated[str | None, Option("--cwd", metavar="DIR", help="Where to start it.")]


@app.command()
def add(
    writing: Writing,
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

    fields = _fields(command, url, description, env, headers, cwd)
    if from_file and fields != manage.Fields():
        raise UsageError(
            "--from takes each server as the file has it. Give it no more than a name."
        )
    if from_file:
        added = writing.carry_out(manage.import_from, out.read_input(from_file), from_file, name)
    else:
        added = writing.carry_out(manage.add, name or "", fields)
    writing.report(added, [f"Added {server}." for server in added.names])
    if not writing.as_json:
        for reason in added.refused.values():
            out.notice(f"Not added: {reason}")
    return 1 if added.refused else 0


@app.command("list")
def list_servers(as_json: Json = False) -> None:
    """List the servers, each with its program or host and the names of its variables."""
    from sks.servers import manage

    servers = manage.listing()
    if as_json:
        out.emit(servers, compact=True)
        return
    from sks.cli import tables

    tables.show(["Name", "State", "Runs", "Variables", "Description"], map(_row, servers))


@app.command()
def edit(
    writing: Writing,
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

    fields = _fields(command, url, description, env, headers, cwd)
    if fields == manage.Fields():
        edited = manage.edit_by_hand(writing.consent(), name)
    elif name:
        edited = writing.carry_out(manage.edit, name, fields)
    else:
        raise UsageError("Name the server that these options are for.")
    writing.report(edited, [f"Edited {edited.name or edited.path}"])


@app.command()
def enable(writing: Writing, name: Name) -> None:
    """Let models load a server again."""
    _switch(writing, name, enabled=True)


@app.command()
def disable(writing: Writing, name: Name) -> None:
    """Keep a server in the list, but let no model load it."""
    _switch(writing, name, enabled=False)


@app.command("rm")
def remove(writing: Writing, name: Name) -> None:
    """Remove a server. It goes to the trash."""
    from sks.servers import manage

    removed = writing.carry_out(manage.remove, name)
    writing.report(removed, [f"Removed {name}."])


@app.command()
def test(
    names: Annotated[list[str] | None, Argument(help="Without any, every enabled server.")] = None,
    as_json: Json = False,
) -> int:
    """Connect, and list each server's tools."""
    import asyncio

    from sks.servers.connection import probe

    results = asyncio.run(probe(names or []))
    if as_json:
        out.emit(results, compact=True)
    else:
        for result in results:
            out.say(_verdict(result))
    return 0 if all(result.ok for result in results) else 1


def _switch(writing: Writing, name: str, enabled: bool) -> None:
    from sks.servers import manage

    switched = writing.carry_out(manage.switch, name, enabled)
    state = "enabled" if switched.enabled else "disabled"
    writing.report(switched, [f"{name} is {state}."])


def _row(server: "Listed") -> list[str]:
    state = "on" if server.enabled else "off"
    variables = ", ".join(server.env + server.headers)
    return [server.name, state, server.target, variables, server.description]


def _verdict(result: "Probed") -> str:
    if not result.ok:
        return f"{result.name}: failed: {result.error}"
    tools = ", ".join(result.tools) or "no tools"
    return f"{result.name}: ok, with {tools}"


def _fields(
    command: list[str] | None,
    url: str | None,
    description: str | None,
    env: list[str] | None,
    headers: list[str] | None,
    cwd: str | None,
) -> "Fields":
    from sks.servers.manage import Fields

    return Fields(
        command=command or (),
        url=url,
        description=description,
        cwd=cwd,
        env=_pairs(env or []),
        headers=_pairs(headers or []),
    )


def _pairs(words: list[str]) -> dict[str, str]:
    """Return `KEY=VALUE` and `Key: value` words as a map."""
    pairs = {}
    for word in words:
        match = re.fullmatch(r"(?P<key>[\w.-]+)(?:=|:\s*)(?P<value>.*)", word, re.DOTALL)
        if match is None:
            raise UsageError("Write --env KEY=VALUE, and --header 'Key: value'.")
        pairs[match["key"]] = match["value"]
    return pairs
