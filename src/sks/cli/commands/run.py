"""Commands that run a skill, directly or through a model."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from sks.base.errors import UsageError
from sks.base.message import Message
from sks.cli import streams
from sks.cli.completion import complete_skill_arguments, complete_skills
from sks.cli.options import Json, SkillName, reject_options

if TYPE_CHECKING:
    from sks.run.prepare import PreparedRun, SkillHelp
    from sks.skills import arguments


def run(
    name: SkillName,
    words: Annotated[
        list[str] | None,
        Argument(
            metavar="[--ARG VALUE]... [-- MORE]",
            help="The skill's arguments. `--help` here lists them.",
            autocompletion=complete_skill_arguments,
        ),
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Print the command as JSON, without running it.")
    ] = False,
    timeout: Annotated[
        float | None,
        Option(
            min=0.001,
            max=1e7,
            metavar="SECONDS",
            help="Kill it and its child processes after this long.",
        ),
    ] = None,
    as_json: Json = False,
) -> int:
    """Run a script skill. Options for sks come before SKILL.

    Example: sks run git_log --count 3
    """
    from sks.run import prepare

    prepared = prepare.prepare_run(streams.open_library(), name, words or [])
    if isinstance(prepared, prepare.SkillHelp):
        _print_help(prepared, as_json)
        return 0
    if dry_run:
        streams.print_json(prepared.argv, compact=True)
        return 0
    return run_prepared(prepared, timeout, as_json)


def run_prepared(prepared: "PreparedRun", timeout: float | None, as_json: bool) -> int:
    from sks.run import foreground
    from sks.usage import loads_via_sks

    loads_via_sks.record_load(prepared.name)
    words = prepared.argv
    return (
        _run_and_print_json(words, timeout) if as_json else foreground.run_attached(words, timeout)
    )


def ask(
    request: Annotated[
        list[str] | None,
        Argument(
            help="What you want done. Piped input is added. With --history, a conversation's id."
        ),
    ] = None,
    skill: Annotated[
        str | None, Option(help="Use this skill.", autocompletion=complete_skills)
    ] = None,
    model: Annotated[str | None, Option(help="The model's name. Or set OPENAI_MODEL.")] = None,
    api_base: Annotated[
        str | None, Option(metavar="URL", help="The endpoint. Or set OPENAI_BASE_URL.")
    ] = None,
    auto_approve: Annotated[
        bool, Option("--auto-approve", help="Run every call without asking.")
    ] = False,
    chat: Annotated[
        bool, Option("--chat", help="Read further requests from standard input.")
    ] = False,
    resume: Annotated[
        str | None, Option(metavar="ID", help="Continue a conversation. `last` is the latest.")
    ] = None,
    show_history: Annotated[
        bool, Option("--history", help="List the conversations, or print one.")
    ] = False,
    max_steps: Annotated[int, Option(min=1, help="The most model replies per request.")] = 20,
    timeout: Annotated[
        float, Option(min=0.001, metavar="SECONDS", help="The time limit per request.")
    ] = 1800,
    as_json: Json = False,
) -> None:
    """Let a model choose a skill and carry it out.

    Example: sks ask "which folders fill my disk?"
    """
    text = " ".join(request or []).strip()
    if show_history:
        unused = {"--skill": skill, "--model": model, "--api-base": api_base, "--resume": resume}
        reject_options("with --history", unused | {"--chat": chat, "--auto-approve": auto_approve})
        if text:
            _print_saved_conversation(text, as_json)
        else:
            _list_history(as_json)
        return
    from sks.ask.conversation import AskOptions
    from sks.cli import chat as chatting

    waits_for_input = bool(request and request[-1] == "-")
    if waits_for_input:
        text = text.removesuffix("-").strip()
    if waits_for_input or not chat:
        piped = chatting.read_piped_input(waits_for_input)
        text = (
            f"{text}\n\nThe input that goes with it:\n{piped}" if text and piped else text or piped
        )
    if not (text or chat or resume):
        raise UsageError(Message('Say what you want done: sks ask "REQUEST".'))
    requests = chatting.read_requests(text) if chat else [text]
    chosen = AskOptions(skill, resume, model, api_base, max_steps, seconds=timeout)
    chatting.run_conversation(requests, chosen, auto_approve, as_json)


def _run_and_print_json(words: list[str], timeout: float | None) -> int:
    from sks.run import captured
    from sks.run.foreground import to_shell_exit_code

    outcome = captured.run_as_user(words, timeout)
    streams.print_json(outcome, compact=True)
    return to_shell_exit_code(outcome.exit_code)


def _print_help(skill: "SkillHelp", as_json: bool) -> None:
    if as_json:
        streams.print_json(skill, compact=True)
        return
    from sks.cli import tables

    usage = "[--ARG VALUE]... [-- MORE]" if skill.arguments else "[WORD]..."
    streams.print_text(f"Usage: sks run {skill.name} {usage}\n")
    streams.print_text(f"{skill.description}\n")
    if skill.arguments:
        tables.print_table(
            ["Argument", "Type", "Default", "Description"],
            map(_format_argument_row, skill.arguments),
        )
    else:
        streams.print_line(
            "It declares no arguments, so any are passed through. For the script's own help, use "
            "`-- --help`."
        )


def _format_argument_row(argument: "arguments.Argument") -> list[str]:
    from sks.skills.arguments import to_string

    if argument.default is not None:
        default = to_string(argument.default)
    else:
        default = "required" if argument.required else ""
    kind = "|".join(argument.choices) or argument.full_type
    return [f"--{argument.name}", kind, default, argument.description]


def _list_history(as_json: bool) -> None:
    from sks.ask import history

    conversations = history.list_conversations()
    if as_json:
        streams.print_json(conversations, compact=True)
        return
    from sks.cli import tables

    rows = [
        (summary.id, tables.format_local_time(summary.started or ""), summary.request)
        for summary in conversations
    ]
    tables.print_table(["Id", "Started", "Request"], rows)


def _print_saved_conversation(reference: str, as_json: bool) -> None:
    from sks.ask import history

    messages = history.find_transcript(reference).messages
    if as_json:
        streams.print_json(messages, compact=True)
        return
    after_system_prompt = messages[1:]
    for message in after_system_prompt:
        if message.get("content"):
            streams.print_text(f"{message.get('role')}: {message['content']}")
        for call in message.get("tool_calls") or []:
            streams.print_line(f"→ {call['function']['name']} {call['function']['arguments']}")
