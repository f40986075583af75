"""Fills templates. Every value is escaped, and Markdown can neither run nor fetch anything."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import HTMLResponse

from sks.web.wording import Language, for_page, language_of, translated

_MARKDOWN = MarkdownIt("js-default", {"html": False})
_OUTSIDE = ("https://", "http://", "mailto:")

Files = Callable[[str], str | None]
"""Gives the address at which this app serves a file that Markdown names, if it does."""


def markdown(text: str, files: Files = lambda _: None) -> Markup:
    """Return someone else's Markdown as HTML. Its own HTML stays text."""
    tokens = _MARKDOWN.parse(text)
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(int(token.tag[1]) + 1, 6)}"  # the page has its own first heading
        token.attrs.pop("style", None)  # a table's alignment, which the page's policy would refuse
        if token.children:
            _keep_only_working_links(token.children, files)
            token.children = [_with_own_picture(child, files) for child in token.children]
    html = _MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {})
    return Markup(html.replace("<pre>", '<pre tabindex="0">'))


def _keep_only_working_links(inline_tokens: list[Token], files: Files) -> None:
    """Leave just the words of a link that would lead nowhere or into this app."""
    is_kept = True
    for token in inline_tokens:
        if token.type == "link_open":
            is_kept = str(token.attrs["href"]).lower().startswith(_OUTSIDE)
            if not is_kept and (address := files(str(token.attrs["href"]))):
                token.attrs["href"] = f"{address}&download"
                is_kept = True
        if token.type in ("link_open", "link_close") and not is_kept:
            token.hidden = True


def _with_own_picture(token: Token, files: Files) -> Token:
    """Point a picture at this app's copy. Any other becomes text, and is not fetched."""
    if token.type != "image":
        return token
    source = str(token.attrs["src"])
    if address := files(source):
        return token.copy(attrs=token.attrs | {"src": address})
    return Token("text", "", 0, content=f"![{token.content}]({source})")


def _visible(text: str) -> str:
    """Return the text with an escape for each character that can't be seen."""
    return "".join(one if one.isprintable() or one in "\n\t" else ascii(one)[1:-1] for one in text)


def html(request: Request, template: str, **values: Any) -> str:
    chosen = language_of(request)
    page = _environment(chosen).get_template(template)
    return page.render(request=request, language=chosen, **values)


def render(request: Request, template: str, *, status: int = 200, **values: Any) -> HTMLResponse:
    text = html(request, template, **values)
    return HTMLResponse(text.encode(errors="replace"), status)  # a file's name may not be text


@cache
def _environment(chosen: Language) -> Environment:
    environment = Environment(
        loader=PackageLoader("sks.web"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["_"] = partial(translated, chosen)
    environment.filters["for_page"] = lambda message: for_page(str(message), chosen)
    environment.filters["markdown"] = markdown
    environment.filters["number"] = "{:,}".format
    environment.filters["visible"] = _visible
    return environment
