"""A conversation with a model, new or resumed, which answers each request as a stream of events."""

import asyncio
import os
import re
from collections.abc import AsyncGenerator
from dataclasses import dataclass
from typing import Self

from sks.ask import history
from sks.ask.endpoint import Endpoint
from sks.ask.events import Approve, End, Event, EventStream, Notice, SkillChosen
from sks.ask.exchange import Exchange
from sks.ask.history import Transcript
from sks.ask.skills import SkillTools, about_folders, briefing_on
from sks.ask.toolbox import Toolbox
from sks.ask.workspace import Workspace
from sks.base.errors import SksError, UsageError
from sks.library import Library, own_loads
from sks.run import prepare
from sks.skills.document import Document
from sks.skills.skill import Skill

MAX_REQUEST_BYTES = 1 << 20

_ABOUT_FOLDERS = re.compile(r"^Commands start in .*$", re.MULTILINE)


@dataclass(frozen=True)
class AskOptions:
    """What the user may settle about a conversation."""

    skill: str | None = None
    resume: str | None = None
    model: str | None = None
    api_base: str | None = None
    max_steps: int = 20
    """The most replies of the model to one request."""
    seconds: float = 1800
    """The time limit for one request."""
    workspace: Workspace | None = None
    """The private folder to work in. A new conversation takes its id."""


class Conversation:
    """One conversation. Use it with `async with`, or `close` it.

    `folder` is the user's working folder, and `approve` is asked before each call that acts.
    A conversation that began in a private folder goes on there.
    """

    def __init__(
        self, library: Library, folder: str, approve: Approve, options: AskOptions
    ) -> None:
        self._library = library
        self._folder = os.path.abspath(folder)
        self._approve = approve
        self._options = options
        self._resumed = history.find(options.resume) if options.resume else None
        if self._resumed and options.skill:
            raise UsageError("A resumed run keeps its skill. Leave out --skill.")
        if options.workspace:
            self._folder = options.workspace.make()
        elif self._resumed and self._resumed.has_own_folder:
            self._folder = Workspace(self._resumed.id).make()
        earlier_model = self._resumed.model if self._resumed else None
        self._endpoint = Endpoint(library.config(), options.model, options.api_base, earlier_model)
        self._events = EventStream()
        self._exchange: Exchange | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    @property
    def id(self) -> str | None:
        """The id under which the history keeps it, once the first request has begun it."""
        return self._exchange.transcript.id if self._exchange else None

    def ask(self, request: str) -> AsyncGenerator[Event, None]:
        """Return the events of answering a request. An empty one goes on from the last stop.

        Cancelling the task that waits for an event, or closing the stream, stops the answer and
        ends the model's commands. The conversation can then take another request.
        """
        data = request.encode(errors="replace")
        if len(data) > MAX_REQUEST_BYTES:
            raise UsageError("The request is over 1 MB.")
        if not (request or self._resumed or self._exchange):
            raise UsageError("Say what you want done.")
        return self._events.during(lambda: self._answer(data.decode()))

    async def close(self) -> None:
        """Stop any answer, unload the servers, and let others resume the conversation."""
        await self._events.stop()
        if self._exchange:
            await self._exchange.toolbox.close()
            self._exchange.transcript.close()
        await self._endpoint.close()

    async def _answer(self, request: str) -> None:
        seconds = self._options.seconds
        try:
            async with asyncio.timeout(seconds):
                if self._exchange is None:
                    self._exchange = self._begin(request)
                await self._exchange.answer(request, self._options.max_steps)
        except TimeoutError:
            message = f"The request took over {seconds:g} s. See --timeout."
            raise SksError(message, "timeout") from None
        self._events.send(End(self._exchange.transcript.id))

    def _begin(self, request: str) -> Exchange:
        """Nothing here waits, so no stop can come between a request and its being saved."""
        skill = self._first_skill()
        document = Document.of(skill) if skill else None
        pass_env = self._library.config().pass_env
        toolbox = Toolbox(self._folder, self._library.project, pass_env, self._notify)
        transcript = self._claim_transcript(skill, request)
        is_briefed_on_it = skill and transcript.skill_path == transcript.first_skill_path
        self._brief(transcript, document if is_briefed_on_it else None)
        if document:
            toolbox.use(document)
            own_loads.record(document.skill.name)
        self._events.send(SkillChosen(transcript.id, skill))

        def take_up(loaded: Document) -> None:
            toolbox.use(loaded)
            transcript.add_skill(loaded.skill.path)
            self._events.send(SkillChosen(transcript.id, loaded.skill))

        skills = SkillTools(self._library, take_up)
        return Exchange(self._endpoint, toolbox, skills, transcript, self._events, self._approve)

    def _first_skill(self) -> Skill | None:
        if self._resumed:
            path = self._resumed.skill_path
            # If the skill has moved, the transcript still holds its text.
            return self._library.find_one(path) if path and os.path.exists(path) else None
        name = self._options.skill
        return prepare.resolve(self._library, name) if name else None

    def _brief(self, transcript: Transcript, document: Document | None) -> None:
        """Start the transcript. A resumed one learns today's folders, and its file stays as is."""
        if not transcript.messages:
            transcript.add({"role": "system", "content": _briefing(document, self._folder)})
        elif (first := transcript.messages[0]).get("role") == "system":
            first["content"] = _updated_briefing(first["content"], document, self._folder)

    def _claim_transcript(self, skill: Skill | None, request: str) -> Transcript:
        if self._resumed:
            self._resumed.claim()
            return self._resumed
        own_id = self._options.workspace.id if self._options.workspace else None
        skill_path = skill.path if skill else None
        return Transcript.start(request, self._endpoint.model, skill_path, own_id)

    def _notify(self, message: str) -> None:
        self._events.send(Notice(message))


def _briefing(document: Document | None, folder: str) -> str:
    """Return what the model is told of its task, the user's working folder and any skill."""
    return f"{_task_line(folder)}\n{briefing_on(document)}" if document else _task_line(folder)


def _updated_briefing(earlier: str, document: Document | None, folder: str) -> str:
    """Return a resumed conversation's briefing, with the folders as they are now."""
    _earlier_task, line_end, rest = earlier.partition("\n")
    if document and (skill_folder := document.skill.folder):
        rest = _ABOUT_FOLDERS.sub(lambda _: about_folders(skill_folder), rest, count=1)
    return _task_line(folder) + line_end + rest


def _task_line(folder: str) -> str:
    return f"Carry out the user's request, with the tools if need be. The user is in {folder}."
