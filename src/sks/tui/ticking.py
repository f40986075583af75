"""A list in which the user ticks some lines."""

from typing import ClassVar

from rich.text import Text
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import SelectionList, Static

from sks.base.text import printable
from sks.tui.results import plain


class Ticking(App[list[int]]):
    """It returns the numbers of the ticked lines, or None if the user leaves."""

    CSS = """
    SelectionList { height: 1fr; max-height: 1fr; }
    """
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "accept", priority=True),
        Binding("escape,ctrl+c,ctrl+g", "quit", priority=True),
        Binding("a", "tick_all"),
    ]

    def __init__(self, heading: list[str], lines: list[str], verb: str) -> None:
        super().__init__(ansi_color=True)
        self.theme = "ansi-dark"
        self._heading = heading
        self._verb = verb
        self._list = SelectionList[int](
            *((Text(printable(line)), number) for number, line in enumerate(lines)), compact=True
        )
        self._keys = Static()

    def compose(self) -> ComposeResult:
        yield from (Static(plain(line, "bold")) for line in self._heading)
        yield self._list
        yield self._keys

    def on_mount(self) -> None:
        self.on_selection_list_selected_changed()

    def on_selection_list_selected_changed(self) -> None:
        accept = f"enter {self._verb} {len(self._list.selected):,}"
        self._keys.update(f"space tick   a all or none   {accept}   esc leave")

    def action_tick_all(self) -> None:
        if len(self._list.selected) == self._list.option_count:
            self._list.deselect_all()
        else:
            self._list.select_all()

    def action_accept(self) -> None:
        self.exit(sorted(self._list.selected))
