"""Listens on a port, and recognises web addresses."""

import socket
from urllib.parse import urlsplit

from sks.base.errors import SksError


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
