"""Middleware that admits only a browser which has the URL that `sks ui` printed.

The secret is the first segment of every path. A cookie would be sent to every port on localhost.
"""

import hmac
import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sks.web import artifacts

_SECURITY_HEADERS = {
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
"""Added to every response that doesn't set its own."""


class AccessTokens:
    """The secrets that admit a browser. They are valid until the process ends."""

    def __init__(self) -> None:
        self.session = secrets.token_urlsafe(32)
        self.one_time = secrets.token_urlsafe(32)
        """Used to open the browser. It works once, since other users can read command lines."""

    def authenticate(self, given: str) -> bool:
        if _constant_time_equals(given, self.one_time):
            self.one_time = secrets.token_urlsafe(32)
            return True
        return _constant_time_equals(given, self.session)


class Guard:
    """Checks the Host, the Origin and the secret of every request."""

    def __init__(self, app: ASGIApp, tokens: AccessTokens, port: int) -> None:
        self._app = app
        self._tokens = tokens
        self._root = f"/{tokens.session}"
        suffix = "" if port == 80 else f":{port}"
        self._hosts = {f"127.0.0.1{suffix}", f"localhost{suffix}"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _SECURITY_HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
        elif scope["type"] == "http":
            responder = self._respond_instead_of_app(Request(scope)) or self._app
            await responder({**scope, "root_path": self._root}, receive, send_with_headers)

    def _respond_instead_of_app(self, request: Request) -> Response | None:
        """Return a refusal, a redirect or an artifact, or None to pass the request to the app."""
        host = request.headers.get("host", "")
        if host.lower() not in self._hosts:
            return PlainTextResponse("This Host is not allowed.", 403)
        is_reading = request.method in ("GET", "HEAD")
        if not is_reading and request.headers.get("origin") != f"http://{host}":
            return PlainTextResponse("This Origin is not allowed.", 403)
        first_part, _, rest = request.scope["path"].removeprefix("/").partition("/")
        if is_reading and first_part == artifacts.ROOT:
            return artifacts.serve_file(request, rest)
        if not self._tokens.authenticate(first_part):
            return PlainTextResponse("Open the URL that `sks ui` printed.", 401)
        if not request.scope["path"].startswith(f"{self._root}/"):
            return RedirectResponse(f"{self._root}/", 303)
        return None


def _constant_time_equals(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())
