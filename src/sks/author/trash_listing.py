"""Lists the trash, and says what each entry is and what restoring it would replace."""

import os
from collections.abc import Callable, Collection
from typing import NamedTuple

from sks.author.restore import is_triggers_backup, is_unedited_since_annotate
from sks.base import app_paths
from sks.base.message import Message
from sks.base.platforms import is_symlink
from sks.changes import trash
from sks.install.state.trashed_skill import TrashedSkill


class TrashListing(NamedTuple):
    name: str
    removed: str
    """The time of removal, in ISO 8601."""
    path: str
    id: str
    kind: str
    """`server`, `conversation`, `attachment`, `tidy`, or `skill` for anything else."""
    what: Message
    effect: Message | None
    """What restoring it does to what is there now, if anything."""

    def record(self) -> dict[str, object]:
        return {key: getattr(self, key) for key in ("name", "removed", "path", "id", "kind")}


def list_trash(notify: Callable[[Message], object], servers: Collection[str]) -> list[TrashListing]:
    """List it newest first. `notify` gets a warning for each damaged entry.

    `servers` has the names of the user's current MCP servers.
    """
    return [
        TrashListing(
            entry.name,
            entry.removed,
            entry.path,
            os.path.basename(folder),
            entry.kind or "skill",
            _describe_entry(entry, trash.get_main_item_path(folder, entry)),
            _describe_effect(entry, servers),
        )
        for folder, entry in trash.list_entries(notify, TrashedSkill).items()
    ]


def _describe_entry(entry: TrashedSkill, item: str) -> Message:
    match entry.kind:
        case "server":
            return Message("A server's settings")
        case "conversation":
            return Message("A conversation, with its files")
        case "attachment":
            return Message("A file from a conversation")
        case "tidy":
            return Message("A run of sks tidy")
    if is_triggers_backup(entry):
        return Message("Triggers, before some were removed")
    if entry.replaced_by:
        return Message("A script, before it got a header")
    if is_symlink(item):
        return Message("A symlink")
    if os.path.isdir(item):
        return Message("A skill's folder")
    is_config = os.path.basename(entry.path) == app_paths.CONFIG_NAME
    return Message("A config file") if is_config else Message("A file")


def _describe_effect(entry: TrashedSkill, servers: Collection[str]) -> Message | None:
    if entry.kind == "tidy":
        return Message("Undoes that run")
    if is_triggers_backup(entry):
        return Message("Brings those back, and keeps newer ones")
    if is_unedited_since_annotate(entry):
        return Message("Takes the header out again")
    if entry.kind == "server":
        if entry.name in servers:
            return Message("Replaces the server with this name, which goes to the trash")
    elif entry.kind == "conversation":
        if any(map(os.path.lexists, entry.paths)):
            return Message("Fails, because its path is in use")
    elif os.path.lexists(entry.path):
        return Message("Replaces what is at that path now, which goes to the trash")
    return None
