"""Chooses between English and Chinese. The files in `chinese` map each English text to its twin."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Literal

from starlette.requests import Request

Language = Literal["en", "zh"]


def of(request: Request) -> Language:
    """Return the language that was switched to or, until then, the browser's first."""
    wanted = request.cookies.get("sks-language") or request.headers.get("accept-language", "")
    return "zh" if wanted.lower().startswith("zh") else "en"


def translated(text: str, language: Language) -> str:
    return chinese().get(text, text) if language == "zh" else text


@cache
def chinese() -> dict[str, str]:
    texts: dict[str, str] = {}
    for path in sorted(Path(__file__).with_name("chinese").glob("*.toml")):
        texts |= tomllib.loads(path.read_text("utf-8"))
    return texts
