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
from sks.base.errors import SksError
from sks.base.text import printable
from sks.base.textfile import first_lines
from sks.check import report
from sks.library import Library
from sks.skills import arguments
from sks.skills.document import Document
from sks.skills.skill import Skill
from sks.tui.results import plain

_LINES = 150
_CHARACTERS = 12_000
_MAX_ARGUMENTS = 30
_MAX_PROBLEMS = 6
# The terminal's own colours, and no backgrounds, suit light and dark alike.
_CODE_THEME = "ansi_light"
_THEME = Theme(
    {"markdown.code": "cyan", "markdown.code_block": "none", "markdown.h1": "bold underline"}
)


def render(library: Library, skill: Skill, width: int) -> list[Strip]:
    """Lay the preview out as lines, so that the thread that answers keys need not."""
    try:
        parts = _parts(library, Document.of(skill))
    except SksError as error:
        parts = [plain(error, "red")]
    console = Console(
        width=max(width, 10), theme=_THEME, markup=False, emoji=False, highlight=False
    )
    return [_printable_strip(line) for line in console.render_lines(Group(*parts), pad=False)]


def _printable_strip(line: list[Segment]) -> Strip:
    """Remove control characters after rendering too, as Markdown can spell them as entities."""
    visible = [segment for segment in line if not segment.control]
    return Strip(Segment(printable(segment.text), segment.style) for segment in visible)


def _parts(library: Library, document: Document) -> list[RenderableType]:
    skill = document.skill
    state = "  disabled" if skill.disabled else ""
    title = Text.assemble(plain(skill.name, "bold cyan"), (state, "dim"))
    description = plain(skill.description[:2000])
    return [title, description, Text(), _facts(library, document), Text(), *_body(document)]


def _facts(library: Library, document: Document) -> Table:
    """Return a table of the skill's tags, arguments, file and problems."""
    skill = document.skill
    facts = Table.grid(padding=(0, 1))
    facts.add_column(style="dim", no_wrap=True)
    facts.add_column(overflow="fold")
    if skill.tags:
        facts.add_row("tags", plain(" ".join(f"#{tag}" for tag in skill.tags), "magenta"))
    declared = arguments.declared(document.header)
    for number, argument in enumerate(declared.arguments[:_MAX_ARGUMENTS]):
        facts.add_row("args" if number == 0 else "", _argument_line(argument))
    facts.add_row("file", plain(_short_path(skill.path, library.project)))
    serious = [problem for problem in report.about(library, document) if problem.severity != "note"]
    for problem in serious[:_MAX_PROBLEMS]:
        label = Text(problem.severity, "red" if problem.severity == "error" else "yellow")
        facts.add_row(label, plain(f"line {problem.line}: {problem.cause}"))
    return facts


def _argument_line(argument: arguments.Argument) -> Text:
    name = plain(f"--{argument.name}", "cyan")
    kind = plain(f"{argument.type}, required" if argument.required else argument.type, "dim")
    return Text(" ").join([name, kind, plain(argument.description)])


def _short_path(path: str, project: str) -> str:
    """Return the path from the project or from the home folder, if it is in either."""
    return places.with_tilde(path.removeprefix(os.path.join(project, "")))


def _body(document: Document) -> list[RenderableType]:
    """Return the start of the body, and a remark if there is more."""
    whole = document.body.strip("\n")
    text, lines_cut = first_lines(whole, _LINES)
    text = printable(text[:_CHARACTERS])
    body: RenderableType
    if document.is_markdown:
        body = Markdown(text, code_theme=_CODE_THEME, hyperlinks=False)
    else:
        lexer = Syntax.guess_lexer(document.skill.path, document.text[:2000])
        body = Syntax(text, lexer, theme=_CODE_THEME, background_color="default", word_wrap=True)
    if lines_cut > 0 or len(whole) > _CHARACTERS:
        return [body, Text("… `sks show` prints the rest", "dim")]
    return [body]
