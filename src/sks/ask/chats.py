"""The conversations of a front end whose user comes and goes. Each has a private folder."""

import asyncio
import json
import secrets
from contextlib import aclosing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from sks.ask import history, workspace
from sks.ask.events import DENIED, Event, Notice, SkillChosen, Text, ToolCall, ToolResult
from sks.ask.history import Overview, Transcript
from sks.ask.workspace import Workspace
from sks.base.errors import SksError, UsageError, explained
from sks.library import Library

if TYPE_CHECKING:
    from sks.ask.conversation import Conversation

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


class Answer:
    """The entries of a conversation, which grow as a request is answered."""

    def __init__(self, earlier: list[Entry]) -> None:
        self.entries = earlier
        self.revision = 0
        """It rises with each change, and the entry that changed is marked with it."""
        self.is_running = False
        self.transcript_size = 0
        """The size of the transcript when the answer ended."""
        self._changed = asyncio.Event()
        self._call: Entry | None = None
        self._decision: asyncio.Future[bool] | None = None
        self._task: asyncio.Task[None] | None = None

    async def start(self, conversation: "Conversation", request: str) -> None:
        """Begin to answer. The conversation is closed at the end, so that others can resume it."""
        self.is_running = True
        self._add(Entry("request", request))
        self._task = asyncio.create_task(self._run(conversation, request))
        await asyncio.sleep(0)  # a task that is cancelled before its first step can't tidy up

    async def approve(self, _call: ToolCall) -> bool:
        assert self._decision
        return await self._decision

    def decide(self, ticket: str, is_allowed: bool) -> None:
        """Allow or deny the waiting call, if it is the one with this ticket."""
        call, decision = self._call, self._decision
        if not (call and decision) or call.ticket != ticket or decision.done():
            raise SksError("That call is no longer waiting.", "busy")
        decision.set_result(is_allowed)
        call.state = "running" if is_allowed else "denied"
        self._mark(call)

    async def stop(self) -> None:
        """End the answer and the model's commands."""
        if self._task:
            if not self._task.cancelling():
                self._task.cancel()
            await asyncio.wait([self._task])

    async def wait_for_change(self, revision: int, seconds: float) -> None:
        if self.is_running and revision == self.revision:
            self._changed.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), seconds)

    async def _run(self, conversation: "Conversation", request: str) -> None:
        try:
            async with conversation, aclosing(conversation.ask(request)) as events:
                async for event in events:
                    self._take(event)
        except (SksError, OSError) as error:
            self._add(Entry("failure", str(explained(error))))
        except asyncio.CancelledError:
            self._add(Entry("stopped"))
            raise
        finally:
            if self._call:
                self._call.state = "stopped"
                self._mark(self._call)
                self._call = None
            self.transcript_size = history.size_of(conversation.id) if conversation.id else 0
            self.is_running = False
            self._changed.set()

    def _take(self, event: Event) -> None:
        match event:
            case SkillChosen(skill=skill) if all(one.kind != "skill" for one in self.entries):
                self._add(Entry("skill", skill.name if skill else ""))
            case Text(text) if self.entries[-1].kind == "reply":
                self.entries[-1].text += text
                self._mark(self.entries[-1])
            case Text(text):
                self._add(Entry("reply", text))
            case ToolCall(name=name, arguments=arguments):
                self._call = _call_entry(name, arguments, "waiting")
                self._call.ticket = secrets.token_hex(8)
                self._decision = asyncio.get_running_loop().create_future()
                self._add(self._call)
            case ToolResult():
                self._finish_call(event)
            case Notice(message):
                self._add(Entry("notice", message))

    def _finish_call(self, result: ToolResult) -> None:
        call, self._call = self._call, None
        if call is None:  # it was invalid, so nobody was asked
            call = Entry("call", result.name)
            self.entries.append(call)
        call.finish(result.content)
        self._mark(call)

    def _add(self, entry: Entry) -> None:
        self.entries.append(entry)
        self._mark(entry)

    def _mark(self, entry: Entry) -> None:
        self.revision += 1
        entry.revision = self.revision
        self._changed.set()


class Chats:
    """Holds the last answer of each conversation. `close` it to end those that are running."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._answers: dict[str, Answer] = {}
        self._unmentioned: dict[str, list[str]] = {}
        """The attachments of which each conversation's model has not been told."""

    def has_endpoint(self) -> bool:
        from sks.ask import endpoint

        return endpoint.is_set(self._library.config())

    def create(self) -> str:
        """Make the folder of a new conversation, and return its id."""
        folder = Workspace(history.new_id())
        folder.make()
        return folder.id

    def listing(self) -> list[Overview]:
        """Return the conversations that have only a folder so far, and then the history."""
        begun = history.listing()
        known = {overview.id for overview in begun}
        return [
            Overview(id_, None, None, None) for id_ in workspace.ids() if id_ not in known
        ] + begun

    def folder(self, conversation: str) -> Workspace:
        """Return a conversation's private folder, which is never one that a terminal was in."""
        folder = Workspace(conversation)
        if not (folder.exists() or history.size_of(conversation)):
            raise SksError("There is no such conversation.", "conversation_not_found")
        return folder

    def current(self, conversation: str) -> Answer:
        """Return a conversation as it is now, with whatever another sks has added."""
        self.folder(conversation)
        size = history.size_of(conversation)
        answer = self._answers.get(conversation)
        if answer and (answer.is_running or answer.transcript_size == size):
            return answer
        return Answer(replayed(history.find(conversation)) if size else [])

    def attach(self, conversation: str, name: str, data: bytes) -> str:
        """Save a file, which the next request will mention, and return its name."""
        saved = self.folder(conversation).attach(name, data)
        self._unmentioned.setdefault(conversation, []).append(saved)
        return saved

    async def ask(self, conversation: str, request: str) -> int:
        """Begin to answer a request, and return its place among the entries."""
        from sks.ask.conversation import AskOptions, Conversation

        if not request.strip():
            raise UsageError("Say what you want done.")
        before = self.current(conversation)
        if before.is_running:
            raise SksError("The last request is still being answered.", "busy")
        answer = Answer(before.entries)
        answer.revision = before.revision
        folder = self.folder(conversation)
        resume = conversation if history.size_of(conversation) else None
        options = AskOptions(resume=resume, workspace=folder)
        talk = Conversation(self._library, folder.path, answer.approve, options)
        if attached := self._unmentioned.pop(conversation, None):
            request += f"\n\nAttached, in the working folder: {', '.join(attached)}"
        self._answers[conversation] = answer
        place = len(answer.entries)
        await answer.start(talk, request)
        return place

    async def close(self) -> None:
        await asyncio.gather(*(answer.stop() for answer in self._answers.values()))


def _call_entry(name: str, arguments: object, state: CallState) -> Entry:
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
            calls[made["id"]] = _call_entry(
                function["name"], _parsed(function["arguments"]), "stopped"
            )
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
