"""Gathers what an operation has to say, so that the page can show it."""

from collections.abc import Iterator
from contextlib import contextmanager

from starlette.requests import Request

from sks.base.errors import SksError
from sks.library import Library
from sks.web.actions import library_of


@contextmanager
def noting(request: Request) -> Iterator[tuple[Library, list[str]]]:
    """Yield a library for this request alone, and its notices. A failure takes them along.

    The app's own library says each notice only once, and to the terminal.
    """
    shared = library_of(request)
    notices: list[str] = []
    library = Library(shared.start, shared.paths, scope=shared.scope, notify=notices.append)
    try:
        yield library, notices
    except SksError as error:
        if not notices:
            raise
        raise type(error)(str(error), error.code, notices) from None
