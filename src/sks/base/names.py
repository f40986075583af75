"""The forms in which names are compared."""


def composed(text: str) -> str:
    """Return the text as keyboards type it (NFC). Some file systems store accents apart."""
    if text.isascii():
        return text
    from unicodedata import normalize

    return normalize("NFC", text)


def folded(text: str) -> str:
    """Return a form in which letter case, and the way that accents are stored, don't count."""
    return composed(composed(text).casefold())
