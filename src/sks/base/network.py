"""Opens a listening socket, and validates URLs and proxy variables."""

import os
import socket
from urllib.parse import urlsplit

from sks.base.errors import SksError, UsageError
from sks.base.message import Message

PROXY_VARIABLES = "ALL_PROXY HTTPS_PROXY HTTP_PROXY all_proxy https_proxy http_proxy".split()
_PROXY_SCHEMES = ("http", "https", "socks5", "socks5h")


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=512)
    except OSError as error:
        message = Message(
            "Can't listen on {host}, port {port}: {reason}.",
            host=host,
            port=port,
            reason=error.strerror,
        )
        raise SksError(message, "network") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def is_http_url(text: str) -> bool:
    try:
        url = urlsplit(text)
        return url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0
    except ValueError:
        return False


def validate_proxy_variables() -> None:
    """Raise for an unusable proxy variable. Call this before creating an HTTP client.

    It also rewrites `socks://`, which desktops set, to the `socks5://` that clients expect.
    """
    for variable in filter(os.environ.get, PROXY_VARIABLES):
        value = os.environ[variable]
        scheme, has_scheme, rest = value.partition("://")
        if scheme.lower() == "socks":
            scheme = "socks5"
            os.environ[variable] = f"{scheme}://{rest}"
        is_known = not has_scheme or scheme.lower() in _PROXY_SCHEMES
        if not (is_known and is_http_url(f"http://{rest if has_scheme else value}")):
            message = Message(
                "{variable} is not an http:// or socks5:// URL. Change or unset it.",
                variable=variable,
            )
            raise UsageError(message, "invalid_config")
