"""Commands that give agents the library."""

import os
from typing import Annotated, Literal

from typer import Argument, Option

from sks.base.errors import UsageError
from sks.cli import completion, out
from sks.cli.options import ForAgent, Json, Writing, refuse_unused

_HOST = "127.0.0.1"
_PORT = 8765


def mcp(
    project: Annotated[
        str | None, Option(metavar="DIR", help="The project, if started elsewhere.")
    ] = None,
    agent: ForAgent = None,
    read_only: Annotated[
        bool, Option("--read-only", help="Leave out the tools that write.")
    ] = False,
    offline: Annotated[bool, Option("--offline", help="Leave out the registry tools.")] = False,
    allow_run: Annotated[bool, Option("--allow-run", help="Add run_skill.")] = False,
    http: Annotated[bool, Option("--http", help="Serve streamable HTTP, not stdio.")] = False,
    host: Annotated[str, Option(help="Any but loopback needs a token.")] = _HOST,
    port: Annotated[int, Option(min=0, max=65535, help="0 picks a free one.")] = _PORT,
    token: Annotated[
        str | None, Option(envvar="SKS_MCP_TOKEN", help="The bearer token that clients must send.")
    ] = None,
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="Another name by which clients reach it.")
    ] = None,
    allow_write: Annotated[
        bool, Option("--allow-write", help="Over HTTP, add the tools that write.")
    ] = False,
    allow_servers: Annotated[
        bool, Option("--allow-servers", help="Over HTTP, offer your MCP servers.")
    ] = False,
) -> None:
    """Serve the library over MCP.

    Example: sks mcp --read-only
    """
    import asyncio

    from sks.mcp.server import SkillServer
    from sks.operations.connect import server_policy

    inherited = os.environ.pop("SKS_MCP_TOKEN", None)  # the skills that it runs have no need of it
    if not http:
        unused = {"--host": host != _HOST, "--port": port != _PORT, "--allow-host": allow_host}
        refuse_unused("without --http", unused | {"--token": token and token != inherited})
    if read_only:
        refuse_unused("with --read-only", {"--allow-write": allow_write})
    switches = server_policy.Switches(read_only, offline, allow_run, allow_write, allow_servers)
    address = server_policy.Address(host, port, token, allow_host or []) if http else None
    paths = out.only_paths or None
    service = server_policy.plan(switches, address, project, paths, out.notice, agent)
    server = SkillServer(service.library, service.permissions)
    if address:
        from sks.mcp import http as over_http

        asyncio.run(over_http.serve(server, address, out.notice))
    else:
        from sks.mcp import stdio

        asyncio.run(stdio.serve(server))


def connect(
    writing: Writing,
    agent: Annotated[
        str,
        Argument(
            help="Such as claude-code, codex, gemini, cursor, copilot or opencode.",
            autocompletion=completion.agents,
        ),
    ],
    user: Annotated[
        bool, Option("--global", help="For all your projects, not just this one.")
    ] = False,
    remove: Annotated[bool, Option("--remove", help="Undo it.")] = False,
    skill: Annotated[
        bool, Option("--skill", help="Install a skill that teaches sks search instead.")
    ] = False,
    hook: Annotated[bool, Option("--hook", help="Install the hook instead.")] = False,
) -> None:
    """Register the MCP server with an agent.

    Example: sks connect claude-code --global
    """
    from sks import agents
    from sks.operations.connect import bridge_skill, hook_entry, mcp_entry

    if skill and hook:
        raise UsageError("Pass either --skill or --hook.")
    way = hook_entry if hook else mcp_entry
    if skill:
        way = bridge_skill
    project = None if user else out.library().project
    change = writing.carry_out(way.remove if remove else way.add, agents.named(agent), project)
    done = "Removed sks from" if remove else "Added sks to"
    lines = [f"{done} {path}" for path in change.paths] or [f"Nothing to change in {change.path}"]
    writing.report(change, [*lines, *change.steps])
    if writing.dry_run and change.pasteable and not writing.as_json:
        out.document(change.pasteable)


def export(
    shape: Annotated[
        Literal["openai", "anthropic", "mcp", "prompt", "menu"],
        Option("--format", help="openai, anthropic or mcp for tools; prompt; or menu."),
    ],
    query: Annotated[list[str] | None, Argument(help="Only the best matches for this.")] = None,
    limit: Annotated[
        int | None, Option("--limit", "-l", min=1, help="Most skills to print.")
    ] = None,
    agent: ForAgent = None,
    as_json: Json = False,
) -> None:
    """Print script skills as tool definitions, all skills as a prompt block, or the menu.

    Example: sks export --format openai image
    """
    from sks.library.sight import ANY_AGENT
    from sks.operations.connect.export import export_tools, prompt_block

    words = " ".join(query or [])
    if shape == "menu":
        if words or limit:
            raise UsageError("The menu takes no query and no --limit. menu_tokens sets its size.")
        _print_text("menu", out.library(agent or ANY_AGENT).sight().menu, as_json)
    elif shape == "prompt":
        _print_text("prompt", prompt_block(out.library(agent), words, limit), as_json)
    else:
        tools = export_tools(out.library(agent), shape, words, limit)
        out.emit(tools.definitions, compact=as_json)
        for warning in tools.warnings:
            out.notice(warning)


def _print_text(key: str, text: str, as_json: bool) -> None:
    if as_json:
        out.emit({key: text}, compact=True)
    elif text:
        out.document(text)
