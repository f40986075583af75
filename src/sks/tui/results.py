"""The list of hits. It draws only the rows in view, so its length costs nothing."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from rapidfuzz.distance import LCSseq
from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual import events
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from sks.base.iterables import shared_length
from sks.base.text import one_line
from sks.search import text as analysis
from sks.search.spelling import is_within_edits, typos_allowed
from sks.skills.skill import Skill

_NAME_CELLS = 24

_KEPT_END = 6

STYLE = "bold green underline not dim"
_WORD = re.compile(r"[A-Z]?[^\W_A-Z]+[+#]*|[A-Z]+(?![a-z])[+#]*")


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
        self.highlighter = Highlighter("")
        self._strips: dict[tuple[int, bool, int], Strip] = {}
        self._labels: Labels | None = None

    @property
    def current(self) -> Skill | None:
        return self.skills[self.cursor] if self.skills else None

    def show(self, skills: list[Skill], query: str, cursor: int) -> None:
        self.skills = skills
        self.highlighter = Highlighter(query)
        self._strips.clear()
        self._labels = None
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
            self._strips[key] = self._strip(row, width)
        return self._strips[key]

    def _strip(self, row: int, width: int) -> Strip:
        if row >= len(self.skills):
            line = Text("  No skill matches." if row == 0 else "", "dim")
        else:
            line = self._row(self.skills[row], row == self.cursor, width)
        line.truncate(width, overflow="ellipsis", pad=True)
        style = Style.parse(str(line.style) or "none")
        segments = Segment.apply_style(line.render(self.app.console), style)
        return Strip(segments).apply_style(self.rich_style)

    def _row(self, skill: Skill, is_current: bool, width: int) -> Text:
        column = max(1, min(_NAME_CELLS, width // 2))
        if self._labels is None or self._labels.cells != column:
            self._labels = Labels(self.skills, column)
        name = plain(shortened(skill.name, column), "bold" if is_current else "")
        room = max(0, width - name.cell_len)
        description = plain(skill.description[:room], "" if is_current else "dim")
        self.highlighter.mark(name, is_name=True)
        self.highlighter.mark(description)
        name.pad_right(max(0, column - name.cell_len))
        pointer = Text("▌ " if is_current else "  ", "bold magenta")
        state = "(disabled) " if skill.disabled else ""
        difference = shortened(self._labels.difference(skill), max(1, width - column - 6))
        aside = plain(f"[{difference}]", "cyan") + " " if difference else ""
        line = Text.assemble(pointer, name, " ", aside, state, description)
        if skill.disabled:
            line.stylize("dim italic", 2)
        return line


# Fits names into their column, and tells rows apart whose names then look alike.


def shortened(text: str, cells: int) -> str:
    """Return the text within so many cells, cut in the middle, since names often differ last."""
    text = one_line(text)
    if cell_len(text) <= cells:
        return text
    end = text[-_KEPT_END:]
    while cell_len(end) > cells // 3:
        end = end[1:]
    start = set_cell_size(text, cells - cell_len(end) - 1).rstrip()
    return f"{start}…{end}"


class Labels:
    """Compares only the rows that are asked about, so that a long list costs little."""

    def __init__(self, skills: list[Skill], cells: int) -> None:
        self.cells = cells
        self._by_start: dict[str, list[Skill]] = {}
        for skill in skills:
            self._by_start.setdefault(self._start(skill), []).append(skill)
        self._differences: dict[str, str] = {}

    def difference(self, skill: Skill) -> str:
        """Return what sets the skill apart from those that look like it, if any do."""
        alike: dict[str, list[Skill]] = {}
        for other in self._by_start.pop(self._start(skill), []):
            alike.setdefault(shortened(other.name, self.cells).lower(), []).append(other)
        for group in alike.values():
            if len(group) > 1:
                paths = [member.path for member in group]
                self._differences.update(zip(paths, _differences(group), strict=True))
        return self._differences.get(skill.path, "")

    def _start(self, skill: Skill) -> str:
        """Return a start of the name that is short enough never to be cut."""
        return skill.name[: self.cells // 4].lower()


def _differences(group: list[Skill]) -> list[str]:
    """Return the first of these that differs throughout: the name, the scope, or the path."""
    names = [skill.name for skill in group]
    if len({name.lower() for name in names}) == len(group):
        shared = names[0][: shared_length(names)]
        whole_words = max(map(shared.rfind, "-_ ")) + 1 or len(shared)
        return [name[whole_words:] or name for name in names]
    scopes = [skill.scope for skill in group]
    if len(set(scopes)) == len(group):
        return scopes
    return _without_shared_ends([skill.path.split(os.sep) for skill in group])


def _without_shared_ends(paths: Sequence[list[str]]) -> list[str]:
    start = shared_length(paths)
    end = shared_length([parts[:start:-1] for parts in paths])
    return ["/".join(parts[start : len(parts) - end]) for parts in paths]


# Prepares a skill's text for the screen, and marks the parts that a query matched.


def plain(value: object, style: str = "") -> Text:
    """Return the value as text in which no markup or escape takes effect."""
    return Text(one_line(value), style)


class _Span(NamedTuple):
    start: int
    end: int


class Highlighter:
    def __init__(self, query: str) -> None:
        words = analysis.words(query)[:20]
        self.joined = "".join(words)
        self.words = [word for word in words if word not in analysis.STOP_WORDS] or words

    def mark(self, text: Text, is_name: bool = False) -> None:
        """Style the parts of the text that the query matches."""
        if not self.words:
            return
        spans = []
        for match in _WORD.finditer(text.plain):
            spans += self._in_word(match)
        if is_name and not spans:
            spans = self._as_abbreviation(text.plain)
        for span in spans:
            text.stylize(STYLE, span.start, span.end)

    def _in_word(self, match: re.Match[str]) -> list[_Span]:
        word = "".join(analysis.words(match[0]))
        if not word:
            return []
        spans = [_matched_part(typed, word, match) for typed in self.words]
        return [span for span in spans if span]

    def _as_abbreviation(self, name: str) -> list[_Span]:
        """Return where the query's letters stand in the name, if they all do, in order."""
        blocks = LCSseq.opcodes(self.joined, name.lower()).as_matching_blocks()
        if sum(block.size for block in blocks) != len(self.joined):
            return []
        return [_Span(block.b, block.b + block.size) for block in blocks]


def _matched_part(typed: str, word: str, match: re.Match[str]) -> _Span | None:
    """Return the part of a word that a typed one matches. `word` is the match as it is indexed."""
    start = match.start()
    if analysis.unspaced(typed):
        offset = match[0].find(typed)
        return _Span(start + offset, start + offset + len(typed)) if offset >= 0 else None
    if analysis.stem(typed) == analysis.stem(word):
        return _Span(start, match.end())
    if word.startswith(typed):
        return _Span(start, start + len(typed))
    if len(typed) > 4 and is_within_edits(typed, word, typos_allowed(len(typed))):
        return _Span(start, match.end())
    return None


class Pane(ScrollView, can_focus=False):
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
