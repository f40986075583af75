"""Gathers the pages' routes, and turns failures into answers."""

from pathlib import Path

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles

from sks.base.errors import SksError, UsageError, explained
from sks.library import Library
from sks.web.pages import add, chat, overview, servers, skill, skills, trash, try_prompt, updates
from sks.web.rendering import render


def create(library: Library) -> Starlette:
    routes = [
        *skills.ROUTES,
        *skill.ROUTES,
        *add.ROUTES,
        *updates.ROUTES,
        *trash.ROUTES,
        *try_prompt.ROUTES,
        *overview.ROUTES,
        *servers.ROUTES,
        *chat.ROUTES,
        Mount("/static", StaticFiles(directory=Path(__file__).with_name("static"))),
    ]
    handlers = {SksError: _failure, OSError: _failure, 404: _not_found}
    app = Starlette(routes=routes, exception_handlers=handlers, lifespan=chat.lifespan)
    app.state.library = library
    return app


def _failure(request: Request, error: Exception) -> Response:
    """Answer an action with the error's record, and a page with a page that says it."""
    assert isinstance(error, SksError | OSError)
    failure = explained(error)
    status = 400 if isinstance(failure, UsageError) else 409
    if failure.code.endswith("not_found"):
        status = 404
    if request.method != "GET":
        return JSONResponse(failure.record(), status)
    return render(request, "failure.html", status=status, message=str(failure))


def _not_found(request: Request, error: Exception) -> Response:
    return _failure(request, SksError("There is nothing at this address.", "path_not_found"))
