"""Serves MCP over streamable HTTP, checking the Host, the Origin and the token."""

import hmac
import socket
from collections.abc import Callable
from urllib.parse import urlsplit

import uvicorn
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from sks.base import network
from sks.mcp.policy import HttpAddress, is_loopback
from sks.mcp.server import SkillServer


class AccessGuard:
    """Rejects unknown Host and Origin headers (DNS rebinding), and a missing token.

    The SDK's own check can't allow whichever address the request arrived on.
    """

    def __init__(self, app: ASGIApp, names: set[str], token: str | None) -> None:
        self.app = app
        self.names = {name.lower() for name in names}
        self.token = token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        responder = self._check_request(scope) or self.app
        await responder(scope, receive, send)

    def _check_request(self, scope: Scope) -> PlainTextResponse | None:
        if scope["type"] == "lifespan":
            return None
        headers = Headers(scope=scope)
        if not self._is_allowed_host("//" + headers.get("host", ""), scope):
            return PlainTextResponse("Unknown Host; see --allow-host.", 421)
        if "origin" in headers and not self._is_allowed_host(headers["origin"], scope):
            return PlainTextResponse("This Origin is not allowed.", 403)
        if not self._is_authorised(headers.get("authorization", "")):
            challenge = {"WWW-Authenticate": "Bearer"}
            return PlainTextResponse("A bearer token is needed.", 401, challenge)
        return None

    def _is_allowed_host(self, url: str, scope: Scope) -> bool:
        try:
            name = urlsplit(url).hostname or ""
        except ValueError:
            return False
        reached_at, _port = scope["server"]
        return name in self.names or name == reached_at or is_loopback(name)

    def _is_authorised(self, header: str) -> bool:
        if not self.token:
            return True
        scheme, _, given = header.partition(" ")
        matches = hmac.compare_digest(given.encode(), self.token.encode())
        return scheme.lower() == "bearer" and matches


async def serve_http(
    server: SkillServer, address: HttpAddress, announce: Callable[[str], None]
) -> None:
    """Serve until a signal arrives. `announce` gets the URL once clients can connect."""
    host = address.host.strip("[]")
    listener = network.listen(host, address.port)
    names = {host, *address.other_names}
    if not is_loopback(host):
        names.add(socket.gethostname())
    unchecked = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    app = AccessGuard(
        server.streamable_http_app(transport_security=unchecked), names, address.token
    )
    announce(f"Serving MCP at {_format_url(host, listener)}")
    config = uvicorn.Config(
        app, log_level="warning", timeout_graceful_shutdown=2, timeout_keep_alive=75
    )
    try:
        await uvicorn.Server(config).serve([listener])
    finally:
        await server.close()


def _format_url(host: str, listener: socket.socket) -> str:
    _address, port, *_ = listener.getsockname()
    if listener.family == socket.AF_INET6:
        host = f"[{host}]"
    return f"http://{host}:{port}/mcp"
