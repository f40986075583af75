"""Commands that connect agents to sks."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from sks.base import programs
from sks.base.errors import UsageError
from sks.base.message import Message
from sks.base.text import pluralize
from sks.cli import fast_commands, streams
from sks.cli.commands import triggers
from sks.cli.completion import complete_agents, complete_agents_with_hook, complete_skills
from sks.cli.options import ForAgent, Json, WriteFlags, reject_options

if TYPE_CHECKING:
    from sks.setup.outcome import SetupResult

_HOST = "127.0.0.1"
_PORT = 8765


def set_up_all_agents(
    flags: WriteFlags,
    names: Annotated[
        list[str] | None,
        Argument(
            metavar="[AGENT]...",
            help="The agents to set up. The default is all installed ones.",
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
    """Connect your agents to sks. This is the only setup command that most people need.

    It adds the MCP server and the hook, and shortens the agent's own list of skills where that
    is safe. `sks connect` and `sks adopt` do single parts of this by hand.

    Example: sks setup --dry-run
    """
    from sks.servers.summary import summarize_for_setup
    from sks.setup import apply

    if undo:
        reject_options("with --undo", {"--except": keep})
        result = flags.execute(apply.undo_setup, names or [])
    else:
        servers = summarize_for_setup(streams.notice)
        result = apply.set_up_agents(
            streams.open_library(), flags.consent(), servers, names or [], keep or []
        )
    lines = list(result.describe(is_done=not flags.dry_run)) or ["Nothing to undo."]
    flags.report(result, [*lines, *_list_next_steps(result)])
    if result.changed and flags == WriteFlags():  # a person has just been asked
        _offer_to_generate_triggers(result.lacking_triggers)
    return 1 if result.failed else 0


def _list_next_steps(result: "SetupResult") -> Iterator[str]:
    steps = [step for outcome in result.agents for step in outcome.remaining_steps]
    if steps:
        yield "Next steps"
        yield from (f"  {step}" for step in steps)
    if result.lacking_triggers:
        command = "sks triggers generate" + (" --with claude-code" if _has_claude_code() else "")
        skills = pluralize(result.lacking_triggers, "skill")
        yield (
            f"Example requests (triggers) improve suggestions. To generate them for {skills}, run "
            f"`{command}`."
        )


def _offer_to_generate_triggers(skill_count: int) -> None:
    from sks.changes.consent import Question

    what = f"the name, description and start of the body of {pluralize(skill_count, 'skill')}"
    question = Question(f"Run it now, and send {what} to Claude Code?", needs_person=True)
    if skill_count and _has_claude_code() and WriteFlags().consent().agrees_to(question):
        triggers.generate(WriteFlags(yes=True), agent="claude-code")


def _has_claude_code() -> bool:
    return programs.which("claude") is not None


def mcp(
    project: Annotated[
        str | None,
        Option(metavar="DIR", help="The project's folder. The default is the working folder."),
    ] = None,
    agent: ForAgent = None,
    read_only: Annotated[
        bool, Option("--read-only", help="Leave out the tools that write.")
    ] = False,
    offline: Annotated[bool, Option("--offline", help="Leave out the registry tools.")] = False,
    allow_run: Annotated[bool, Option("--allow-run", help="Add the run_skill tool.")] = False,
    http: Annotated[bool, Option("--http", help="Serve streamable HTTP, not stdio.")] = False,
    host: Annotated[
        str, Option(help="The address to listen on. Any but loopback needs a token.")
    ] = _HOST,
    port: Annotated[int, Option(min=0, max=65535, help="The port. 0 picks a free one.")] = _PORT,
    token: Annotated[
        str | None, Option(envvar="SKS_MCP_TOKEN", help="The bearer token that clients must send.")
    ] = None,
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="Another host name that clients may use.")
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

    # Hide it from the skills that the server runs.
    inherited = os.environ.pop("SKS_MCP_TOKEN", None)
    if not http:
        unused = {"--host": host != _HOST, "--port": port != _PORT, "--allow-host": allow_host}
        reject_options("without --http", unused | {"--token": token and token != inherited})
    if read_only:
        reject_options("with --read-only", {"--allow-write": allow_write})
    serve_flags = policy.ServeFlags(read_only, offline, allow_run, allow_write, allow_servers)
    address = policy.HttpAddress(host, port, token, allow_host or []) if http else None
    paths = streams.explicit_paths or None
    service = policy.configure_service(serve_flags, address, project, paths, streams.notice, agent)
    server = SkillServer(service.library, service.permissions)
    if address:
        from sks.mcp import http as over_http

        asyncio.run(over_http.serve_http(server, address, streams.notice))
    else:
        from sks.mcp.server import serve_on_stdio

        asyncio.run(serve_on_stdio(server))


def connect_agent(
    flags: WriteFlags,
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
    remove: Annotated[bool, Option("--remove", help="Remove it again.")] = False,
    skill: Annotated[
        bool,
        Option(
            "--skill",
            help="Instead, add the bridge skill, which tells the model to run `sks search`.",
        ),
    ] = False,
    hook: Annotated[bool, Option("--hook", help="Install the hook instead.")] = False,
) -> None:
    """Add only the MCP server, the hook or the bridge skill to one agent.

    `sks setup` does this for you. Use `connect` for a project's shared settings, or to get the
    MCP tools that write.

    Example: sks connect claude-code --global
    """
    from sks import agents
    from sks.servers.summary import summarize_for_setup
    from sks.setup import bridge_skill, hook_entry, mcp_entry

    if skill and hook:
        raise UsageError(Message("Pass either --skill or --hook."))
    target = agents.get_by_name(agent), None if user else streams.open_library().project
    if skill:
        change = flags.execute(bridge_skill.uninstall if remove else bridge_skill.install, *target)
    elif hook:
        change = flags.execute(hook_entry.remove_hook if remove else hook_entry.add_hook, *target)
    elif remove:
        change = flags.execute(mcp_entry.remove_server, *target)
    else:
        change = flags.execute(mcp_entry.add_server, *target, summarize_for_setup(streams.notice))
    part = "the bridge skill" if skill else "the hook" if hook else "the MCP server"
    done = f"Removed {part}:" if remove else f"Added {part}:"
    lines = [f"{done} {path}" for path in change.paths] or [f"Nothing to change in {change.path}"]
    flags.report(change, [*lines, *change.remaining_steps])
    if flags.dry_run and change.snippet and not flags.as_json:
        streams.print_text(change.snippet)


def export(
    shape: Annotated[
        Literal["openai", "anthropic", "mcp", "prompt", "menu"],
        Option("--format", help="openai, anthropic or mcp for tools; prompt; or menu."),
    ],
    query: Annotated[list[str] | None, Argument(help="Only the best matches for this.")] = None,
    limit: Annotated[
        int | None, Option("--limit", "-l", min=1, help="The maximum number of skills.")
    ] = None,
    agent: ForAgent = None,
    as_json: Json = False,
) -> None:
    """Print script skills as tool definitions, all skills as a prompt block, or the menu.

    Example: sks export --format openai image
    """
    from sks.agent_view.view import ANY_AGENT
    from sks.browse.export import export_tools, format_prompt_block

    words = " ".join(query or [])
    if shape == "menu":
        if words or limit:
            raise UsageError(
                Message("The menu takes no query and no --limit. menu_tokens sets its size.")
            )
        _print_text(
            "menu", streams.open_agent_library(agent or ANY_AGENT).get_agent_view().menu, as_json
        )
    elif shape == "prompt":
        _print_text(
            "prompt", format_prompt_block(streams.open_agent_library(agent), words, limit), as_json
        )
    else:
        tools = export_tools(streams.open_agent_library(agent), shape, words, limit)
        streams.print_json(tools.definitions, compact=as_json)
        for warning in tools.warnings:
            streams.notice(warning)


def _print_text(key: str, text: str, as_json: bool) -> None:
    if as_json:
        streams.print_json({key: text}, compact=True)
    elif text:
        streams.print_text(text)


def list_skills_by_name_only(
    flags: WriteFlags,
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
    undo: Annotated[
        bool, Option("--undo", help="Restore the descriptions of adopted skills.")
    ] = False,
) -> int:
    """Make Claude Code list chosen skills by name only, without their descriptions.

    Most people don't need this, because `sks setup` shortens the whole listing.

    Example: sks adopt pdf xlsx
    """
    from sks.setup import adopt as adopting

    request = adopting.AdoptRequest(names or [], agent, keep or [], undo)
    result = flags.execute_once(adopting.plan_name_only_overrides, streams.open_library(), request)
    for path, reason in (result.left_listed | result.skipped).items():
        streams.notice(f"  {path} is unchanged: {reason}")
    for warning in result.warnings:
        streams.notice(warning)
    lines = ["No listing changed."]
    if result.adopted or result.relisted:
        lines = [f"{result.summary('Adopted', 'Relisted')}, which {result.effect}."]
    if result.adopted:
        lines.append("Adopted skills are listed by name only. To undo, run `sks adopt --undo`.")
    if keep:
        lines.append(f"Later runs will also keep the descriptions of {', '.join(keep)}.")
    flags.report(result, lines)
    return 1 if result.skipped else 0


def respond_to_hook_event(
    agent: Annotated[
        str,
        Argument(
            help="claude-code, codex, copilot or gemini.", autocompletion=complete_agents_with_hook
        ),
    ],
) -> int:
    """Send an agent the skill menu or suggestions. Agents run this, with an event on stdin.

    Example: sks hook claude-code < event.json
    """
    return fast_commands.respond_to_hook_event(agent)
