"""Commands that give agents the library."""

import os
from typing import Annotated, Literal

from typer import Argument, Option

from sks.base import places
from sks.base.errors import UsageError
from sks.base.paths import is_inside
from sks.cli import out
from sks.cli.options import DryRun, Json, report
from sks.library import Library


def mcp(
    project: Annotated[
        str | None, Option(metavar="DIR", help="The project, if started elsewhere.")
    ] = None,
    read_only: Annotated[
        bool, Option("--read-only", help="Leave out the tools that write.")
    ] = False,
    offline: Annotated[bool, Option("--offline", help="Leave out the registry tools.")] = False,
    allow_run: Annotated[bool, Option("--allow-run", help="Add run_skill.")] = False,
    http: Annotated[bool, Option("--http", help="Serve streamable HTTP, not stdio.")] = False,
    host: Annotated[str, Option(help="Any but loopback needs a token.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 picks a free one.")] = 8765,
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

    from sks.mcp import http as web
    from sks.mcp.server import Permissions, SkillServer

    os.environ.pop("SKS_MCP_TOKEN", None)  # the skills that it runs have no need of it
    if project and not os.path.isdir(project := os.path.expanduser(project)):
        raise UsageError(f"--project {project} is not a folder.")
    public = http and not web.is_loopback(host)
    if public and not token:
        raise UsageError(
            f"{host} is not a loopback address, so it needs a bearer token. Set SKS_MCP_TOKEN."
        )
    library = Library(
        project, out.only_paths or None, scope="project" if public else None, notify=out.notice
    )
    if public and not library.paths and is_inside(os.path.realpath(places.home()), library.project):
        raise UsageError(
            "This would serve your home folder. Name a project with --project, or use --path."
        )
    library.config()  # a bad config should stop it now, not fail each call
    allowed = Permissions(
        write=not read_only and (allow_write or not http),
        online=not offline,
        run=allow_run,
        servers=allow_servers or not http,
        shared=http,
    )
    server = SkillServer(library, allowed)
    if http:
        asyncio.run(web.serve(server, host, port, token, allow_host or [], out.notice))
    else:
        asyncio.run(server.serve_stdio())


def connect(
    agent: Annotated[str, Argument(help="claude-code, codex, gemini, cursor, windsurf or vscode.")],
    user: Annotated[
        bool, Option("--global", help="For all your projects, not just this one.")
    ] = False,
    remove: Annotated[bool, Option("--remove", help="Undo it.")] = False,
    skill: Annotated[
        bool, Option("--skill", help="Install a skill that teaches sks search instead.")
    ] = False,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Register the MCP server with an agent.

    Example: sks connect claude-code --global
    """
    from sks.operations import connect as connecting

    act = connecting.skill if skill else connecting.server
    change = act(agent, None if user else out.library().project, remove, dry_run)
    done = f"Removed sks from {change.path}" if remove else f"Added sks to {change.path}"
    lines = [done if change.changed else f"Nothing to change in {change.path}"]
    report({"path": change.path, "changed": change.changed}, lines, as_json, dry_run)
    if dry_run and change.entry and not (remove or as_json):
        out.document(change.entry)


def export(
    shape: Annotated[
        Literal["openai", "anthropic", "mcp", "prompt"], Option("--format", help="For which API.")
    ],
    query: Annotated[list[str] | None, Argument(help="Only the best matches for this.")] = None,
    limit: Annotated[
        int | None, Option("--limit", "-l", min=1, help="Most skills to print.")
    ] = None,
    compact: Json = False,
) -> None:
    """Print script skills as tool definitions, or all skills as a prompt block.

    Example: sks export --format openai image
    """
    from sks.operations.connect import export as exporting

    library = out.library()
    skills = exporting.select(library, " ".join(query or []), limit, scripts_only=shape != "prompt")
    if shape != "prompt":
        out.emit(exporting.tools(library, skills, shape), compact)
    elif skills:
        out.document(exporting.prompt(skills))
