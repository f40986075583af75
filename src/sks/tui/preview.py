"""The picker's preview pane."""

import os

from rich.console import Console, Group, RenderableType
from rich.markdown import Markdown
from rich.segment import Segment
from rich.syntax import Syntax
from rich.table import Table
from rich.text import Text
from rich.theme import Theme
from textual.strip import Strip

from sks.base import app_paths
from sks.base.errors import SksError
from sks.base.text import replace_controls
from sks.base.textfile import truncate_lines
from sks.check import report
from sks.library import Library
from sks.skills import arguments
from sks.skills.document import SkillDocument
from sks.skills.skill import Skill
from sks.tui.highlight import plain_text

_MAX_LINES = 150
_MAX_CHARACTERS = 12_000
_MAX_ARGUMENTS = 30
_MAX_PROBLEMS = 6
# The terminal's own colours, and no backgrounds, suit light and dark alike.
_CODE_THEME = "ansi_light"
_THEME = Theme(
    {"markdown.code": "cyan", "markdown.code_block": "none", "markdown.h1": "bold underline"}
)


def render_preview(library: Library, skill: Skill, width: int) -> list[Strip]:
    """Render the preview to lines. This runs in a worker thread, so that typing stays fast."""
    try:
        parts = _build_sections(library, SkillDocument.read(skill))
    except SksError as error:
        parts = [plain_text(error, "red")]
    console = Console(
        width=max(width, 10), theme=_THEME, markup=False, emoji=False, highlight=False
    )
    return [
        _strip_control_characters(line) for line in console.render_lines(Group(*parts), pad=False)
    ]


def _strip_control_characters(line: list[Segment]) -> Strip:
    """Remove control characters after rendering too, as Markdown can spell them as entities."""
    visible = [segment for segment in line if not segment.control]
    return Strip(Segment(replace_controls(segment.text), segment.style) for segment in visible)


def _build_sections(library: Library, document: SkillDocument) -> list[RenderableType]:
    skill = document.skill
    state = "  disabled" if skill.disabled else ""
    title = Text.assemble(plain_text(skill.name, "bold cyan"), (state, "dim"))
    description = plain_text(skill.description[:2000])
    return [
        title,
        description,
        Text(),
        _build_details_table(library, document),
        Text(),
        *_render_body(document),
    ]


def _build_details_table(library: Library, document: SkillDocument) -> Table:
    """Return a table of the skill's tags, arguments, file and problems."""
    skill = document.skill
    facts = Table.grid(padding=(0, 1))
    facts.add_column(style="dim", no_wrap=True)
    facts.add_column(overflow="fold")
    if skill.tags:
        facts.add_row("tags", plain_text(" ".join(f"#{tag}" for tag in skill.tags), "magenta"))
    declared = arguments.parse_declared(document.header)
    for number, argument in enumerate(declared.arguments[:_MAX_ARGUMENTS]):
        facts.add_row("args" if number == 0 else "", _format_argument(argument))
    facts.add_row("file", plain_text(_shorten_path(skill.path, library.project)))
    serious = [
        problem
        for problem in report.check_one_skill(library, document)
        if problem.severity != "note"
    ]
    for problem in serious[:_MAX_PROBLEMS]:
        label = Text(problem.severity, "red" if problem.severity == "error" else "yellow")
        facts.add_row(label, plain_text(f"line {problem.line}: {problem.cause}"))
    return facts


def _format_argument(argument: arguments.Argument) -> Text:
    name = plain_text(f"--{argument.name}", "cyan")
    kind = plain_text(f"{argument.type}, required" if argument.required else argument.type, "dim")
    return Text(" ").join([name, kind, plain_text(argument.description)])


def _shorten_path(path: str, project: str) -> str:
    """Return the path relative to the project, or with `~` for the home folder."""
    return app_paths.abbreviate_home(path.removeprefix(os.path.join(project, "")))


def _render_body(document: SkillDocument) -> list[RenderableType]:
    """Return the start of the body, and a note if it was truncated."""
    whole = document.body.strip("\n")
    text, lines_cut = truncate_lines(whole, _MAX_LINES)
    text = replace_controls(text[:_MAX_CHARACTERS])
    body: RenderableType
    if document.is_markdown:
        body = Markdown(text, code_theme=_CODE_THEME, hyperlinks=False)
    else:
        lexer = Syntax.guess_lexer(document.skill.path, document.text[:2000])
        body = Syntax(text, lexer, theme=_CODE_THEME, background_color="default", word_wrap=True)
    if lines_cut > 0 or len(whole) > _MAX_CHARACTERS:
        return [body, Text("… `sks show` prints the rest", "dim")]
    return [body]
