"""Fills templates. Every value is escaped, and Markdown can neither run nor load anything."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any, Literal

from jinja2 import Environment, PackageLoader, StrictUndefined
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import HTMLResponse

_MARKDOWN = MarkdownIt("js-default", {"html": False}).disable("image")
_OUTSIDE = ("https://", "http://", "mailto:")

Language = Literal["en", "zh"]


def markdown(text: str) -> Markup:
    """Return someone else's Markdown as HTML. Its own HTML stays text, and an image is a link."""
    tokens = _MARKDOWN.parse(text)
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(int(token.tag[1]) + 1, 6)}"  # the page has its own first heading
        token.attrs.pop("style", None)  # a table's alignment, which the page's policy would refuse
        _keep_only_outside_links(token.children or [])
    html = _MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {})
    return Markup(html.replace("<pre>", '<pre tabindex="0">'))


def _keep_only_outside_links(inline_tokens: list[Token]) -> None:
    """Leave just the words of any other link, which would lead nowhere or into this app."""
    is_kept = True
    for token in inline_tokens:
        if token.type == "link_open":
            is_kept = str(token.attrs["href"]).lower().startswith(_OUTSIDE)
        if token.type in ("link_open", "link_close") and not is_kept:
            token.hidden = True


def html(request: Request, template: str, **values: Any) -> str:
    chosen = language_of(request)
    page = _environment(chosen).get_template(template)
    return page.render(request=request, language=chosen, **values)


def render(request: Request, template: str, *, status: int = 200, **values: Any) -> HTMLResponse:
    text = html(request, template, **values)
    return HTMLResponse(text.encode(errors="replace"), status)  # a file's name may not be text


@cache
def _environment(chosen: Language) -> Environment:
    def translate(text: str, **values: object) -> str:
        return translated(text, chosen).format(**values)

    environment = Environment(
        loader=PackageLoader("sks.web"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["_"] = translate
    environment.filters["markdown"] = markdown
    environment.filters["number"] = "{:,}".format
    return environment


def language_of(request: Request) -> Language:
    """Return the language that was switched to or, until then, the browser's first."""
    wanted = request.cookies.get("sks-language") or request.headers.get("accept-language", "")
    return "zh" if wanted.lower().startswith("zh") else "en"


def translated(text: str, language: Language) -> str:
    return chinese().get(text, text) if language == "zh" else text


@cache
def chinese() -> dict[str, str]:
    texts: dict[str, str] = {}
    for path in sorted(Path(__file__).with_name("chinese").glob("*.toml")):
        texts |= tomllib.loads(path.read_text("utf-8"))
    return texts
