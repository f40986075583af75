"""What the pane beside the list shows of a skill."""

import os

from rich.console import Console, Group, RenderableType
from rich.markdown import Markdown
from rich.segment import Segment
from rich.syntax import Syntax
from rich.table import Table
from rich.text import Text
from rich.theme import Theme
from textual.strip import Strip

from sks.base import places
from sks.base.display import printable
from sks.base.errors import SksError
from sks.base.textfile import first_lines
from sks.library import Library
from sks.operations import check
from sks.skills import arguments
from sks.skills.document import Document
from sks.skills.skill import Skill
from sks.tui.highlight import plain

_LINES = 150
_CHARACTERS = 12_000
_MAX_PROBLEMS = 6
# The terminal's own colours, and no backgrounds, suit light and dark alike.
_CODE_THEME = "ansi_light"
_THEME = Theme(
    {"markdown.code": "cyan", "markdown.code_block": "none", "markdown.h1": "bold underline"}
)


def render(library: Library, skill: Skill, width: int) -> list[Strip]:
    """Laid out here, off the thread that answers keys."""
    try:
        parts = _parts(library, Document.of(skill))
    except SksError as error:
        parts = [plain(error, "red")]
    console = Console(
        width=max(width, 10), theme=_THEME, markup=False, emoji=False, highlight=False
    )
    # Markdown can spell control characters as entities, so they are removed after rendering too.
    return [
        Strip(Segment(printable(it.text), it.style) for it in line if not it.control)
        for line in console.render_lines(Group(*parts), pad=False)
    ]


def _parts(library: Library, document: Document) -> list[RenderableType]:
    skill = document.skill
    facts = Table.grid(padding=(0, 1))
    facts.add_column(style="dim", no_wrap=True)
    facts.add_column(overflow="fold")
    if skill.tags:
        facts.add_row("tags", plain(" ".join(f"#{tag}" for tag in skill.tags), "magenta"))
    for number, it in enumerate(arguments.declared(document.header)[0][:30]):
        kind = plain(f"{it.type}, required" if it.required else it.type, "dim")
        line = Text(" ").join([plain(f"--{it.name}", "cyan"), kind, plain(it.description)])
        facts.add_row("" if number else "args", line)
    home = os.path.join(places.home(), "")
    path = skill.path.removeprefix(os.path.join(library.project, ""))
    facts.add_row("file", plain("~/" + path.removeprefix(home) if path.startswith(home) else path))
    serious = [it for it in check.about(library, document) if it.severity != "note"]
    for problem in serious[:_MAX_PROBLEMS]:
        colour = "red" if problem.severity == "error" else "yellow"
        facts.add_row(
            Text(problem.severity, colour), plain(f"line {problem.line}: {problem.cause}")
        )

    title = Text.assemble(plain(skill.name, "bold cyan"), ("  disabled" * skill.disabled, "dim"))
    whole = document.body.strip("\n")
    text, cut = first_lines(whole, _LINES)
    text = printable(text[:_CHARACTERS])
    body: RenderableType
    if document.is_markdown:
        body = Markdown(text, code_theme=_CODE_THEME, hyperlinks=False)
    else:
        lexer = Syntax.guess_lexer(skill.path, document.text[:2000])
        body = Syntax(text, lexer, theme=_CODE_THEME, background_color="default", word_wrap=True)
    more = [Text("… `sks show` prints the rest", "dim")] * (cut > 0 or len(whole) > _CHARACTERS)
    return [title, plain(skill.description[:2000]), Text(), facts, Text(), body, *more]
