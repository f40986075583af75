"""Lets in only the browser that was given the printed address."""

import hmac
import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'; "
        "frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
"""What each response has, unless it sets its own."""


class Tokens:
    """The secrets that admit a browser, which last as long as the process."""

    def __init__(self) -> None:
        self.lasting = secrets.token_urlsafe(32)
        self.for_launch = secrets.token_urlsafe(32)
        """It works once, as other users can read the command line that opens the browser."""

    def redeem(self, given: str) -> bool:
        if _is_same(given, self.for_launch):
            self.for_launch = secrets.token_urlsafe(32)
            return True
        return _is_same(given, self.lasting)


class Guard:
    """Checks the Host, the Origin and the token of every request."""

    def __init__(self, app: ASGIApp, tokens: Tokens, port: int) -> None:
        self._app = app
        self._tokens = tokens
        self._cookie = f"sks-{port}"  # a browser shares its cookies between ports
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
            await responder(scope, receive, send_with_headers)

    def _own_answer(self, request: Request) -> Response | None:
        """Return a refusal, or the answer that sets the cookie, or None to let the request in."""
        if request.headers.get("host", "").lower() not in self._hosts:
            return PlainTextResponse("This Host is not allowed.", 403)
        if _is_from_elsewhere(request):
            return PlainTextResponse("This Origin is not allowed.", 403)
        if request.method == "GET" and self._tokens.redeem(request.query_params.get("token", "")):
            admitted = RedirectResponse("/", 303)
            admitted.set_cookie(
                self._cookie, self._tokens.lasting, httponly=True, samesite="strict"
            )
            return admitted
        if not _is_same(request.cookies.get(self._cookie, ""), self._tokens.lasting):
            return PlainTextResponse("Open the address that `sks ui` printed.", 401)
        return None


def _is_from_elsewhere(request: Request) -> bool:
    """Tell whether another page sent it. To a cookie, another port of this machine is no other."""
    own_origin = f"http://{request.headers['host']}"
    if request.method not in ("GET", "HEAD"):
        return request.headers.get("origin") != own_origin
    if request.headers.get("origin", own_origin) != own_origin:
        return True
    is_followed_link = request.headers.get("sec-fetch-dest") == "document"
    site = request.headers.get("sec-fetch-site", "none")
    return site not in ("same-origin", "none") and not is_followed_link


def _is_same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())
