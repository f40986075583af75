"""`sks servers`: the list of the user's other MCP servers."""

import sys
from typing import Annotated, Any

import typer
from typer import Argument, Option

from sks.base.errors import SksError, UsageError
from sks.cli import out
from sks.cli.options import DryRun, Json, Yes, report

app = typer.Typer(help="Keep the MCP servers that are loaded on demand.", no_args_is_help=True)

Name = Annotated[str, Argument(help="The server's name.")]
Command = Annotated[list[str] | None, Argument(metavar="[-- COMMAND...]", help="What starts it.")]
Url = Annotated[str | None, Option(help="Its streamable HTTP address.")]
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
        Option("--from", metavar="FILE", help="Import another tool's JSON; - is standard input."),
    ] = None,
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Add a server.

    Example: sks servers add files -d "Reads my notes" -- npx notes-server
    """
    from sks.base import textfile
    from sks.operations.gateway import server_list

    if origin:
        data = (
            sys.stdin.buffer.read(1 << 20)
            if origin == "-"
            else textfile.read_bytes(origin, 64 << 20)
        )
        new = server_list.parse(textfile.decode(data), origin)
        server_list.require([name] if name else [], new)
        # An agent's file names sks itself, once `sks connect` has been there.
        new = {name: new[name]} if name else {it: new[it] for it in new if it != "sks"}
    elif name and bool(command) != bool(url):
        new = {name: _edited({}, command, url, description, env, headers, cwd)}
    else:
        raise UsageError("Give a name, and either --url or a command after `--`. Or use --from.")

    def insert(entries: server_list.Entries) -> None:
        if taken := [it for it in new if entries.get(it, new[it]) != new[it]]:
            raise SksError(
                f"There is already a server named {taken[0]}. See `sks servers edit`.",
                "already_exists",
            )
        entries.update(new)

    server_list.change(insert, dry_run)
    report({"added": list(new)}, [f"Added {it}." for it in new], as_json, dry_run)


@app.command("list")
def list_servers(as_json: Json = False) -> None:
    """List the servers. Values of env and headers are never shown."""
    from sks.operations.gateway import server_list

    rows = [{"name": name, **server.public()} for name, server in server_list.load().items()]
    if as_json:
        out.emit(rows, compact=True)
        return
    from sks.cli import tables

    cells = (
        (it["name"], "on" if it["enabled"] else "off", it["target"], it["description"])
        for it in rows
    )
    tables.show(["Name", "State", "Runs", "Description"], cells)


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
    from sks.operations.gateway import server_list

    changes = (command or None, url, description, env or None, headers or None, cwd)
    if name and any(it is not None for it in changes):

        def apply(entries: server_list.Entries) -> None:
            server_list.require([name], entries)
            entries[name] = _edited(entries[name], *changes)

        server_list.change(apply, dry_run)
    elif not dry_run:
        server_list.require([name] if name else [], server_list.entries() if name else {})
        server_list.edit_by_hand()
    report(
        {"name": name, "path": server_list.path()},
        [f"Edited {name or server_list.path()}"],
        as_json,
        dry_run,
    )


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
    from sks.operations.gateway import server_list

    def drop(entries: server_list.Entries) -> None:
        server_list.require([name], entries)
        del entries[name]

    server_list.change(drop, dry_run)
    report({"removed": name}, [f"Removed {name}."], as_json, dry_run)


@app.command()
def test(
    names: Annotated[list[str] | None, Argument(help="Without any, every enabled server.")] = None,
    as_json: Json = False,
) -> None:
    """Connect, and list each server's tools."""
    import asyncio

    from sks.operations.gateway import connection, server_list

    servers = server_list.load()
    server_list.require(names or [], servers)
    chosen = {name: it for name, it in servers.items() if (name in names if names else it.enabled)}
    results = asyncio.run(connection.probe(chosen))
    if as_json:
        out.emit(results, compact=True)
    for it in [] if as_json else results:
        out.say(
            f"{it['name']}: "
            + (
                f"ok, with {', '.join(it['tools']) or 'no tools'}"
                if it["ok"]
                else f"failed: {it['error']}"
            )
        )
    raise typer.Exit(int(not all(it["ok"] for it in results)))


def _switch(name: str, enabled: bool, dry_run: bool, as_json: bool) -> None:
    from sks.operations.gateway import server_list

    def apply(entries: server_list.Entries) -> None:
        server_list.require([name], entries)
        entries[name].pop("disabled", None)
        entries[name]["enabled"] = enabled

    server_list.change(apply, dry_run)
    report(
        {"name": name, "enabled": enabled},
        [f"{name} is {'enabled' if enabled else 'disabled'}."],
        as_json,
        dry_run,
    )


def _edited(
    entry: dict[str, Any],
    command: list[str] | None,
    url: str | None,
    description: str | None,
    env: list[str] | None,
    headers: list[str] | None,
    cwd: str | None,
) -> dict[str, Any]:
    import os
    import re

    if command or url:
        entry = {
            key: it for key, it in entry.items() if key not in ("command", "args", "url", "type")
        }
        entry |= {"command": command[0], "args": command[1:]} if command else {"url": url}
    entry |= {
        key: it
        for key, it in (("description", description), ("cwd", cwd and os.path.abspath(cwd)))
        if it is not None
    }
    for key, pairs in (("env", env), ("headers", headers)):
        for pair in pairs or []:
            if not (match := re.fullmatch(r"([\w.-]+)(?:=|:\s*)(.*)", pair, re.DOTALL)):
                raise UsageError("Write --env KEY=VALUE, and --header 'Key: value'.")
            merged = (entry.get(key) or {}) | {match[1]: match[2]}
            entry[key] = {
                name: value for name, value in merged.items() if value or name != match[1]
            }
    return entry
