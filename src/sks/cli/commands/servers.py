"""`sks servers`: the list of the user's other MCP servers."""

import re
import sys
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from sks.base.errors import UsageError
from sks.cli import out
from sks.cli.options import DryRun, Json, Yes, report

if TYPE_CHECKING:
    from sks.operations.gateway.manage import Fields, Listed
    from sks.operations.gateway.probe import Probed

_MAX_PIPED_BYTES = 1 << 20
_MAX_FILE_BYTES = 64 << 20  # an agent's settings may also hold its history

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
    name: Annotated[str | None, Argument(help="The server's name.")] = None,
    command: Command = None,
    url: Url = None,
    description: Description = None,
    env: Env = None,
    headers: Headers = None,
    cwd: Folder = None,
    origin: Annotated[
        str | None,
        Option("--from", metavar="FILE", help="Import another tool's settings; - is stdin."),
    ] = None,
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: Json = False,
) -> int:
    """Add a server.

    Example: sks servers add files -d "Reads my notes" -- npx notes-server
    """
    from sks.operations.gateway import manage

    if origin:
        added = manage.import_from(_text_at(origin), origin, name, dry_run)
    else:
        fields = _fields(command, url, description, env, headers, cwd)
        added = manage.add(name or "", fields, dry_run)
    report(added.record(), [f"Added {server}." for server in added.names], as_json, dry_run)
    if not as_json:
        for reason in added.refused.values():
            out.notice(f"Not added: {reason}")
    return 1 if added.refused else 0


@app.command("list")
def list_servers(as_json: Json = False) -> None:
    """List the servers. Values of env and headers are never shown."""
    from sks.operations.gateway import manage

    servers = manage.listing()
    if as_json:
        out.emit([server.record() for server in servers], compact=True)
        return
    from sks.cli import tables

    tables.show(["Name", "State", "Runs", "Description"], map(_row, servers))


@app.command()
def edit(
    name: Annotated[str | None, Argument(help="The server's name.")] = None,
    command: Command = None,
    url: Url = None,
    description: Description = None,
    env: Env = None,
    headers: Headers = None,
    cwd: Folder = None,
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Change a server or, with no options, open the file. An empty value removes a key."""
    from sks.operations.gateway import manage

    fields = _fields(command, url, description, env, headers, cwd)
    if name and fields != manage.Fields():
        edited = manage.edit(name, fields, dry_run)
    else:
        edited = manage.edit_by_hand(name, dry_run)
    report(edited.record(), [f"Edited {edited.name or edited.path}"], as_json, dry_run)


@app.command()
def enable(name: Name, dry_run: DryRun = False, yes: Yes = False, as_json: Json = False) -> None:
    """Let models load a server again."""
    _switch(name, True, dry_run, as_json)


@app.command()
def disable(name: Name, dry_run: DryRun = False, yes: Yes = False, as_json: Json = False) -> None:
    """Keep a server in the list, but let no model load it."""
    _switch(name, False, dry_run, as_json)


@app.command("rm")
def remove(name: Name, dry_run: DryRun = False, yes: Yes = False, as_json: Json = False) -> None:
    """Remove a server. The list as it was goes to the trash."""
    from sks.operations.gateway import manage

    removed = manage.remove(name, dry_run)
    report(removed.record(), [f"Removed {name}."], as_json, dry_run)


@app.command()
def test(
    names: Annotated[list[str] | None, Argument(help="Without any, every enabled server.")] = None,
    as_json: Json = False,
) -> int:
    """Connect, and list each server's tools."""
    import asyncio

    from sks.operations.gateway.probe import probe

    results = asyncio.run(probe(names or []))
    if as_json:
        out.emit([result.record() for result in results], compact=True)
    else:
        for result in results:
            out.say(_verdict(result))
    return 0 if all(result.ok for result in results) else 1


def _switch(name: str, enabled: bool, dry_run: bool, as_json: bool) -> None:
    from sks.operations.gateway import manage

    switched = manage.switch(name, enabled, dry_run)
    state = "enabled" if switched.enabled else "disabled"
    report(switched.record(), [f"{name} is {state}."], as_json, dry_run)


def _row(server: "Listed") -> list[str]:
    return [server.name, "on" if server.enabled else "off", server.target, server.description]


def _verdict(result: "Probed") -> str:
    if not result.ok:
        return f"{result.name}: failed: {result.error}"
    tools = ", ".join(result.tools) or "no tools"
    return f"{result.name}: ok, with {tools}"


def _text_at(origin: str) -> str:
    """Return the text of a file or, for `-`, of standard input."""
    from sks.base import textfile

    if origin == "-":
        return textfile.decode(sys.stdin.buffer.read(_MAX_PIPED_BYTES))
    return textfile.read(origin, _MAX_FILE_BYTES)


def _fields(
    command: list[str] | None,
    url: str | None,
    description: str | None,
    env: list[str] | None,
    headers: list[str] | None,
    cwd: str | None,
) -> "Fields":
    from sks.operations.gateway.manage import Fields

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
