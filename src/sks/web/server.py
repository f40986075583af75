"""Serves the app on loopback."""

import signal
import threading
import webbrowser
from collections.abc import Callable

import uvicorn

from sks.base import sockets
from sks.library import Library
from sks.web import app
from sks.web.guard import Guard, Tokens

_HOST = "127.0.0.1"


def serve(library: Library, port: int, opens_browser: bool, say: Callable[[str], None]) -> None:
    """Serve until a signal comes. `say` is told the address once a browser can connect."""
    listener = sockets.listen(_HOST, port)
    _, port = listener.getsockname()
    tokens = Tokens()
    guarded = Guard(app.create(library), tokens, port)
    address = f"http://{_HOST}:{port}/?token="
    say(address + tokens.lasting)
    if opens_browser:
        launch = [address + tokens.for_launch]
        threading.Thread(target=webbrowser.open, args=launch, daemon=True).start()
    config = uvicorn.Config(
        guarded, log_level="warning", access_log=False, ws="none", timeout_graceful_shutdown=2
    )
    server = uvicorn.Server(config)
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        # A closed terminal must end the chat's commands too.
        signal.signal(signal.SIGHUP, lambda *_: server.handle_exit(signal.SIGTERM, None))
    server.run([listener])
