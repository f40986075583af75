"""Holds a conversation of `sks ask` in the terminal: requests, approvals, output and signals."""

import asyncio
import json
import os
import select
import signal
import sys
from collections.abc import AsyncGenerator, Iterable, Iterator
from contextlib import aclosing, suppress
from io import BufferedReader
from typing import cast

from sks.ask.conversation import AskOptions, Conversation
from sks.ask.events import Event, Notice, SkillChosen, Text, ToolCall, ToolResult, exit_code_in
from sks.base.text import printable
from sks.cli import options, out

SILENT_SECONDS = 10


def converse(
    requests: Iterable[str], chosen: AskOptions, auto_approve: bool, as_json: bool
) -> None:
    """Answer each request. They are read outside the event loop, so Ctrl-C works at a prompt."""
    _treat_termination_as_ctrl_c()
    approve = _approve_all if auto_approve else _ask_user
    conversation = Conversation(out.library(), os.getcwd(), approve, chosen)
    show = _print_records if as_json else _print_for_people
    with asyncio.Runner() as runner:
        try:
            for request in requests:
                runner.run(show(conversation.ask(request)))
        finally:
            for task in asyncio.all_tasks(runner.get_loop()):
                task.cancel()
            runner.run(conversation.close())
            if conversation.id:
                out.notice(f"To go on: sks ask --resume {conversation.id} REQUEST")


def typed_requests(first: str) -> Iterator[str]:
    """Yield the first request, if there is one, and then each line of standard input."""
    if first:
        yield first
    while True:
        if options.has_terminal():
            out.write(sys.stderr, "> ")
        line = sys.stdin.readline()
        request = line.strip()
        if not line or request in ("exit", "quit"):
            return
        if request:
            yield request


def piped_input(must_wait: bool) -> str:
    """Return what is piped or redirected in. Approvals then come from the terminal.

    A program may leave a pipe open that it never writes to, so by default silence is not awaited.
    """
    if not (must_wait or _has_input()):
        return ""
    text = out.read_input("-").strip()
    if text and sys.stderr.isatty():
        with suppress(OSError):
            sys.stdin = open("/dev/tty")  # noqa: SIM115
    return text


def _has_input() -> bool:
    """Tell whether standard input is a pipe or a file with something in it, and say so."""
    if sys.stdin is None or sys.stdin.isatty():
        return False
    if os.name == "posix" and not select.select([0], [], [], SILENT_SECONDS)[0]:
        out.notice(
            f"Standard input was silent for {SILENT_SECONDS} s, so it is not sent. "
            "To wait for it, end the request with a lone -. To skip the wait, add </dev/null."
        )
        return False
    try:
        if not cast(BufferedReader, sys.stdin.buffer).peek(1):
            return False
    except OSError:  # nohup opens it for writing
        return False
    out.notice("Reading standard input, which is sent too.")
    return True


def _treat_termination_as_ctrl_c() -> None:
    """Have these signals unwind the program as Ctrl-C does, which ends the model's commands."""
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.default_int_handler)


async def _approve_all(_call: ToolCall) -> bool:
    return True


async def _ask_user(_call: ToolCall) -> bool:
    """Ask about the call just shown. It blocks the event loop: Ctrl-C can't stop a thread."""
    if not options.has_terminal():
        out.notice("Without a terminal the answer is no. --auto-approve runs every call.")
    return options.ask("Run it?")


async def _print_records(events: AsyncGenerator[Event, None]) -> None:
    async with aclosing(events):
        async for event in events:
            out.emit(event, compact=True)
            if isinstance(event, ToolCall):  # stdout may be a pipe that the approver can't see
                _report(event)


async def _print_for_people(events: AsyncGenerator[Event, None]) -> None:
    answer = _Answer()
    try:
        async with aclosing(events):
            async for event in events:
                if isinstance(event, Text):
                    answer.write(event.text)
                else:
                    answer.end_line()
                    _report(event)
    finally:
        answer.end_line()


def _report(event: Event) -> None:
    """Tell on stderr what goes on besides the answer."""
    match event:
        case SkillChosen(skill=skill) if skill:
            out.notice(f"Using {skill.name} ({skill.path})")
        case ToolCall(name=name, arguments=arguments):
            # JSON on one line: what the user approves can't hide behind line ends or escapes.
            out.notice(f"→ {name} {json.dumps(arguments, ensure_ascii=False)}")
        case ToolResult(name=name, failure=failure) if failure:
            out.notice(f"✗ {name}: {failure}")
        case ToolResult(name=name, content=content) if code := exit_code_in(content):
            out.notice(f"✗ {name}: exit code {code}")
        case Notice(message=message):
            out.notice(message)


class _Answer:
    """The model's text on stdout, which may stop in the middle of a line."""

    def __init__(self) -> None:
        self._is_mid_line = False

    def write(self, text: str) -> None:
        sys.stdout.write(printable(text))
        sys.stdout.flush()
        self._is_mid_line = not text.endswith("\n")

    def end_line(self) -> None:
        if self._is_mid_line:
            self.write("\n")
