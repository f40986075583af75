"""Commands that run a skill, by itself or through a model."""

import signal
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from sks.base.display import printable
from sks.base.errors import UsageError
from sks.cli import options, out
from sks.cli.options import Json, SkillName

if TYPE_CHECKING:
    from sks.skills import arguments
    from sks.skills.document import Document

_MAX_REQUEST_BYTES = 1 << 20


def run(
    name: SkillName,
    words: Annotated[
        list[str] | None,
        Argument(metavar="[--ARG VALUE]... [-- MORE]", help="`--help` here lists the skill's own."),
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Print the argument list as JSON.")] = False,
    timeout: Annotated[
        float | None,
        Option(min=0.001, max=1e7, metavar="SECONDS", help="Then end it and all that it started."),
    ] = None,
) -> int:
    """Run a script skill. Options for sks come before SKILL.

    Example: sks run git_log --count 3
    """
    from sks.operations.run import choice, command, process
    from sks.skills import arguments
    from sks.skills.document import Document

    document = Document.of(choice.resolve(out.library(), name))
    declared, _ = arguments.declared(document.header)
    given, more = command.parse_words(
        declared, ["--help" if it == "-h" and not at else it for at, it in enumerate(words or [])]
    )
    if "help" in given and all(argument.name != "help" for argument in declared):
        _describe(document, declared)
        return 0
    if ours := ({"dry-run", "timeout"} & given.keys()) - {it.name for it in declared}:
        raise UsageError(f"--{ours.pop()} is an option of sks, so it goes before the skill.")
    built = command.build(document, given, more)
    if dry_run:
        out.emit(built, compact=True)
        return 0
    return process.attached(built, timeout)


def ask(
    request: Annotated[
        list[str] | None,
        Argument(help="What you want done, or - to read it. With --history, a run's id."),
    ] = None,
    skill: Annotated[
        str | None, Option(help="Use this skill.", autocompletion=options.complete_skill)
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
        _history(text, as_json)
        return
    from sks.base import textfile

    if as_json:
        raise UsageError("--json goes with --history.")
    if text == "-":
        text = textfile.decode(sys.stdin.buffer.read(_MAX_REQUEST_BYTES + 1)).strip()
    if len(data := text.encode(errors="replace")) > _MAX_REQUEST_BYTES:
        raise UsageError("The request is over 1 MB.")
    text = data.decode()
    if not (text or chat or resume):
        raise UsageError('Say what you want done: sks ask "REQUEST".')
    from sks.operations.ask.conversation import Person
    from sks.operations.ask.runner import Options, converse

    def write(piece: str) -> None:
        sys.stdout.write(printable(piece))
        sys.stdout.flush()

    def approve() -> bool:
        if not (auto_approve or options.has_terminal()):
            out.notice("Without a terminal the answer is no. --auto-approve runs every call.")
        return auto_approve or options.ask("Run it?")

    for name in ("SIGTERM", "SIGHUP"):  # end the model's commands too, as Ctrl-C does
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.default_int_handler)
    chosen = Options(skill, resume, model, api_base, max_steps, timeout)
    converse(out.library(), Person(write, out.notice, approve), _requests(text, chat), chosen)


def _requests(first: str, chat: bool) -> Iterator[str]:
    if first or not chat:
        yield first
    while chat:
        if options.has_terminal():
            sys.stderr.write("> ")
            sys.stderr.flush()
        line = sys.stdin.readline()
        if not line or line.strip() in ("exit", "quit"):
            return
        if line.strip():
            yield line.strip()


def _history(reference: str, as_json: bool) -> None:
    from sks.operations.ask import history

    if as_json:
        out.emit(history.find(reference).messages if reference else history.listing(), compact=True)
    elif reference:
        for message in history.find(reference).messages[1:]:
            if message.get("content"):
                out.document(f"{message.get('role')}: {message['content']}")
            for call in message.get("tool_calls") or []:
                out.say(f"→ {call['function']['name']} {call['function']['arguments']}")
    else:
        from sks.cli import tables

        tables.show(
            ["Id", "Started", "Request"],
            ((it["id"], it["started"], it["request"]) for it in history.listing()),
        )


def _describe(document: "Document", declared: list["arguments.Argument"]) -> None:
    from sks.cli import tables
    from sks.skills.arguments import as_text

    out.document(f"Usage: sks run {document.skill.name} [--ARG VALUE]... [-- MORE]\n")
    out.document(f"{document.header.description}\n")
    rows = []
    for it in declared:
        without = "required" if it.required else ""
        default = without if it.default is None else as_text(it.default)
        rows.append((f"--{it.name}", "|".join(it.choices) or it.type, default, it.description))
    if rows:
        tables.show(["Argument", "Type", "Default", "Description"], rows)
    else:
        out.say("It declares no arguments.")
