"""Serves over streamable HTTP, behind a check of who is asking."""

import hmac
import ipaddress
import socket
from collections.abc import Callable
from urllib.parse import urlsplit

import uvicorn
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from sks.base.errors import SksError
from sks.mcp.server import SkillServer


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Guard:
    """Refuses other hosts' names, which is how a web page would get in, and a missing token.

    The SDK's own check can't admit "the address that this request came in on".
    """

    def __init__(self, app: ASGIApp, names: set[str], token: str | None) -> None:
        self.app = app
        self.names = {name.lower() for name in names}
        self.token = token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope) if scope["type"] != "lifespan" else None
        await (refusal or self.app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> PlainTextResponse | None:
        headers = Headers(scope=scope)

        def is_ours(url: str) -> bool:
            try:
                name = urlsplit(url).hostname or ""
            except ValueError:
                return False
            return name in self.names or name == scope["server"][0] or is_loopback(name)

        if not is_ours("//" + headers.get("host", "")):
            return PlainTextResponse("Unknown Host; see --allow-host.", 421)
        if "origin" in headers and not is_ours(headers["origin"]):
            return PlainTextResponse("This Origin is not allowed.", 403)
        scheme, _, given = headers.get("authorization", "").partition(" ")
        if self.token and not (
            scheme.lower() == "bearer" and hmac.compare_digest(given.encode(), self.token.encode())
        ):
            return PlainTextResponse(
                "A bearer token is needed.", 401, {"WWW-Authenticate": "Bearer"}
            )
        return None


async def serve(
    server: SkillServer,
    host: str,
    port: int,
    token: str | None,
    names: list[str],
    say: Callable[[str], None],
) -> None:
    host = host.strip("[]")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=512)
    except OSError as error:
        raise SksError(
            f"Can't listen on {host}, port {port}: {error.strerror}.", "network"
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    unchecked = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    known = {host, *names} | (set() if is_loopback(host) else {socket.gethostname()})
    app = Guard(server.streamable_http_app(transport_security=unchecked), known, token)
    shown = f"[{host}]" if ":" in host else host
    say(f"Serving MCP at http://{shown}:{listener.getsockname()[1]}/mcp")
    config = uvicorn.Config(
        app, log_level="warning", timeout_graceful_shutdown=2, timeout_keep_alive=75
    )
    try:
        await uvicorn.Server(config).serve([listener])
    finally:
        await server.close()
