"""A checklist in which the user selects some lines."""

from typing import ClassVar

from rich.text import Text
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import OptionList, Static

from sks.base.text import replace_controls
from sks.tui.highlight import plain_text

_ACTIONS = {
    "up": "move('cursor_up')",
    "down": "move('cursor_down')",
    "pageup": "move('page_up')",
    "pagedown": "move('page_down')",
    "space": "toggle_line",
    "a": "toggle_all",
    "enter": "accept",
    "escape,ctrl+c,ctrl+g": "quit",
}


class Checklist(App[list[int]]):
    """Returns the indexes of the selected lines, or None if the user cancels.

    Textual's SelectionList toggles a moment after the key, so fast typing selects the wrong line.
    """

    CSS = "OptionList { height: 1fr; max-height: 1fr; }"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(keys, action, priority=True) for keys, action in _ACTIONS.items()
    ]

    def __init__(self, heading: list[str], lines: list[str], verb: str) -> None:
        super().__init__(ansi_color=True)
        self.theme = "ansi-dark"
        self._heading = heading
        self._lines = lines
        self._verb = verb
        self._selected: set[int] = set()
        self._list = OptionList(*map(self._format_row, range(len(lines))), compact=True)
        self._keys = Static()

    def compose(self) -> ComposeResult:
        yield from (Static(plain_text(line, "bold")) for line in self._heading)
        yield self._list
        yield self._keys

    def on_mount(self) -> None:
        self._set_selected(set())

    def on_option_list_option_selected(self, clicked: OptionList.OptionSelected) -> None:
        self._set_selected(self._selected ^ {clicked.option_index})

    async def action_move(self, action: str) -> None:
        await self._list.run_action(action)

    def action_toggle_line(self) -> None:
        self._set_selected(self._selected ^ {self._list.highlighted or 0})

    def action_toggle_all(self) -> None:
        every = set(range(len(self._lines)))
        self._set_selected(set() if self._selected == every else every)

    def action_accept(self) -> None:
        self.exit(sorted(self._selected))

    def _set_selected(self, selected: set[int]) -> None:
        changed, self._selected = self._selected ^ selected, selected
        for number in changed:
            self._list.replace_option_prompt_at_index(number, self._format_row(number))
        accept = f"enter {self._verb} {len(selected):,}"
        self._keys.update(f"space select   a all or none   {accept}   esc cancel")

    def _format_row(self, number: int) -> Text:
        box = "[x]" if number in self._selected else "[ ]"
        return Text(f"{box} {replace_controls(self._lines[number])}")
