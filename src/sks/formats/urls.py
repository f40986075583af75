"""Recognises web addresses."""

from urllib.parse import urlsplit


def is_web_address(text: str) -> bool:
    """Tell whether the text is an HTTP or HTTPS address with a host and a usable port."""
    try:
        url = urlsplit(text)
        return url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0
    except ValueError:
        return False
