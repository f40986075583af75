"""The picker's list of results. Only the visible rows are drawn, so a long list costs nothing."""

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual import events
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from sks.skills.skill import Skill
from sks.tui.highlight import Highlighter, plain_text
from sks.tui.labels import Disambiguator, truncate_middle

_NAME_CELLS = 24
"""Descriptions are aligned after this many cells. A longer name pushes its own aside."""


class Results(ScrollView, can_focus=False):
    ALLOW_SELECT = False

    class Moved(Message):
        """The cursor is on another skill, or on none."""

    class Chosen(Message):
        """The row under the cursor was double-clicked."""

    def __init__(self) -> None:
        super().__init__()
        self.skills: list[Skill] = []
        self.cursor = 0
        self.marked: dict[str, Skill] = {}
        """By path. Marks outlast a change of query."""
        self.highlighter = Highlighter("")
        self._strips: dict[tuple[int, bool, int], Strip] = {}
        self._disambiguator: Disambiguator | None = None

    @property
    def current(self) -> Skill | None:
        return self.skills[self.cursor] if self.skills else None

    @property
    def chosen(self) -> list[Skill]:
        """The skills that a key acts on: the marked ones, or else the one under the cursor."""
        return list(self.marked.values()) or self.skills[self.cursor : self.cursor + 1]

    def toggle_mark(self) -> None:
        if (skill := self.current) and not self.marked.pop(skill.path, None):
            self.marked[skill.path] = skill
        self._strips.clear()

    def show(self, skills: list[Skill], query: str, cursor: int) -> None:
        self.skills = skills
        self.highlighter = Highlighter(query)
        self._strips.clear()
        self._disambiguator = None
        self.virtual_size = Size(0, len(skills))
        self.move_to(cursor)

    def move_to(self, row: int) -> None:
        self.cursor = max(0, min(row, len(self.skills) - 1))
        self.scroll_to_region(
            Region(0, self.cursor, 1, 1), animate=False, immediate=True, force=True
        )
        self.refresh()
        self.post_message(self.Moved())

    def on_click(self, event: events.Click) -> None:
        row = event.y + self.scroll_offset.y
        if row < len(self.skills):
            self.move_to(row)
            if event.chain > 1:
                self.post_message(self.Chosen())

    def render_line(self, y: int) -> Strip:  # Textual names the parameter
        row = y + self.scroll_offset.y
        width = self.scrollable_content_region.width
        key = (row, row == self.cursor, width)
        if key not in self._strips:
            self._strips[key] = self._render_row(row, width)
        return self._strips[key]

    def _render_row(self, row: int, width: int) -> Strip:
        if row >= len(self.skills):
            line = Text("  No skill matches." if row == 0 else "", "dim")
        else:
            line = self._format_row(self.skills[row], row == self.cursor, width)
        line.truncate(width, overflow="ellipsis", pad=True)
        style = Style.parse(str(line.style) or "none")
        segments = Segment.apply_style(line.render(self.app.console), style)
        return Strip(segments).apply_style(self.rich_style)

    def _format_row(self, skill: Skill, is_current: bool, width: int) -> Text:
        longest = max(1, width - 2)
        column = min(_NAME_CELLS, width // 2)
        if self._disambiguator is None or self._disambiguator.cells != longest:
            self._disambiguator = Disambiguator(self.skills, longest)
        label = truncate_middle(self._disambiguator.get_label(skill), max(1, width - column - 6))
        # Rows that would look the same need their label more than their whole name.
        cells = max(column, longest - cell_len(label) - 3) if label else longest
        name = plain_text(truncate_middle(skill.name, cells), "bold" if is_current else "")
        room = max(0, width - name.cell_len)
        description = plain_text(skill.description[:room], "" if is_current else "dim")
        self.highlighter.highlight(name, is_name=True)
        self.highlighter.highlight(description)
        name.pad_right(max(0, column - name.cell_len))
        pointer = Text(
            ("▌" if is_current else " ") + ("*" if skill.path in self.marked else " "),
            "bold magenta",
        )
        state = "(disabled) " if skill.disabled else ""
        aside = plain_text(f"[{label}]", "cyan") + " " if label else ""
        line = Text.assemble(pointer, name, " ", aside, state, description)
        if skill.disabled:
            line.stylize("dim italic", 2)
        return line
