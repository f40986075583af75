"""What the pages share: routes that change something, notices, and links to skills."""

import inspect
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar
from urllib.parse import urlencode

from pydantic import BaseModel, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from sks.base.errors import SksError, UsageError
from sks.library import Library
from sks.library.lookup import Ids
from sks.skills.skill import Skill

MAX_BODY_BYTES = 8 << 20

Form = TypeVar("Form", bound=BaseModel)

_ROUTINE = ("Refreshed the index", "No skills found")
"""How those notices start that a page replaces with its own progress and empty states."""


class Empty(BaseModel):
    """A form with no fields."""


def library_of(request: Request) -> Library:
    library: Library = request.app.state.library
    return library


def action(path: str, form: type[Form], handler: Callable[[Request, Form], Any]) -> Route:
    """Return a route that calls the handler with a valid form, in a thread unless it is async.

    The handler returns None, or a dict for `static/actions.js`.
    """

    async def endpoint(request: Request) -> Response:
        fields = _validated(form, await _body(request))
        if inspect.iscoroutinefunction(handler):
            result = await handler(request, fields)
        else:
            result = await run_in_threadpool(handler, request, fields)
        return JSONResponse({"ok": True} | (result or {}))

    return Route(path, endpoint, methods=["POST"])


async def _body(request: Request) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            raise SksError(f"That is over {MAX_BODY_BYTES >> 20} MB.", "too_large")
    return bytes(body)


def _validated(form: type[Form], body: bytes) -> Form:
    try:
        return form.model_validate_json(body)
    except ValidationError:  # a page sends nothing of the kind
        raise UsageError("That form can't be used. Reload the page, and try again.") from None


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


class Links:
    """How pages lead to skills, and tell those of one name apart."""

    def __init__(self, library: Library, skills: Iterable[Skill] | None = None) -> None:
        """`skills` are all of the library's, if they are at hand."""
        self.id = Ids(library).of
        everything = library.skills(thorough=False) if skills is None else skills
        self._names = Counter(skill.name for skill in everything)

    def address(self, skill: Skill) -> str:
        return "skill?" + urlencode({"id": self.id(skill)})

    def has_namesake(self, skill: Skill) -> bool:
        return self._names[skill.name] > 1
