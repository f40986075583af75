"""Renders templates.

Every value is escaped, and Markdown can neither run scripts nor fetch URLs.
"""

import json
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from sks.base.message import Message
from sks.web.translation import Language, get_language, translate

_MARKDOWN = MarkdownIt("js-default", {"html": False})
_EXTERNAL_SCHEMES = ("https://", "http://", "mailto:")

LinkResolver = Callable[[str, bool], str | None]
"""Maps a relative link in Markdown, and whether it is an image, to the file's URL or to None."""


def render_markdown(text: str, resolve_link: LinkResolver = lambda *_: None) -> Markup:
    """Convert untrusted Markdown to HTML. HTML inside it is escaped."""
    tokens = _MARKDOWN.parse(text)
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(int(token.tag[1]) + 1, 6)}"  # the page has its own first heading
        # Table alignment, which the content security policy would block.
        token.attrs.pop("style", None)
        if token.children:
            _filter_links(token.children, resolve_link)
            token.children = [_resolve_image(child, resolve_link) for child in token.children]
    html = _MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {})
    return Markup(html.replace("<pre>", '<pre tabindex="0">'))


def _filter_links(inline_tokens: list[Token], resolve_link: LinkResolver) -> None:
    """Keep external links and links to served files. Reduce any other link to its text."""
    is_kept = True
    for token in inline_tokens:
        if token.type == "link_open":
            is_kept = str(token.attrs["href"]).lower().startswith(_EXTERNAL_SCHEMES)
            if not is_kept and (address := resolve_link(str(token.attrs["href"]), False)):
                token.attrs["href"] = address
                is_kept = True
        if token.type in ("link_open", "link_close") and not is_kept:
            token.hidden = True


def _resolve_image(token: Token, resolve_link: LinkResolver) -> Token:
    """Point an image at the served file. Any other image becomes text, and is not fetched."""
    if token.type != "image":
        return token
    source = str(token.attrs["src"])
    if address := resolve_link(source, True):
        return token.copy(attrs=token.attrs | {"src": address})
    return Token("text", "", 0, content=f"![{token.content}]({source})")


def _escape_invisible(text: str) -> str:
    """Replace each invisible character with its escape sequence."""
    return "".join(one if one.isprintable() or one in "\n\t" else ascii(one)[1:-1] for one in text)


def render_html(request: Request, template: str, **values: Any) -> str:
    language = get_language(request)
    page = _get_environment(language).get_template(template)
    return page.render(request=request, language=language, **values)


def render_page(
    request: Request, template: str, *, status: int = 200, **values: Any
) -> HTMLResponse:
    text = render_html(request, template, **values)
    return HTMLResponse(text.encode(errors="replace"), status)  # a file name may not be valid UTF-8


def render_json(content: dict[str, Any], status: int = 200) -> Response:
    """Escape all non-ASCII characters, since a file name may not be valid UTF-8."""
    return Response(json.dumps(content), status, media_type="application/json")


@cache
def _get_environment(language: Language) -> Environment:
    environment = Environment(
        loader=PackageLoader("sks.web"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["_"] = lambda text, /, **values: translate(
        language, Message(text, **values)
    )
    environment.filters["translate"] = partial(translate, language)
    environment.filters["markdown"] = render_markdown
    environment.filters["number"] = "{:,}".format
    environment.filters["visible"] = _escape_invisible
    return environment
