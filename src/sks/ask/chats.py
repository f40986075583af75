"""The conversations of a front end whose user comes and goes. Each has a private folder."""

import asyncio
import os
from contextlib import closing, suppress
from typing import NamedTuple

from sks.ask import history, workspace
from sks.ask.history import Overview
from sks.ask.thread import Thread
from sks.ask.workspace import Workspace
from sks.base.errors import SksError, UsageError
from sks.base.text import one_line
from sks.library import Library
from sks.storage import trash
from sks.storage.plan import Consent, carry_out
from sks.storage.trash import Trashed

MAX_TITLE = 200


class Listed(NamedTuple):
    id: str
    title: str
    """It is empty if nothing has been asked yet."""
    started: str | None
    is_running: bool
    is_waiting: bool


class Chats:
    """Holds the thread of each conversation. `close` it to end the answers that are running."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._threads: dict[str, Thread] = {}

    def has_endpoint(self) -> bool:
        from sks.ask import endpoint

        return endpoint.is_set(self._library.config())

    def create(self) -> str:
        """Make the folder of a new conversation, and return its id."""
        folder = Workspace(history.new_id())
        folder.make()
        return folder.id

    def listing(self) -> list[Listed]:
        """Return the conversations that have only a folder so far, and then the history."""
        begun = history.listing()
        known = {overview.id for overview in begun}
        new = [Overview(id_, None, None, None) for id_ in workspace.ids() if id_ not in known]
        return [self._listed(overview) for overview in new + begun]

    def folder(self, conversation: str) -> Workspace:
        """Return a conversation's private folder, which is never one that a terminal was in."""
        folder = Workspace(conversation)
        if not (folder.exists() or history.size_of(conversation)):
            raise SksError("There is no such conversation.", "conversation_not_found")
        return folder

    def thread(self, conversation: str) -> Thread:
        """Return a conversation as it is now, with whatever another sks has added."""
        self.folder(conversation)
        if conversation not in self._threads or self._threads[conversation].is_stale():
            self._threads[conversation] = Thread(conversation)
        return self._threads[conversation]

    async def ask(self, conversation: str, request: str) -> None:
        """Save a request, and begin to answer it."""
        if not request.strip():
            raise UsageError("Say what you want done.")
        folder = self.folder(conversation)
        if attached := folder.unmentioned():
            request += f"\n\nAttached, in the working folder: {', '.join(attached)}"
        await self._start(folder, request)
        if attached:
            folder.note(unmentioned=[one for one in folder.unmentioned() if one not in attached])

    async def retry(self, conversation: str) -> None:
        """Go on from where the last answer failed or was stopped."""
        if not self.thread(conversation).is_unfinished:
            raise SksError("There is nothing to retry.", "busy")
        await self._start(self.folder(conversation), "")

    def rename(self, conversation: str, title: str) -> None:
        """Without a title, a conversation is listed by its first request."""
        self.folder(conversation).note(title=one_line(title)[:MAX_TITLE])

    def remove_file(self, conversation: str, name: str) -> None:
        file = self.folder(conversation).file(name)
        carry_out(Consent(), trash.put, Trashed(name=name, kind="attachment", paths=[file.path]))

    async def delete(self, conversation: str) -> None:
        """End any answer, and move the conversation to the trash with its files."""
        folder = self.folder(conversation)
        if thread := self._threads.pop(conversation, None):
            await thread.stop()
        await asyncio.to_thread(self._put_in_trash, folder)

    async def close(self) -> None:
        await asyncio.gather(*(thread.stop() for thread in self._threads.values()))

    async def _start(self, folder: Workspace, request: str) -> None:
        from sks.ask.conversation import AskOptions, Conversation

        thread = self.thread(folder.id)
        if thread.is_running:
            raise SksError("The last request is still being answered.", "busy")
        resume = folder.id if history.size_of(folder.id) else None
        options = AskOptions(resume=resume, workspace=folder)
        talk = Conversation(self._library, folder.path, thread.approve, options)
        await thread.start(talk, request)

    def _listed(self, overview: Overview) -> Listed:
        title = (overview.request or "").strip().partition("\n")[0]
        with suppress(SksError):  # the conversation's own page says what is damaged
            title = Workspace(overview.id).notes().title or title
        thread = self._threads.get(overview.id)
        is_running, is_waiting = (
            (thread.is_running, thread.is_waiting) if thread else (False, False)
        )
        return Listed(overview.id, title, overview.started, is_running, is_waiting)

    def _put_in_trash(self, folder: Workspace) -> None:
        title = next((one.title for one in self.listing() if one.id == folder.id), "")
        parts = [history.path_of(folder.id), folder.path, folder.notes_path]
        paths = list(filter(os.path.lexists, parts))
        trashed = Trashed(name=title or folder.id, kind="conversation", paths=paths)
        if history.size_of(folder.id):
            with closing(history.find(folder.id)) as transcript:
                transcript.claim()  # this raises if another sks is adding to it
        carry_out(Consent(), trash.put, trashed)
