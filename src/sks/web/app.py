"""Gathers the pages' routes, turns failures into answers, and serves them on loopback."""

import signal
import threading
import webbrowser
from collections.abc import Callable
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles

from sks.base import network
from sks.base.errors import SksError, UsageError, explained
from sks.library import Library
from sks.web.guard import Guard, Tokens
from sks.web.pages import add, chat, overview, servers, skill, skills, trash, try_prompt, updates
from sks.web.rendering import render
from sks.web.wording import for_page, language_of

_HOST = "127.0.0.1"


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
    message = for_page(str(failure), language_of(request))
    if request.method != "GET" or request.headers.get("accept") == "application/json":
        return JSONResponse(failure.record() | {"message": message}, status)
    return render(request, "failure.html", status=status, message=message)


def _not_found(request: Request, error: Exception) -> Response:
    return _failure(request, SksError("There is nothing at this address.", "path_not_found"))


def serve(library: Library, port: int, opens_browser: bool, say: Callable[[str], None]) -> None:
    """Serve until a signal comes. `say` is told the address once a browser can connect."""
    listener = network.listen(_HOST, port)
    _, port = listener.getsockname()
    tokens = Tokens()
    guarded = Guard(create(library), tokens, port)
    origin = f"http://{_HOST}:{port}"
    say(f"{origin}/{tokens.lasting}/")
    if opens_browser:
        launch = [f"{origin}/{tokens.for_launch}/"]
        threading.Thread(target=webbrowser.open, args=launch, daemon=True).start()
    config = uvicorn.Config(
        guarded, log_level="warning", access_log=False, ws="none", timeout_graceful_shutdown=2
    )
    server = uvicorn.Server(config)
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        # A closed terminal must end the chat's commands too.
        signal.signal(signal.SIGHUP, lambda *_: server.handle_exit(signal.SIGTERM, None))
    server.run([listener])
