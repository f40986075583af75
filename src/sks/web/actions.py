"""Helpers for all pages: POST routes with validated forms, notices, and links to skills."""

import inspect
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar
from urllib.parse import urlencode

from pydantic import BaseModel, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from sks.agent_view.skill_ids import SkillIds
from sks.base.errors import SksError, UsageError
from sks.base.message import Message, StatusMessage
from sks.library import Library
from sks.skills.skill import Skill
from sks.web.rendering import render_json

MAX_BODY_BYTES = 8 << 20

Form = TypeVar("Form", bound=BaseModel)


class EmptyForm(BaseModel):
    """A form with no fields."""


class SelectionForm(BaseModel):
    """The skills that the user has selected."""

    ids: list[str] = []

    def find_paths(self, library: Library) -> list[str]:
        if not self.ids:
            raise UsageError(Message("Choose at least one skill."))
        find = SkillIds(library).find_exact
        first, *others = self.ids
        # The first lookup checks every file for changes, so the others need not.
        return [find(first).path, *(find(skill_id, thorough=False).path for skill_id in others)]


def get_library(request: Request) -> Library:
    library: Library = request.app.state.library
    return library


def post_route(path: str, form: type[Form], handler: Callable[[Request, Form], Any]) -> Route:
    """Return a POST route that validates the form and calls the handler, in a thread unless async.

    The handler returns None, or a dict for `static/actions.js`.
    """

    async def endpoint(request: Request) -> Response:
        fields = _parse_form(form, await _read_body(request))
        if inspect.iscoroutinefunction(handler):
            result = await handler(request, fields)
        else:
            result = await run_in_threadpool(handler, request, fields)
        return render_json({"ok": True} | (result or {}))

    return Route(path, endpoint, methods=["POST"])


async def _read_body(request: Request) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            raise SksError(
                Message(
                    "The request is larger than the limit of {limit} MB.",
                    limit=MAX_BODY_BYTES >> 20,
                ),
                "too_large",
            )
    return bytes(body)


def _parse_form(form: type[Form], body: bytes) -> Form:
    try:
        return form.model_validate_json(body)
    except ValidationError:  # our own pages never send an invalid form
        raise UsageError(Message("The form is invalid. Reload the page and try again.")) from None


@contextmanager
def collect_notices(request: Request) -> Iterator[tuple[Library, list[Message]]]:
    """Yield a library for this request, and a list of its warnings, which an error carries along.

    The app's shared library would print each warning once, to the terminal.
    """
    shared = get_library(request)
    notices: list[Message] = []

    def note(message: Message) -> None:
        if not isinstance(message, StatusMessage):
            notices.append(message)

    library = Library(shared.start, shared.paths, scope=shared.scope, notify=note)
    try:
        yield library, notices
    except SksError as error:
        if not notices:
            raise
        raise type(error)(error.message, error.code, notices) from None


class SkillLinks:
    """Builds the URLs of skill pages, and knows which names are used by more than one skill."""

    def __init__(self, library: Library, skills: Iterable[Skill] | None = None) -> None:
        """Pass all the library's `skills` if they are already loaded."""
        self.id = SkillIds(library).get_id
        everything = library.skills(thorough=False) if skills is None else skills
        self._names = Counter(skill.name for skill in everything)

    def url_for(self, skill: Skill) -> str:
        return "skill?" + urlencode({"id": self.id(skill)})

    def has_duplicate_name(self, skill: Skill) -> bool:
        return self._names[skill.name] > 1
