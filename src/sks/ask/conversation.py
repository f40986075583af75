"""A new or resumed conversation with a model, which answers each request as a stream of events."""

import asyncio
import os
import re
from collections.abc import AsyncGenerator
from dataclasses import dataclass
from typing import Self

from sks.ask import history
from sks.ask.agent_loop import AgentLoop
from sks.ask.events import AnswerEnd, Approve, Event, EventStream, Notice, SkillChosen
from sks.ask.folders import Folders
from sks.ask.history import Transcript
from sks.ask.skill_tools import SkillTools, format_folder_instructions, format_skill_instructions
from sks.ask.toolbox import Toolbox
from sks.ask.workspace import Workspace
from sks.base.errors import SksError, UsageError
from sks.base.message import Message
from sks.library import Library
from sks.llm.endpoint import Endpoint
from sks.run import prepare
from sks.skills.document import SkillDocument
from sks.skills.skill import Skill
from sks.usage import loads_via_sks

MAX_REQUEST_BYTES = 1 << 20

_FOLDER_INSTRUCTIONS = re.compile(r"^Commands start in .*$", re.MULTILINE)


@dataclass(frozen=True)
class AskOptions:
    skill: str | None = None
    resume: str | None = None
    model: str | None = None
    api_base: str | None = None
    max_steps: int = 20
    """The maximum number of model replies for one request."""
    seconds: float = 1800
    """The time limit for one request."""
    workspace: Workspace | None = None
    """A private folder, for attachments and results. A new conversation takes its id."""


class Conversation:
    """One conversation. Use it with `async with`, or `close` it.

    `folder` is the user's working folder, and `approve` is called before each tool call with side
    effects. A conversation that began with a private folder keeps it.
    """

    def __init__(
        self, library: Library, folder: str, approve: Approve, options: AskOptions
    ) -> None:
        self._library = library
        self._approve = approve
        self._options = options
        self._resumed = history.find_transcript(options.resume) if options.resume else None
        if self._resumed and options.skill:
            raise UsageError(Message("A resumed conversation keeps its skill. Leave out --skill."))
        workspace = options.workspace
        if not workspace and self._resumed and self._resumed.has_own_folder:
            workspace = Workspace(self._resumed.id)
        self._folders = Folders(os.path.abspath(folder), workspace.create() if workspace else None)
        earlier_model = self._resumed.model if self._resumed else None
        self._endpoint = Endpoint(library.config(), options.model, options.api_base, earlier_model)
        self._events = EventStream()
        self._agent_loop: AgentLoop | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    @property
    def id(self) -> str | None:
        """Its id in the history, or None before the first request."""
        return self._agent_loop.transcript.id if self._agent_loop else None

    def ask(self, request: str) -> AsyncGenerator[Event, None]:
        """Answer a request as a stream of events. An empty request continues an unfinished answer.

        Cancelling the consuming task, or closing the stream, stops the answer and kills the model's
        commands. The conversation can then take another request.
        """
        data = request.encode(errors="replace")
        if len(data) > MAX_REQUEST_BYTES:
            raise UsageError(Message("The request is over 1 MB."))
        if not (request or self._resumed or self._agent_loop):
            raise UsageError(Message("The request is empty. Type what you want done."))
        return self._events.run(lambda: self._answer_request(data.decode()))

    async def close(self) -> None:
        """Stop any answer, disconnect the servers, and release the transcript."""
        await self._events.stop()
        if self._agent_loop:
            await self._agent_loop.toolbox.close()
            self._agent_loop.transcript.close()
        await self._endpoint.close()

    async def _answer_request(self, request: str) -> None:
        seconds = self._options.seconds
        try:
            async with asyncio.timeout(seconds):
                if self._agent_loop is None:
                    self._agent_loop = self._create_agent_loop(request)
                await self._agent_loop.answer(request, self._options.max_steps)
        except TimeoutError:
            message = Message(
                "The request took over {seconds:g} seconds. To allow longer, pass --timeout.",
                seconds=seconds,
            )
            raise SksError(message, "timeout") from None
        self._events.send(AnswerEnd(self._agent_loop.transcript.id))

    def _create_agent_loop(self, request: str) -> AgentLoop:
        """This never awaits, so a cancellation can't lose a request before it is saved."""
        skill = self._find_initial_skill()
        document = SkillDocument.read(skill) if skill else None
        pass_env = self._library.config().pass_env
        toolbox = Toolbox(self._folders, self._library.project, pass_env, self._send_notice)
        transcript = self._open_and_lock_transcript(skill, request)
        is_in_system_prompt = skill and transcript.skill_path == transcript.first_skill_path
        self._set_system_prompt(transcript, document if is_in_system_prompt else None)
        if document:
            toolbox.add_scripts_as_tools(document)
            loads_via_sks.record_load(document.skill.name)
        self._events.send(SkillChosen(transcript.id, skill))

        def on_skill_loaded(loaded: SkillDocument) -> None:
            toolbox.add_scripts_as_tools(loaded)
            transcript.add_skill(loaded.skill.path)
            self._events.send(SkillChosen(transcript.id, loaded.skill))

        skills = SkillTools(self._library, on_skill_loaded)
        return AgentLoop(self._endpoint, toolbox, skills, transcript, self._events, self._approve)

    def _find_initial_skill(self) -> Skill | None:
        if self._resumed:
            path = self._resumed.skill_path
            # If the skill has moved, the transcript still holds its text.
            return self._library.find_one(path) if path and os.path.exists(path) else None
        name = self._options.skill
        return prepare.find_runnable(self._library, name) if name else None

    def _set_system_prompt(self, transcript: Transcript, document: SkillDocument | None) -> None:
        """For a resumed conversation, update the folders in memory only."""
        if not transcript.messages:
            transcript.add(
                {"role": "system", "content": _build_system_prompt(document, self._folders)}
            )
        elif (first := transcript.messages[0]).get("role") == "system":
            first["content"] = _update_system_prompt(first["content"], document, self._folders)

    def _open_and_lock_transcript(self, skill: Skill | None, request: str) -> Transcript:
        if self._resumed:
            self._resumed.acquire_lock()
            return self._resumed
        own_id = self._options.workspace.id if self._options.workspace else None
        skill_path = skill.path if skill else None
        return Transcript.start(request, self._endpoint.model, skill_path, own_id)

    def _send_notice(self, message: str) -> None:
        self._events.send(Notice(message))


def _build_system_prompt(document: SkillDocument | None, folders: Folders) -> str:
    return (
        f"{_format_base_system_prompt(folders)}\n{format_skill_instructions(document)}"
        if document
        else _format_base_system_prompt(folders)
    )


def _update_system_prompt(earlier: str, document: SkillDocument | None, folders: Folders) -> str:
    _earlier_task, line_end, rest = earlier.partition("\n")
    if document and (skill_folder := document.skill.folder):
        rest = _FOLDER_INSTRUCTIONS.sub(
            lambda _: format_folder_instructions(skill_folder), rest, count=1
        )
    return _format_base_system_prompt(folders) + line_end + rest


def _format_base_system_prompt(folders: Folders) -> str:
    return (
        f"Carry out the user's request, with the tools if need be. {folders.describe_for_model()}"
    )
