"""Manages the web page's conversations, which run in the background, each in a private folder."""

import asyncio
import os
from contextlib import closing, suppress
from typing import NamedTuple

from sks.ask import history, workspace
from sks.ask.events import ATTACHED
from sks.ask.history import ConversationSummary
from sks.ask.thread import ChatThread
from sks.ask.workspace import Workspace
from sks.base.errors import SksError, UsageError
from sks.base.message import Message
from sks.base.text import to_single_line
from sks.changes import trash
from sks.changes.consent import Consent
from sks.changes.execute import execute
from sks.changes.trash import TrashEntry
from sks.library import Library

MAX_TITLE = 200


class ChatSummary(NamedTuple):
    id: str
    title: str
    """Empty if nothing has been asked yet."""
    started: str | None
    is_running: bool
    is_waiting: bool


class ChatManager:
    """Holds each conversation's thread. `close` stops the running answers."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._threads: dict[str, ChatThread] = {}

    def has_endpoint(self) -> bool:
        from sks.llm import endpoint

        return endpoint.is_configured(self._library.config())

    def create(self) -> str:
        """Create a new conversation's folder, and return its id."""
        folder = Workspace(history.make_conversation_id())
        folder.create()
        return folder.id

    def list_chats(self) -> list[ChatSummary]:
        """List the conversations that have only a folder so far, followed by the history."""
        begun = history.list_conversations()
        known = {summary.id for summary in begun}
        new = [
            ConversationSummary(id_, None, None, None)
            for id_ in workspace.list_workspace_ids()
            if id_ not in known
        ]
        return [self._summarize_chat(summary) for summary in new + begun]

    def get_workspace(self, conversation: str) -> Workspace:
        """Return a conversation's private folder, even if it was started in a terminal."""
        folder = Workspace(conversation)
        if not (folder.exists() or history.get_transcript_size(conversation)):
            raise SksError(Message("There is no such conversation."), "conversation_not_found")
        return folder

    def get_thread(self, conversation: str) -> ChatThread:
        """Return a conversation's current state, including what other processes added."""
        self.get_workspace(conversation)
        if conversation not in self._threads or self._threads[conversation].is_stale():
            self._threads[conversation] = ChatThread(conversation)
        return self._threads[conversation]

    async def ask(self, conversation: str, request: str) -> None:
        """Save a request, and start answering it."""
        if not request.strip():
            raise UsageError(Message("The request is empty. Type what you want done."))
        folder = self.get_workspace(conversation)
        unsent = [*_list_rejected_attachments(folder), *folder.list_unsent_attachments()]
        if attached := list(dict.fromkeys(unsent)):
            request += ATTACHED + ", ".join(attached)
        await self._start_answer(folder, request)
        if attached:
            folder.update_metadata(
                unmentioned=[
                    item for item in folder.list_unsent_attachments() if item not in attached
                ]
            )

    async def retry(self, conversation: str) -> None:
        """Continue from where the last answer failed or was stopped."""
        if not self.get_thread(conversation).is_unfinished:
            raise SksError(Message("There is nothing to retry."), "busy")
        await self._start_answer(self.get_workspace(conversation), "")

    def rename(self, conversation: str, title: str) -> None:
        """With an empty title, a conversation is listed by its first request."""
        self.get_workspace(conversation).update_metadata(title=to_single_line(title)[:MAX_TITLE])

    def remove_file(self, conversation: str, name: str) -> None:
        file = self.get_workspace(conversation).get_file(name)
        execute(
            Consent(),
            trash.move_to_trash,
            TrashEntry(name=name, kind="attachment", paths=[file.path]),
        )

    async def delete(self, conversation: str) -> None:
        """Stop any answer, and move the conversation and its files to the trash."""
        folder = self.get_workspace(conversation)
        if thread := self._threads.pop(conversation, None):
            await thread.stop()
        await asyncio.to_thread(self._move_to_trash, folder)

    async def close(self) -> None:
        await asyncio.gather(*(thread.stop() for thread in self._threads.values()))

    async def _start_answer(self, folder: Workspace, request: str) -> None:
        from sks.ask.conversation import AskOptions, Conversation

        thread = self.get_thread(folder.id)
        if thread.is_running:
            raise SksError(Message("The last request is still being answered."), "busy")
        resume = folder.id if history.get_transcript_size(folder.id) else None
        options = AskOptions(resume=resume, workspace=folder)
        session = Conversation(self._library, self._library.start, thread.approve, options)
        await thread.start(session, request)

    def _summarize_chat(self, summary: ConversationSummary) -> ChatSummary:
        title = (summary.request or "").strip().partition("\n")[0]
        with suppress(SksError):  # the conversation's own page reports the damage
            title = Workspace(summary.id).load_metadata().title or title
        thread = self._threads.get(summary.id)
        is_running, is_waiting = (
            (thread.is_running, thread.is_waiting) if thread else (False, False)
        )
        return ChatSummary(summary.id, title, summary.started, is_running, is_waiting)

    def _move_to_trash(self, folder: Workspace) -> None:
        title = next((item.title for item in self.list_chats() if item.id == folder.id), "")
        parts = [history.get_transcript_path(folder.id), folder.path, folder.metadata_path]
        paths = list(filter(os.path.lexists, parts))
        trashed = TrashEntry(name=title or folder.id, kind="conversation", paths=paths)
        if history.get_transcript_size(folder.id):
            with closing(history.find_transcript(folder.id)) as transcript:
                transcript.acquire_lock()  # raises if another process is using it
        execute(Consent(), trash.move_to_trash, trashed)


def _list_rejected_attachments(folder: Workspace) -> list[str]:
    """A new request replaces a rejected one, so it takes over that one's attachments."""
    if not history.get_transcript_size(folder.id):
        return []
    transcript = history.find_transcript(folder.id)
    if len(transcript.messages) not in transcript.rejected:
        return []
    *_, request = (one["content"] for one in transcript.messages if one.get("role") == "user")
    names = request.partition(ATTACHED)[2].split(", ")
    return [file.name for file in folder.list_files() if file.name in names]
