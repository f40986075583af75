"""A conversation as a reader sees it: one entry for each request, reply and tool call."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from sks.operations.ask.events import DENIED
from sks.operations.ask.history import Transcript

Kind = Literal["request", "skill", "reply", "call", "notice", "failure", "stopped"]
CallState = Literal["waiting", "running", "done", "denied", "failed", "stopped"]


@dataclass
class Entry:
    """One thing that was said or done. The text of a skill or a call is its name."""

    kind: Kind
    text: str = ""
    arguments: str = ""
    state: CallState | None = None
    result: str = ""
    ticket: str = ""
    """What an approval must quote. The model's own ids for its calls may repeat."""
    revision: int = 0

    def finish(self, result: str) -> None:
        """Give a call its result."""
        self.result = result
        if result == f"Error: {DENIED}":
            self.state = "denied"
        else:
            self.state = "failed" if result.startswith("Error: ") else "done"


def call(name: str, arguments: object, state: CallState) -> Entry:
    """Return the entry of a call, in which every character of the arguments can be seen."""
    match arguments:
        case {"command": str(command), **others} if name == "bash" and not others:
            text = command
        case _:
            text = json.dumps(arguments, indent=2, ensure_ascii=False)
    return Entry("call", name, "".join(map(_visible, text)), state)


def replayed(transcript: Transcript) -> list[Entry]:
    """Return the entries of a saved conversation."""
    entries = []
    calls: dict[str, Entry] = {}
    for message in transcript.messages:
        role, content = message.get("role"), str(message.get("content") or "")
        if role == "user":
            entries.append(Entry("request", content))
        elif role == "assistant" and content:
            entries.append(Entry("reply", content))
        elif role == "tool" and message.get("tool_call_id") in calls:
            calls[message["tool_call_id"]].finish(content)
        for made in message.get("tool_calls") or []:
            function = made["function"]
            calls[made["id"]] = call(function["name"], _parsed(function["arguments"]), "stopped")
            entries.append(calls[made["id"]])
    entries.insert(1, Entry("skill", _skill_name(transcript.skill_path)))
    return entries


def _skill_name(skill_path: str | None) -> str:
    path = Path(skill_path or "")
    return path.parent.name if path.name.lower() == "skill.md" else path.stem


def _parsed(arguments: str) -> object:
    try:
        return json.loads(arguments)
    except (ValueError, RecursionError):
        return arguments


def _visible(character: str) -> str:
    return character if character.isprintable() or character in "\n\t" else ascii(character)[1:-1]
