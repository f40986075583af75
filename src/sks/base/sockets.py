"""Opens the socket on which a server listens."""

import socket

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
