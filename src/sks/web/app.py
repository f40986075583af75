"""Builds the web app from the pages' routes, handles errors, and serves it on loopback."""

import signal
import threading
import webbrowser
from collections.abc import Callable
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles

from sks.base import network
from sks.base.errors import SksError, UsageError, as_sks_error
from sks.base.message import Message
from sks.library import Library
from sks.web.guard import AccessTokens, Guard
from sks.web.pages import (
    add,
    chat,
    overview,
    selection,
    servers,
    skill,
    skills,
    trash,
    try_prompt,
    updates,
)
from sks.web.rendering import render_json, render_page
from sks.web.translation import translate_lines

_HOST = "127.0.0.1"


def create_app(library: Library) -> Starlette:
    routes = [
        *skills.ROUTES,
        *selection.ROUTES,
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
    handlers = {SksError: _handle_error, OSError: _handle_error, 404: _handle_not_found}
    app = Starlette(routes=routes, exception_handlers=handlers, lifespan=chat.lifespan)
    app.state.library = library
    return app


def _handle_error(request: Request, error: Exception) -> Response:
    """Respond to a POST with the error as JSON, and to a GET with an error page."""
    assert isinstance(error, SksError | OSError)
    failure = as_sks_error(error)
    status = 400 if isinstance(failure, UsageError) else 409
    if failure.code.endswith("not_found"):
        status = 404
    message = translate_lines(request, failure.message)
    if request.method != "GET" or request.headers.get("accept") == "application/json":
        return render_json(failure.record() | {"message": message}, status)
    return render_page(request, "failure.html", status=status, message=message)


def _handle_not_found(request: Request, error: Exception) -> Response:
    return _handle_error(request, SksError(Message("Page not found."), "path_not_found"))


def serve(
    library: Library, port: int, open_browser: bool, print_url: Callable[[str], None]
) -> None:
    """Serve until interrupted. `print_url` is called once a browser can connect."""
    listener = network.listen(_HOST, port)
    _, port = listener.getsockname()
    tokens = AccessTokens()
    guarded = Guard(create_app(library), tokens, port)
    origin = f"http://{_HOST}:{port}"
    print_url(f"{origin}/{tokens.session}/")
    if open_browser:
        launch = [f"{origin}/{tokens.one_time}/"]
        threading.Thread(target=webbrowser.open, args=launch, daemon=True).start()
    config = uvicorn.Config(
        guarded, log_level="warning", access_log=False, ws="none", timeout_graceful_shutdown=2
    )
    server = uvicorn.Server(config)
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        # Closing the terminal must also stop the commands that the chat has started.
        signal.signal(signal.SIGHUP, lambda *_: server.handle_exit(signal.SIGTERM, None))
    server.run([listener])
