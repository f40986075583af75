"""Runs an `sks ask` conversation in the terminal: requests, approvals, output and signals."""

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
from sks.ask.events import (
    Event,
    Notice,
    SkillChosen,
    TextDelta,
    ToolCall,
    ToolResult,
    parse_exit_code,
)
from sks.base.text import replace_controls
from sks.cli import options, streams

STDIN_WAIT_SECONDS = 10


def run_conversation(
    requests: Iterable[str], ask_options: AskOptions, auto_approve: bool, as_json: bool
) -> None:
    """Answer each request. They are read outside the event loop, so Ctrl-C works at a prompt."""
    _treat_termination_as_ctrl_c()
    approve = _approve_all if auto_approve else _ask_to_approve_call
    conversation = Conversation(streams.open_library(), os.getcwd(), approve, ask_options)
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
                streams.notice(f"To continue: sks ask --resume {conversation.id} REQUEST")


def read_requests(first: str) -> Iterator[str]:
    """Yield the first request, if there is one, and then each line of standard input."""
    if first:
        yield first
    while True:
        if options.has_terminal():
            streams.write(sys.stderr, "> ")
        line = sys.stdin.readline()
        request = line.strip()
        if not line or request in ("exit", "quit"):
            return
        if request:
            yield request


def read_piped_input(must_wait: bool) -> str:
    """Return what is piped or redirected in. Approvals are then read from the terminal.

    Unless `must_wait`, a silent pipe times out, since some programs leave stdin open and never
    write.
    """
    if not (must_wait or _has_piped_input()):
        return ""
    text = streams.read_input("-").strip()
    if text and sys.stderr.isatty():
        with suppress(OSError):
            sys.stdin = open("/dev/tty")  # noqa: SIM115
    return text


def _has_piped_input() -> bool:
    """Return whether stdin is a pipe or file with data, and tell the user."""
    if sys.stdin is None or sys.stdin.isatty():
        return False
    if os.name == "posix" and not select.select([0], [], [], STDIN_WAIT_SECONDS)[0]:
        streams.notice(
            f"Nothing arrived on standard input for {STDIN_WAIT_SECONDS} seconds, so it is not "
            "sent. To wait for it, end the request with a lone -. To skip the wait, add "
            "</dev/null."
        )
        return False
    try:
        if not cast(BufferedReader, sys.stdin.buffer).peek(1):
            return False
    except OSError:  # nohup opens it for writing
        return False
    streams.notice("Reading standard input, to send it with the request.")
    return True


def _treat_termination_as_ctrl_c() -> None:
    """Raise `KeyboardInterrupt` on these signals too, which kills the model's commands."""
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.default_int_handler)


async def _approve_all(_call: ToolCall) -> bool:
    return True


async def _ask_to_approve_call(_call: ToolCall) -> bool:
    """Ask about the call just shown. This blocks the loop, as Ctrl-C can't stop a thread."""
    if not options.has_terminal():
        streams.notice(
            "Denied, because there is no terminal to ask on. To run every call, pass "
            "--auto-approve."
        )
    return options.ask_yes_no("Run it?")


async def _print_records(events: AsyncGenerator[Event, None]) -> None:
    async with aclosing(events):
        async for event in events:
            streams.print_json(event, compact=True)
            if isinstance(event, ToolCall):  # stdout may be a pipe that the approver can't see
                _print_event(event)


async def _print_for_people(events: AsyncGenerator[Event, None]) -> None:
    answer = _AnswerPrinter()
    try:
        async with aclosing(events):
            async for event in events:
                if isinstance(event, TextDelta):
                    answer.write(event.text)
                else:
                    answer.end_line()
                    _print_event(event)
    finally:
        answer.end_line()


def _print_event(event: Event) -> None:
    """Print an event other than answer text on stderr."""
    match event:
        case SkillChosen(skill=skill) if skill:
            streams.notice(f"Using {skill.name} ({skill.path})")
        case ToolCall(name=name, arguments=arguments, folder=folder):
            # Print JSON on one line, so that nothing can hide behind newlines or escapes.
            place = f" in {folder}" if folder else ""
            streams.notice(f"→ {name} {json.dumps(arguments, ensure_ascii=False)}{place}")
        case ToolResult(name=name, failure=failure) if failure:
            streams.notice(f"✗ {name}: {failure}")
        case ToolResult(name=name, content=content) if code := parse_exit_code(content):
            streams.notice(f"✗ {name}: exit code {code}")
        case Notice(message=message):
            streams.notice(message)


class _AnswerPrinter:
    """Prints the model's text on stdout, tracking whether it stopped mid-line."""

    def __init__(self) -> None:
        self._is_mid_line = False

    def write(self, text: str) -> None:
        sys.stdout.write(replace_controls(text))
        sys.stdout.flush()
        self._is_mid_line = not text.endswith("\n")

    def end_line(self) -> None:
        if self._is_mid_line:
            self.write("\n")
