"""Lets in only the browser that was given the printed address.

The secret is the first part of every path. A cookie would go to every other port of this machine.
"""

import hmac
import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sks.web import artifacts

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; object-src 'none'; base-uri 'self'; form-action 'self'; "
        "frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
"""What each response has, unless it sets its own."""


class Tokens:
    """The secrets that admit a browser, which last as long as the process."""

    def __init__(self) -> None:
        self.lasting = secrets.token_urlsafe(32)
        self.for_launch = secrets.token_urlsafe(32)
        """It works once, as other users can read the command line that opens the browser."""

    def admits(self, given: str) -> bool:
        if _is_same(given, self.for_launch):
            self.for_launch = secrets.token_urlsafe(32)
            return True
        return _is_same(given, self.lasting)


class Guard:
    """Checks the Host, the Origin and the secret of every request."""

    def __init__(self, app: ASGIApp, tokens: Tokens, port: int) -> None:
        self._app = app
        self._tokens = tokens
        self._root = f"/{tokens.lasting}"
        suffix = "" if port == 80 else f":{port}"
        self._hosts = {f"127.0.0.1{suffix}", f"localhost{suffix}"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
        elif scope["type"] == "http":
            responder = self._own_answer(Request(scope)) or self._app
            await responder({**scope, "root_path": self._root}, receive, send_with_headers)

    def _own_answer(self, request: Request) -> Response | None:
        """Return a refusal, a redirect or an artifact, or None to let the request into the app."""
        host = request.headers.get("host", "")
        if host.lower() not in self._hosts:
            return PlainTextResponse("This Host is not allowed.", 403)
        is_reading = request.method in ("GET", "HEAD")
        if not is_reading and request.headers.get("origin") != f"http://{host}":
            return PlainTextResponse("This Origin is not allowed.", 403)
        first_part, _, rest = request.scope["path"].removeprefix("/").partition("/")
        if is_reading and first_part == artifacts.ROOT:
            return artifacts.response(request, rest)
        if not self._tokens.admits(first_part):
            return PlainTextResponse("Open the address that `sks ui` printed.", 401)
        if not request.scope["path"].startswith(f"{self._root}/"):
            return RedirectResponse(f"{self._root}/", 303)
        return None


def _is_same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())
