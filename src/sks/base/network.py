"""Listens on a port, recognises web addresses, and checks the proxies in the environment."""

import os
import socket
from urllib.parse import urlsplit

from sks.base.errors import SksError, UsageError

PROXY_VARIABLES = "ALL_PROXY HTTPS_PROXY HTTP_PROXY all_proxy https_proxy http_proxy".split()
_PROXY_SCHEMES = ("http", "https", "socks5", "socks5h")


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=512)
    except OSError as error:
        message = f"Can't listen on {host}, port {port}: {error.strerror}."
        raise SksError(message, "network") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def is_web_address(text: str) -> bool:
    """Tell whether the text is an HTTP or HTTPS address with a host and a usable port."""
    try:
        url = urlsplit(text)
        return url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0
    except ValueError:
        return False


def prepare_proxies() -> None:
    """Raise if the environment names a proxy that no client can use. Call it before making one.

    Desktops write `socks://` for what the clients know as `socks5://`.
    """
    for variable in filter(os.environ.get, PROXY_VARIABLES):
        value = os.environ[variable]
        scheme, has_scheme, rest = value.partition("://")
        if scheme.lower() == "socks":
            scheme = "socks5"
            os.environ[variable] = f"{scheme}://{rest}"
        is_known = not has_scheme or scheme.lower() in _PROXY_SCHEMES
        if not (is_known and is_web_address(f"http://{rest if has_scheme else value}")):
            message = f"{variable} is no http:// or socks5:// address. Change or unset it."
            raise UsageError(message, "invalid_config")
