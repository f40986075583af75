"""A conversation with a model, new or resumed, which answers each request as a stream of events."""

import asyncio
import json
import os
import re
from collections.abc import AsyncGenerator, Collection, Iterable
from dataclasses import dataclass
from typing import Self

from sks.ask import history
from sks.ask.endpoint import Endpoint
from sks.ask.events import Approve, End, Event, EventStream, Notice, SkillChosen
from sks.ask.exchange import Exchange
from sks.ask.history import Transcript
from sks.ask.toolbox import Toolbox
from sks.ask.workspace import Workspace
from sks.base.errors import SksError, UsageError
from sks.base.iterables import first_by
from sks.library import Library
from sks.run import prepare
from sks.run.prepare import refuse_shadow
from sks.skills.document import Document
from sks.skills.skill import Skill

MAX_REQUEST_BYTES = 1 << 20

SHORTLIST = 8
_MAX_QUERY = 16_000
_MAX_NAME = 100
_MAX_DESCRIPTION = 400
_CHOOSING = "Choose the one skill that suits the request. Reply with just its name, or with none."

_MAX_SKILL_CHARACTERS = 100_000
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
                return await asyncio.to_thread(self._library.find_one, path)
            return None  # if the skill has moved, the transcript still holds its text
        if self._options.skill:
            return await asyncio.to_thread(prepare.resolve, self._library, self._options.skill)
        return await _choose_skill(self._library, self._endpoint, request)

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


# Lets the model choose a skill from the best hits, so no prompt grows with the library.


async def _choose_skill(library: Library, endpoint: Endpoint, request: str) -> Skill | None:
    """Return the skill that the model chooses for the request, if it chooses one."""
    hits = await asyncio.to_thread(library.search, request[:_MAX_QUERY], SHORTLIST)
    skills = first_by((hit.skill for hit in hits), lambda skill: skill.name[:_MAX_NAME].casefold())
    if not skills:
        return None
    messages = [
        {"role": "system", "content": _instructions(skills.values())},
        {"role": "user", "content": request},
    ]
    name = _name_in(await endpoint.decide(messages), skills)
    if name is None:
        return None
    await asyncio.to_thread(refuse_shadow, library, skills[name])
    return skills[name]


def _instructions(skills: Iterable[Skill]) -> str:
    listed = [
        {"name": skill.name[:_MAX_NAME], "description": skill.description[:_MAX_DESCRIPTION]}
        for skill in skills
    ]
    return f"{_CHOOSING} The skills, as JSON:\n{json.dumps(listed, ensure_ascii=False)}"


def _name_in(answer: str, names: Collection[str]) -> str | None:
    """Return the name that the answer gives. Models often wrap it in thoughts or a sentence."""
    _thoughts, _, conclusion = answer.rpartition("</think>")
    bare = conclusion.strip(" \n`'\".*").casefold()
    if bare in names:
        return bare
    if bare.startswith("none"):
        return None
    mentioned = [
        name for name in names if re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", bare)
    ]
    return max(mentioned, key=len, default=None)


def _briefing(document: Document | None, folder: str) -> str:
    """Return what the model is told of its task, the user's working folder and the skill."""
    lines = [_task_line(folder)]
    if document:
        skill = document.skill
        lines.append(f"Follow the skill {skill.name}, from {skill.path}: {skill.description}")
        if skill.folder:
            lines.append(_about_folders(skill.folder))
        lines += ["", _text_of(document)]
    return "\n".join(lines)


def _updated_briefing(earlier: str, document: Document | None, folder: str) -> str:
    """Return a resumed conversation's briefing, with the folders as they are now."""
    _earlier_task, line_end, rest = earlier.partition("\n")
    if document and (skill_folder := document.skill.folder):
        rest = _ABOUT_FOLDERS.sub(lambda _: _about_folders(skill_folder), rest, count=1)
    return _task_line(folder) + line_end + rest


def _task_line(folder: str) -> str:
    return f"Carry out the user's request, with the tools if need be. The user is in {folder}."


def _about_folders(skill_folder: str) -> str:
    return (
        "Commands start in the user's folder, where results belong. "
        f"The skill's own files are in {skill_folder}, which is $SKILL_DIR: "
        'where it says scripts/NAME, use "$SKILL_DIR/scripts/NAME". Write nothing there.'
    )


def _text_of(document: Document) -> str:
    text = document.body if document.is_markdown else document.text
    shown = text[:_MAX_SKILL_CHARACTERS].strip()
    if len(text) > _MAX_SKILL_CHARACTERS:
        return f"{shown}\n[The rest was cut. Read it from the file.]"
    return shown
