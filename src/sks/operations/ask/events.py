"""What happens while a request is answered, as every front end is told it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from sks.skills.skill import Skill

DENIED = "The user denied this call. Do without it, or say what you need."


@dataclass(frozen=True)
class SkillChosen:
    """The conversation has begun or been resumed, with this skill or with none."""

    conversation: str
    skill: Skill | None

    def record(self) -> dict[str, object]:
        return {
            "event": "skill",
            "conversation": self.conversation,
            "name": self.skill.name if self.skill else None,
            "path": self.skill.path if self.skill else None,
        }


@dataclass(frozen=True)
class Text:
    """The next piece of the model's answer."""

    text: str
    event: str = "text"


@dataclass(frozen=True)
class ToolCall:
    """The model wants to call a tool, with valid arguments. Approval is asked for next."""

    id: str
    name: str
    arguments: dict[str, Any]
    event: str = "tool_call"


@dataclass(frozen=True)
class ToolResult:
    """What the model is told about a call. An invalid call has a result, but no `ToolCall`."""

    id: str
    name: str
    content: str
    failure: str | None = None
    """Why the tool gave no answer, if the call was invalid, was denied or could not be made."""
    event: str = "tool_result"


@dataclass(frozen=True)
class Notice:
    """Something that the user should know, but that stops nothing."""

    message: str
    event: str = "notice"


@dataclass(frozen=True)
class End:
    """The request has been answered. A stream that fails raises `SksError` instead."""

    conversation: str
    event: str = "end"


Event = SkillChosen | Text | ToolCall | ToolResult | Notice | End

Approve = Callable[[ToolCall], Awaitable[bool]]
"""Tells whether the user allows a call. It is awaited once the call's event has been consumed."""
