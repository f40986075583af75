"""Chooses the folder in which each of a model's commands starts.

A conversation in the terminal has only the user's folder. One in the web page also has its own,
whose files the page shows, and the model chooses between the two for each call.
"""

import os
from typing import Any, NamedTuple

from sks.base.errors import UsageError
from sks.base.message import Message
from sks.base.paths import is_inside

ARGUMENT = "run_in"
_PREVIEW_LIMITS = (
    "HTML is previewed in a sandbox with no network, so embed scripts, styles, fonts and images, "
    "or put them in that folder. It has no cookies, pop-ups or frames, and its localStorage lasts "
    "only until a reload."
)


class Folders(NamedTuple):
    project: str
    """The user's working folder."""
    own: str | None = None
    """The conversation's private folder, if it has one."""

    @property
    def variables(self) -> dict[str, str]:
        return {"PROJECT_DIR": self.project, "CONVERSATION_DIR": self.own} if self.own else {}

    def describe_for_model(self) -> str:
        """Return one line."""
        if not self.own:
            return f"The user is in {self.project}."
        return (
            f"The user's project is in {self.project}, which is $PROJECT_DIR. To run a command "
            f'there, give {ARGUMENT}: "project". Attachments are in the conversation\'s folder, '
            f"{self.own}, which is $CONVERSATION_DIR. Put results there, with {ARGUMENT}: "
            f'"conversation", since the user sees only its files. {_PREVIEW_LIMITS}'
        )

    def is_choosable(self, schema: dict[str, Any]) -> bool:
        """A skill may have an argument of its own with that name."""
        return bool(self.own) and ARGUMENT not in schema.get("properties", {})

    def add_argument(self, schema: dict[str, Any], prefers_project: bool = False) -> dict[str, Any]:
        if not self.is_choosable(schema):
            return schema
        default = "project" if prefers_project else "conversation"
        argument = {
            "type": "string",
            "enum": ["conversation", "project"],
            "description": f"The folder to start in. The default is {default}.",
        }
        return schema | {"properties": schema.get("properties", {}) | {ARGUMENT: argument}}

    def choose(self, wanted: object, given: dict[str, Any], prefers_project: bool) -> str:
        """Return the folder that the model `wanted`. The default is the conversation's.

        With `prefers_project` it is the project, unless an argument names a conversation's file.
        """
        if wanted not in (None, "conversation", "project"):
            message = Message('{name} must be "conversation" or "project".', name=ARGUMENT)
            raise UsageError(message, "invalid_arguments")
        if not self.own or wanted == "project":
            return self.project
        if wanted or not prefers_project:
            return self.own
        return self.own if _names_file_in(self.own, given) else self.project


def _names_file_in(folder: str, arguments: dict[str, Any]) -> bool:
    """For example, `{"inputs": ["./photo.png"]}` does if the folder has `photo.png`."""
    values = []
    for value in arguments.values():
        values += value if isinstance(value, list) else [value]
    texts = [value for value in values if isinstance(value, str)]
    paths = [os.path.normpath(os.path.join(folder, text)) for text in texts]
    entries = [os.path.join(folder, name) for name in os.listdir(folder)]
    return any(is_inside(path, entry) for path in paths for entry in entries)
