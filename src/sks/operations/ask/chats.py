"""The conversations of a front end whose user comes and goes. Each has a private folder."""

import asyncio

from sks.base.errors import SksError, UsageError
from sks.library import Library
from sks.operations.ask import entries, history, workspace
from sks.operations.ask.answer import Answer
from sks.operations.ask.history import Overview
from sks.operations.ask.workspace import Workspace


class Chats:
    """Holds the last answer of each conversation. `close` it to end those that are running."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._answers: dict[str, Answer] = {}
        self._unmentioned: dict[str, list[str]] = {}
        """The attachments of which each conversation's model has not been told."""

    def has_endpoint(self) -> bool:
        from sks.operations.ask import endpoint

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
        return Answer(entries.replayed(history.find(conversation)) if size else [])

    def attach(self, conversation: str, name: str, data: bytes) -> str:
        """Save a file, which the next request will mention, and return its name."""
        saved = self.folder(conversation).attach(name, data)
        self._unmentioned.setdefault(conversation, []).append(saved)
        return saved

    async def ask(self, conversation: str, request: str) -> int:
        """Begin to answer a request, and return its place among the entries."""
        from sks.operations.ask.conversation import AskOptions, Conversation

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
