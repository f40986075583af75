"""The picker's dialogs, and the input line that they share with it."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

from rich.table import Table
from textual import events
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widgets import Input, Static

from sks.base import programs
from sks.base.errors import UsageError
from sks.base.message import Message
from sks.skills.skill import Skill
from sks.tui.highlight import plain_text

if TYPE_CHECKING:
    from sks.run.prepare import GivenArguments
    from sks.skills.arguments import Argument

KEYS = {
    "enter": "print the skill's path",
    "esc  ^c  ^g": "quit",
    "↑ ↓  ^p ^n  ^k ^j": "move",
    "pgup  pgdn": "move a page",
    "^u  ^w": "erase the query, or a word",
    "#tag": "filter by tag",
    "tab  shift+tab": "mark several, for enter, ^y, ^t, ^s and ^x",
    "shift+↑ ↓": "scroll the preview",
    "^/": "hide or show the preview",
    "^r": "run the script",
    "^o": "open in the editor",
    "^y": "copy the path",
    "^t": "edit the tags",
    "^s": "disable or enable",
    "^x": "move to the trash",
}

_MAX_HINT = 300
_POLL_SECONDS = 0.01


class InputLine(Input):
    """An input that handles its keys strictly in order.

    Textual inserts letters at once but runs bindings later, which reorders keys typed ahead.
    `actions` maps extra keys to actions, and takes precedence over the editing keys.
    """

    def __init__(self, placeholder: str = "", actions: dict[str, str] | None = None) -> None:
        super().__init__(placeholder=placeholder, select_on_focus=False, compact=True)
        self.cursor_blink = False
        self.typed_ahead_until = 0.0
        """Keys before this time were typed at the shell, whose terminal mode turns Enter into
        Ctrl-J.
        """
        own_bindings = Binding.make_bindings(Input.BINDINGS)
        self.actions = {binding.key: binding.action for binding in own_bindings}
        for keys, action in (actions or {}).items():
            self.actions |= dict.fromkeys(keys.split(","), action)

    def set_text(self, text: str) -> None:
        self.value = text
        self.action_end()

    async def on_key(self, event: events.Key) -> None:
        is_early_enter = event.key == "ctrl+j" and event.time < self.typed_ahead_until
        key = "enter" if is_early_enter else event.key
        is_for_dialog = self.app.screen is not self.screen  # it was typed before that opened
        if not (is_for_dialog or key in self.actions):
            return
        event.stop()
        event.prevent_default()
        if is_for_dialog:
            self.app.post_message(events.Key(key, event.character))
            return
        await self.run_action(self.actions[key])
        while self._must_wait():
            await asyncio.sleep(_POLL_SECONDS)

    def _must_wait(self) -> bool:
        """Return whether an edit is running and has not yet opened the dialog for the next key."""
        if not self.app.is_running or not self.is_attached or isinstance(self.screen, InputDialog):
            return False
        screen = self.app.screen
        if screen is not self.screen:
            return not screen.is_mounted or (isinstance(screen, InputDialog) and not screen.focused)
        changes = [worker for worker in self.app.workers if worker.group == "change"]
        return not all(worker.is_finished for worker in changes)


class HelpDialog(ModalScreen[None]):
    def compose(self) -> ComposeResult:
        table = Table.grid(padding=(0, 2))
        for keys, effect in KEYS.items():
            table.add_row(plain_text(keys, "bold cyan"), effect)
        yield Static(table, classes="dialog")

    def on_key(self) -> None:
        self.dismiss()

    def on_click(self) -> None:
        self.dismiss()


class ConfirmDialog(ModalScreen[bool]):
    BINDINGS: ClassVar[list[BindingType]] = [
        ("y", "dismiss(True)"),
        ("n,escape,enter,ctrl+c,ctrl+g", "dismiss(False)"),
    ]

    def __init__(self, question: str) -> None:
        super().__init__()
        self.question = question

    def compose(self) -> ComposeResult:
        yield Static(plain_text(self.question) + "\n\ny yes   n no", classes="dialog")


class InputDialog(ModalScreen[str | None]):
    def __init__(self, question: str, value: str, hint: str = "") -> None:
        super().__init__()
        self.hint = hint
        self.question = question
        self.value = value

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog"):
            yield Static(plain_text(self.question, "bold"))
            if self.hint:
                yield Static(plain_text(self.hint))
            yield InputLine(actions={"escape,ctrl+c,ctrl+g": "screen.dismiss(None)"})

    def on_mount(self) -> None:
        self.query_one(InputLine).set_text(plain_text(self.value).plain)

    def on_input_changed(self, event: Input.Changed) -> None:
        event.stop()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        self.dismiss(event.value)


async def ask_for_arguments(
    app: App[Any], skill: Skill, declared: list[Argument]
) -> GivenArguments | None:
    """Ask for a script's required arguments, or for free-form ones if it declares none.

    Return None if the user cancels.
    """
    from sks.run.prepare import GivenArguments

    if not declared:
        question, hint = f"Run {skill.name}", "Type any arguments, with quotes around spaces."
        words = await _ask_until_valid(app, question, hint, _split_arguments)
        return None if words is None else GivenArguments({}, words)
    values = {}
    for argument in declared:
        if argument.required and argument.default is None:
            kind = "|".join(argument.choices)[:_MAX_HINT] or argument.type
            question = f"Run {skill.name}: --{argument.name} ({kind})"
            check = partial(_validate_argument, argument)
            values[argument.name] = await _ask_until_valid(
                app, question, argument.description, check
            )
            if values[argument.name] is None:
                return None
    return GivenArguments(values, [])


async def _ask_until_valid(
    app: App[Any], question: str, hint: str, validate: Callable[[str], Any]
) -> Any:
    typed: str | None = ""
    while True:
        typed = await app.push_screen_wait(InputDialog(question, typed or "", hint[:_MAX_HINT]))
        if typed is None:
            return None
        try:
            return validate(typed)
        except (UsageError, ValueError) as error:
            hint = str(error)


def _validate_argument(argument: Argument, typed: str) -> str | list[str]:
    if not typed.strip():
        raise UsageError(Message("{name} is required.", name=argument.name))
    value = _split_arguments(typed) if argument.type == "array" else typed
    argument.convert(value)
    return value


def _split_arguments(typed: str) -> list[str]:
    """Split at spaces outside quotes. A backslash is kept, as in a Windows path."""
    words = programs.split_words(typed, keep_backslashes=True)
    return [os.path.expanduser(word) if word.startswith("~/") else word for word in words]
