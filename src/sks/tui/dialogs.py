"""The small windows that the picker opens."""

from typing import ClassVar

from rich.table import Table
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widgets import Input, Static

from sks.tui.highlight import plain
from sks.tui.line import Line

KEYS = {
    "enter": "print the skill's path",
    "esc  ^c  ^g": "leave",
    "↑ ↓  ^p ^n  ^k ^j": "move",
    "pgup  pgdn": "move a page",
    "^u  ^w": "erase the query, or a word",
    "#tag": "keep skills with this tag",
    "shift+↑ ↓": "scroll the preview",
    "^/": "hide or show the preview",
    "^r": "run the script",
    "^o": "open in the editor",
    "^y": "copy the path",
    "^t": "edit the tags",
    "^s": "disable or enable",
    "^x": "move to the trash",
}


class Help(ModalScreen[None]):
    def compose(self) -> ComposeResult:
        table = Table.grid(padding=(0, 2))
        for keys, effect in KEYS.items():
            table.add_row(plain(keys, "bold cyan"), effect)
        yield Static(table, classes="dialog")

    def on_key(self) -> None:
        self.dismiss()

    def on_click(self) -> None:
        self.dismiss()


class Confirm(ModalScreen[bool]):
    BINDINGS: ClassVar[list[BindingType]] = [
        ("y", "dismiss(True)"),
        ("n,escape,enter,ctrl+c,ctrl+g", "dismiss(False)"),
    ]

    def __init__(self, question: str) -> None:
        super().__init__()
        self.question = question

    def compose(self) -> ComposeResult:
        yield Static(plain(self.question) + "\n\ny yes   n no", classes="dialog")


class Prompt(ModalScreen[str | None]):
    def __init__(self, question: str, value: str, hint: str = "") -> None:
        super().__init__()
        self.hint = hint
        self.question = question
        self.value = value

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog"):
            yield Static(plain(self.question, "bold"))
            if self.hint:
                yield Static(plain(self.hint))
            yield Line(actions={"escape,ctrl+c,ctrl+g": "screen.dismiss(None)"})

    def on_mount(self) -> None:
        self.query_one(Line).fill(plain(self.value).plain)

    def on_input_changed(self, event: Input.Changed) -> None:
        event.stop()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        self.dismiss(event.value)
