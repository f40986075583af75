"""Commands that give agents the library."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from sks.base import programs
from sks.base.errors import UsageError
from sks.base.text import count
from sks.cli import lean, out
from sks.cli.commands import triggers
from sks.cli.completion import complete_agents, complete_agents_with_hook, complete_skills
from sks.cli.options import ForAgent, Json, Writing, ask, refuse_unused

if TYPE_CHECKING:
    from sks.setup.outcome import Setup

_HOST = "127.0.0.1"
_PORT = 8765


def setup(
    writing: Writing,
    names: Annotated[
        list[str] | None,
        Argument(
            metavar="[AGENT]...",
            help="Without any, every agent that is installed.",
            autocompletion=complete_agents,
        ),
    ] = None,
    keep: Annotated[
        list[str] | None,
        Option(
            "--except",
            metavar="NAME",
            help="Always give the model this skill's description. Repeatable.",
            autocompletion=complete_skills,
        ),
    ] = None,
    undo: Annotated[bool, Option("--undo", help="Remove what setup added.")] = False,
) -> int:
    """Show your agents every skill's name, at the least cost in context.

    Example: sks setup --dry-run
    """
    from sks.setup import apply

    if undo:
        refuse_unused("with --undo", {"--except": keep})
        result = writing.carry_out(apply.undo, names or [])
    else:
        result = apply.set_up(out.library(), writing.consent(), names or [], keep or [])
    lines = list(result.describe(is_done=not writing.dry_run)) or ["Nothing to undo."]
    writing.report(result, [*lines, *_closing(result)])
    if result.changed and writing == Writing():  # a person has just been asked
        _offer_triggers(result.lacking_triggers)
    return 1 if result.failed else 0


def _closing(result: "Setup") -> Iterator[str]:
    to_do = [task for outcome in result.agents for task in outcome.to_do]
    if to_do:
        yield "Left to you"
        yield from (f"  {task}" for task in to_do)
    if result.lacking_triggers:
        command = "sks triggers generate" + (" --with claude-code" if _has_claude_code() else "")
        skills = count(result.lacking_triggers, "skill")
        yield f"Triggers make suggestions better. `{command}` writes them for {skills}."


def _offer_triggers(lacking: int) -> None:
    what = f"the name, description and start of the body of {count(lacking, 'skill')}"
    if lacking and _has_claude_code() and ask(f"Run it now, and send {what} to Claude Code?"):
        triggers.generate(Writing(yes=True), agent="claude-code")


def _has_claude_code() -> bool:
    return programs.find("claude") is not None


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

    from sks.mcp import policy
    from sks.mcp.server import SkillServer

    inherited = os.environ.pop("SKS_MCP_TOKEN", None)  # the skills that it runs have no need of it
    if not http:
        unused = {"--host": host != _HOST, "--port": port != _PORT, "--allow-host": allow_host}
        refuse_unused("without --http", unused | {"--token": token and token != inherited})
    if read_only:
        refuse_unused("with --read-only", {"--allow-write": allow_write})
    switches = policy.Switches(read_only, offline, allow_run, allow_write, allow_servers)
    address = policy.Address(host, port, token, allow_host or []) if http else None
    paths = out.only_paths or None
    service = policy.plan(switches, address, project, paths, out.notice, agent)
    server = SkillServer(service.library, service.permissions)
    if address:
        from sks.mcp import http as over_http

        asyncio.run(over_http.serve(server, address, out.notice))
    else:
        from sks.mcp.server import serve_on_stdio

        asyncio.run(serve_on_stdio(server))


def connect(
    writing: Writing,
    agent: Annotated[
        str,
        Argument(
            help="Such as claude-code, codex, gemini, cursor, copilot or opencode.",
            autocompletion=complete_agents,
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
    from sks.setup import bridge_skill, hook_entry, mcp_entry

    if skill and hook:
        raise UsageError("Pass either --skill or --hook.")
    way = hook_entry if hook else mcp_entry
    if skill:
        way = bridge_skill
    project = None if user else out.library().project
    change = writing.carry_out(way.remove if remove else way.add, agents.named(agent), project)
    done = "Removed sks from" if remove else "Added sks to"
    lines = [f"{done} {path}" for path in change.paths] or [f"Nothing to change in {change.path}"]
    writing.report(change, [*lines, *change.to_do])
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
    from sks.browse.export import export_tools, prompt_block
    from sks.library.agent_view import ANY_AGENT

    words = " ".join(query or [])
    if shape == "menu":
        if words or limit:
            raise UsageError("The menu takes no query and no --limit. menu_tokens sets its size.")
        _print_text("menu", out.library(agent or ANY_AGENT).agent_view().menu, as_json)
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


def adopt(
    writing: Writing,
    names: Annotated[
        list[str] | None,
        Argument(metavar="[SKILL]...", help="Names or paths.", autocompletion=complete_skills),
    ] = None,
    agent: Annotated[
        str | None,
        Option(metavar="NAME", help="All of this agent's skills.", autocompletion=complete_agents),
    ] = None,
    keep: Annotated[
        list[str] | None,
        Option(
            "--except",
            metavar="SKILL",
            help="Keep its description, from now on. Repeatable.",
            autocompletion=complete_skills,
        ),
    ] = None,
    undo: Annotated[bool, Option("--undo", help="Put adopted skills back as they were.")] = False,
) -> int:
    """Have Claude Code list some skills by name alone. `sks setup` shortens the whole listing.

    Example: sks adopt pdf xlsx
    """
    from sks.setup import adopt as adopting

    asked = adopting.Request(names or [], agent, keep or [], undo)
    result = writing.carry_out_once(adopting.adopt, out.library(), asked)
    for path, reason in (result.left_listed | result.skipped).items():
        out.notice(f"  {path} stays: {reason}")
    for warning in result.warnings:
        out.notice(warning)
    lines = ["No listing changed."]
    if result.adopted or result.relisted:
        lines = [f"{result.summary('Adopted', 'Relisted')}, which {result.effect}."]
    if result.adopted:
        lines.append("Their names stay listed. `sks adopt --undo` brings the descriptions back.")
    if keep:
        lines.append(f"Later runs leave {', '.join(keep)} listed too.")
    writing.report(result, lines)
    return 1 if result.skipped else 0


def hook(
    agent: Annotated[
        str,
        Argument(help="claude-code, codex or gemini.", autocompletion=complete_agents_with_hook),
    ],
) -> int:
    """Give an agent the menu, or suggestions. The agent runs it, with its event on stdin.

    Example: sks hook claude-code < event.json
    """
    return lean.hook(agent)
