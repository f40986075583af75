"""`sks ui`: the library, the servers and a chat, in the browser."""

from typing import Annotated

from typer import Option

from sks.cli import out
from sks.library import Library


def ui(
    port: Annotated[int, Option(min=0, max=65535, help="0 picks a free one.")] = 0,
    no_open: Annotated[bool, Option("--no-open", help="Only print the address.")] = False,
) -> None:
    """Manage skills and servers, and chat, in the browser.

    Example: sks ui --port 8700
    """
    from sks.web import server

    library = Library(paths=out.only_paths or None, notify=out.notice)
    server.serve(library, port, opens_browser=not no_open, say=out.say)
