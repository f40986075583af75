"""A list in which the user ticks some lines."""

from typing import ClassVar

from rich.text import Text
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import OptionList, Static

from sks.base.text import printable
from sks.tui.results import plain

_ACTIONS = {
    "up": "move('cursor_up')",
    "down": "move('cursor_down')",
    "pageup": "move('page_up')",
    "pagedown": "move('page_down')",
    "space": "tick",
    "a": "tick_all",
    "enter": "accept",
    "escape,ctrl+c,ctrl+g": "quit",
}


class Ticking(App[list[int]]):
    """It returns the numbers of the ticked lines, or None if the user leaves.

    Textual's own list ticks a moment after the key, and so the wrong line if keys come in a burst.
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
        self._ticked: set[int] = set()
        self._list = OptionList(*map(self._row, range(len(lines))), compact=True)
        self._keys = Static()

    def compose(self) -> ComposeResult:
        yield from (Static(plain(line, "bold")) for line in self._heading)
        yield self._list
        yield self._keys

    def on_mount(self) -> None:
        self._set_ticked(set())

    def on_option_list_option_selected(self, clicked: OptionList.OptionSelected) -> None:
        self._set_ticked(self._ticked ^ {clicked.option_index})

    async def action_move(self, way: str) -> None:
        await self._list.run_action(way)

    def action_tick(self) -> None:
        self._set_ticked(self._ticked ^ {self._list.highlighted or 0})

    def action_tick_all(self) -> None:
        every = set(range(len(self._lines)))
        self._set_ticked(set() if self._ticked == every else every)

    def action_accept(self) -> None:
        self.exit(sorted(self._ticked))

    def _set_ticked(self, ticked: set[int]) -> None:
        changed, self._ticked = self._ticked ^ ticked, ticked
        for number in changed:
            self._list.replace_option_prompt_at_index(number, self._row(number))
        accept = f"enter {self._verb} {len(ticked):,}"
        self._keys.update(f"space tick   a all or none   {accept}   esc leave")

    def _row(self, number: int) -> Text:
        box = "[x]" if number in self._ticked else "[ ]"
        return Text(f"{box} {printable(self._lines[number])}")
