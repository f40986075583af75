"""Commands that run a skill, by itself or through a model."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from sks.base.errors import UsageError
from sks.cli import out
from sks.cli.completion import complete_skill_values, complete_skills
from sks.cli.options import Json, SkillName, refuse_unused

if TYPE_CHECKING:
    from sks.run.prepare import Help, Prepared
    from sks.skills import arguments


def run(
    name: SkillName,
    words: Annotated[
        list[str] | None,
        Argument(
            metavar="[--ARG VALUE]... [-- MORE]",
            help="`--help` here lists the skill's own. One that declares none takes any.",
            autocompletion=complete_skill_values,
        ),
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Print the argument list as JSON.")] = False,
    timeout: Annotated[
        float | None,
        Option(min=0.001, max=1e7, metavar="SECONDS", help="Then end it and all that it started."),
    ] = None,
    as_json: Json = False,
) -> int:
    """Run a script skill. Options for sks come before SKILL.

    Example: sks run git_log --count 3
    """
    from sks.run import prepare

    prepared = prepare.prepare(out.library(), name, words or [])
    if isinstance(prepared, prepare.Help):
        _print_help(prepared, as_json)
        return 0
    if dry_run:
        out.emit(prepared.words, compact=True)
        return 0
    return start(prepared, timeout, as_json)


def start(prepared: "Prepared", timeout: float | None, as_json: bool) -> int:
    """Run a prepared command, and return its exit code."""
    from sks.library import own_loads
    from sks.run import attached

    own_loads.record(prepared.name)
    words = prepared.words
    return _run_captured(words, timeout) if as_json else attached.run(words, timeout)


def ask(
    request: Annotated[
        list[str] | None,
        Argument(help="What you want done; piped input is added. With --history, a run's id."),
    ] = None,
    skill: Annotated[
        str | None, Option(help="Use this skill.", autocompletion=complete_skills)
    ] = None,
    model: Annotated[str | None, Option(help="Or set OPENAI_MODEL.")] = None,
    api_base: Annotated[str | None, Option(metavar="URL", help="Or set OPENAI_BASE_URL.")] = None,
    auto_approve: Annotated[
        bool, Option("--auto-approve", help="Run every call without asking.")
    ] = False,
    chat: Annotated[
        bool, Option("--chat", help="Read further requests from standard input.")
    ] = False,
    resume: Annotated[
        str | None, Option(metavar="ID", help="Continue a run; `last` is the latest.")
    ] = None,
    show_history: Annotated[
        bool, Option("--history", help="List the runs, or replay one.")
    ] = False,
    max_steps: Annotated[int, Option(min=1, help="Most replies of the model to one request.")] = 20,
    timeout: Annotated[float, Option(min=0.001, metavar="SECONDS", help="For one request.")] = 1800,
    as_json: Json = False,
) -> None:
    """Let a model choose a skill and carry it out.

    Example: sks ask "which folders fill my disk?"
    """
    text = " ".join(request or []).strip()
    if show_history:
        unused = {"--skill": skill, "--model": model, "--api-base": api_base, "--resume": resume}
        refuse_unused("with --history", unused | {"--chat": chat, "--auto-approve": auto_approve})
        if text:
            _replay(text, as_json)
        else:
            _list_history(as_json)
        return
    from sks.ask.conversation import AskOptions
    from sks.cli import chat as chatting

    waits_for_input = bool(request and request[-1] == "-")
    if waits_for_input:
        text = text.removesuffix("-").strip()
    if waits_for_input or not chat:
        piped = chatting.piped_input(waits_for_input)
        text = (
            f"{text}\n\nThe input that goes with it:\n{piped}" if text and piped else text or piped
        )
    if not (text or chat or resume):
        raise UsageError('Say what you want done: sks ask "REQUEST".')
    requests = chatting.typed_requests(text) if chat else [text]
    chosen = AskOptions(skill, resume, model, api_base, max_steps, seconds=timeout)
    chatting.converse(requests, chosen, auto_approve, as_json)


def _run_captured(words: list[str], timeout: float | None) -> int:
    from sks.run import captured
    from sks.run.attached import as_a_shell_reports

    outcome = captured.run_as_user(words, timeout)
    out.emit(outcome, compact=True)
    return as_a_shell_reports(outcome.exit_code)


def _print_help(skill: "Help", as_json: bool) -> None:
    if as_json:
        out.emit(skill, compact=True)
        return
    from sks.cli import tables

    usage = "[--ARG VALUE]... [-- MORE]" if skill.arguments else "[WORD]..."
    out.document(f"Usage: sks run {skill.name} {usage}\n")
    out.document(f"{skill.description}\n")
    if skill.arguments:
        tables.show(["Argument", "Type", "Default", "Description"], map(_help_row, skill.arguments))
    else:
        out.say("It declares no arguments, so it takes any. `-- --help` asks the script itself.")


def _help_row(argument: "arguments.Argument") -> list[str]:
    from sks.skills.arguments import as_text

    if argument.default is not None:
        default = as_text(argument.default)
    else:
        default = "required" if argument.required else ""
    kind = "|".join(argument.choices) or argument.full_type
    return [f"--{argument.name}", kind, default, argument.description]


def _list_history(as_json: bool) -> None:
    from sks.ask import history

    overviews = history.listing()
    if as_json:
        out.emit(overviews, compact=True)
        return
    from sks.cli import tables

    rows = [(one.id, tables.local_time(one.started or ""), one.request) for one in overviews]
    tables.show(["Id", "Started", "Request"], rows)


def _replay(reference: str, as_json: bool) -> None:
    from sks.ask import history

    messages = history.find(reference).messages
    if as_json:
        out.emit(messages, compact=True)
        return
    after_briefing = messages[1:]
    for message in after_briefing:
        if message.get("content"):
            out.document(f"{message.get('role')}: {message['content']}")
        for call in message.get("tool_calls") or []:
            out.say(f"→ {call['function']['name']} {call['function']['arguments']}")
