"""A conversation with a model, new or resumed, which answers each request as a stream of events."""

import asyncio
import os
from collections.abc import AsyncGenerator
from dataclasses import dataclass
from typing import Self

from sks.base.errors import SksError, UsageError
from sks.library import Library
from sks.operations.ask import briefing, history, shortlist
from sks.operations.ask.endpoint import Endpoint
from sks.operations.ask.events import Approve, End, Event, Notice, SkillChosen
from sks.operations.ask.exchange import Exchange
from sks.operations.ask.history import Transcript
from sks.operations.ask.stream import EventStream
from sks.operations.ask.toolbox import Toolbox
from sks.operations.ask.workspace import Workspace
from sks.operations.run import choice
from sks.skills.document import Document
from sks.skills.skill import Skill

MAX_REQUEST_BYTES = 1 << 20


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

    `folder` is the user's working folder, and `approve` is asked before every tool call.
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
                    self._exchange = self._begin(await self._skill_for(request), request)
                await self._exchange.answer(request, self._options.max_steps)
        except TimeoutError:
            message = f"The request took over {seconds:g} s. See --timeout."
            raise SksError(message, "timeout") from None
        self._events.send(End(self._exchange.transcript.id))

    async def _skill_for(self, request: str) -> Skill | None:
        if self._resumed:
            path = self._resumed.skill_path
            if path and os.path.exists(path):
                return await asyncio.to_thread(self._library.only, path)
            return None  # if the skill has moved, the transcript still holds its text
        if self._options.skill:
            return await asyncio.to_thread(choice.resolve, self._library, self._options.skill)
        return await shortlist.choose(self._library, self._endpoint, request)

    def _begin(self, skill: Skill | None, request: str) -> Exchange:
        document = Document.of(skill) if skill else None
        pass_env = self._library.config().pass_env
        toolbox = Toolbox(document, self._folder, self._library.project, pass_env, self._notify)
        transcript = self._claim_transcript(skill, request)
        self._brief(transcript, document)
        self._events.send(SkillChosen(transcript.id, skill))
        return Exchange(self._endpoint, toolbox, transcript, self._events, self._approve)

    def _brief(self, transcript: Transcript, document: Document | None) -> None:
        """Start the transcript. A resumed one learns today's folders, and its file stays as is."""
        if not transcript.messages:
            transcript.add({"role": "system", "content": briefing.briefing(document, self._folder)})
        elif (first := transcript.messages[0]).get("role") == "system":
            first["content"] = briefing.updated(first["content"], document, self._folder)

    def _claim_transcript(self, skill: Skill | None, request: str) -> Transcript:
        if self._resumed:
            self._resumed.claim()
            return self._resumed
        own_id = self._options.workspace.id if self._options.workspace else None
        skill_path = skill.path if skill else None
        return Transcript.start(request, self._endpoint.model, skill_path, own_id)

    def _notify(self, message: str) -> None:
        self._events.send(Notice(message))
