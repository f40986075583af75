"""The scrollable widget that shows a rendered preview."""

from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip


class PreviewPane(ScrollView, can_focus=False):
    def __init__(self) -> None:
        super().__init__(id="pane")
        self.strips: list[Strip] = []

    def show(self, strips: list[Strip]) -> None:
        self.strips = strips
        self.virtual_size = Size(0, len(strips))
        self.scroll_home(animate=False, immediate=True)
        self.refresh()

    def render_line(self, y: int) -> Strip:  # Textual names the parameter
        row = y + self.scroll_offset.y
        strip = self.strips[row] if row < len(self.strips) else Strip([])
        return strip.adjust_cell_length(self.size.width).apply_style(self.rich_style)
