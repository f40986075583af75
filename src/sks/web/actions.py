"""Makes routes for what changes something. Each is a POST of JSON, so nothing changes on a GET."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from sks.base.errors import SksError, UsageError
from sks.library import Library

MAX_BODY_BYTES = 8 << 20

Form = TypeVar("Form", bound=BaseModel)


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
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"])) or "The form"
        raise UsageError(f"{field}: {first['msg']}.") from None
