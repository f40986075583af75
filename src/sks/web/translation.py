"""Translates the pages' text and the library's messages with gettext.

`locale/zh.po` has the Chinese. `locale/en.po` rewords the messages that give advice for a terminal,
such as "pass --force". To update both after changing a message, run `make translations`.
"""

import gettext
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import Literal

import polib
from starlette.requests import Request

from sks.base import message

Language = Literal["en", "zh"]
LOCALE_FOLDER = Path(__file__).with_name("locale")


def get_language(request: Request) -> Language:
    """Return the language that the user chose, or else the browser's preferred one."""
    wanted = request.cookies.get("sks-language") or request.headers.get("accept-language", "")
    return "zh" if wanted.lower().startswith("zh") else "en"


def translate(language: Language, text: object) -> str:
    """Translate a `Message` or an error. Any other text is returned unchanged."""
    return str(message.translate(text, _load_catalog(language).gettext))


def translate_lines(request: Request, *lines: str) -> str:
    """Translate messages into the request's language, one on each line."""
    return translate(get_language(request), message.join(lines, "\n"))


@cache
def _load_catalog(language: Language) -> gettext.GNUTranslations:
    compiled = polib.pofile(str(LOCALE_FOLDER / f"{language}.po")).to_binary()
    return gettext.GNUTranslations(BytesIO(compiled))
