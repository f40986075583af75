"""Gathers what an operation has to say, so that the page can show it."""

from collections.abc import Iterator
from contextlib import contextmanager

from starlette.requests import Request

from sks.base.errors import SksError
from sks.library import Library
from sks.web.actions import library_of

_ROUTINE = ("Refreshed the index", "No skills found")
"""How those notices start that a page replaces with its own progress and empty states."""


@contextmanager
def noting(request: Request) -> Iterator[tuple[Library, list[str]]]:
    """Yield a library for this request alone, and its notices. A failure takes them along.

    The app's own library says each notice only once, and to the terminal.
    """
    shared = library_of(request)
    notices: list[str] = []

    def note(message: str) -> None:
        if not message.startswith(_ROUTINE):
            notices.append(message)

    library = Library(shared.start, shared.paths, scope=shared.scope, notify=note)
    try:
        yield library, notices
    except SksError as error:
        if not notices:
            raise
        raise type(error)(str(error), error.code, notices) from None
