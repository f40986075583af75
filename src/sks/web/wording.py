"""Says things in the page's language, and rewords what the library wrote for a terminal."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Literal

from starlette.requests import Request

Language = Literal["en", "zh"]

_SENTENCE = re.compile(r"\S.*?(?:[.?](?= |$)|$)", re.MULTILINE)
_LONGEST_SENTENCE = 1000
_FOR_A_TERMINAL = re.compile(r"(?<![\w'\"`-])--[a-z]|`sks [a-z]")
_FIELD = re.compile(r"\{(\w+)\}")

_ANOTHER_NAME = "To keep both, list only that skill, and install it under another name."
_ONLY_THIS_SKILL = "To install it, name it under “Only a part of it”."

ON_A_PAGE = {
    "Give a description of 1 to {most} characters, with -d.": (
        "Give a description of 1 to {most} characters."
    ),
    "Copy it with `sks add {path}`.": "Install or link its folder instead.",
    "Remove it first, or pass --as NAME to keep both.": _ANOTHER_NAME,
    "You can pass --as NAME to keep both.": _ANOTHER_NAME,
    "Pass --force to replace it, or pass --as NAME to keep both.": _ANOTHER_NAME,
    "Give --as a name like team-pdf.": "Give it a name like team-pdf.",
    "--skill adds it alone.": _ONLY_THIS_SKILL,
    "--skill {name} adds it.": _ONLY_THIS_SKILL,
    "Use --skill.": "Name one skill under “Only a part of it”.",
    "The source's skills come only when named, with --skill.": (
        "Name one skill under “Only a part of it”."
    ),
    "Leave out --local.": "Untick “For this project only”.",
    "`sks rm` removes it.": "You can remove it on its page.",
    "`--subdir {words}` adds it.": _ONLY_THIS_SKILL,
    "`sks edit` can remove it there.": "Open the skill in the editor to do that.",
    "{where} is not valid JSON: {cause}: line {line} column {column} (char {offset}).": (
        "{where} is not valid JSON. Look at line {line}, column {column}."
    ),
    "Use `sks edit`.": "Open the skill in the editor to do that.",
    "Make it absolute, or give it a cwd.": "Make it absolute, or give a folder to start in.",
    "Set VISUAL to an editor with a window, such as `code`, or use `sks edit`.": (
        "Set VISUAL to an editor with a window, such as code, and start sks ui again."
    ),
    "See `sks servers edit`.": "Edit that one, or choose another name.",
    "Check OPENAI_API_KEY.": "Start sks ui again with the right OPENAI_API_KEY, and then retry.",
    "Set OPENAI_API_KEY.": "Start sks ui again with the right OPENAI_API_KEY, and then retry.",
    "Set OPENAI_API_KEY, or name a local endpoint with --api-base.": (
        "Start sks ui again with OPENAI_API_KEY or OPENAI_BASE_URL set."
    ),
}
"""What a page says for a sentence that names a flag or a command, or quotes a parser."""


def language_of(request: Request) -> Language:
    """Return the language that was switched to or, until then, the browser's first."""
    wanted = request.cookies.get("sks-language") or request.headers.get("accept-language", "")
    return "zh" if wanted.lower().startswith("zh") else "en"


def translated(language: Language, text: str, /, **values: object) -> str:
    """Return one of the pages' own texts, with its fields filled in."""
    return (catalog("*").get(text, text) if language == "zh" else text).format(**values)


def said(request: Request, text: str, /, **values: object) -> str:
    return translated(language_of(request), text, **values)


def with_notices(request: Request, message: str, notices: list[str]) -> str:
    return "\n".join([message, *(for_page(one, language_of(request)) for one in notices)]).strip()


def for_page(message: str, language: Language) -> str:
    """Return an error or a notice as a page says it.

    Advice for a terminal is reworded or left out. What another program said stays as it is.
    """
    lines = (_line_for_page(line, language) for line in message.split("\n"))
    return "\n".join(lines)


def _line_for_page(line: str, language: Language) -> str:
    first, *others = _SENTENCE.findall(line) or [""]
    sentences = [_reworded(first, language) or first]
    for sentence in others:
        if reworded := _reworded(sentence, language):
            sentences.append(reworded)
        elif not _FOR_A_TERMINAL.search(sentence):
            sentences.append(sentence)
    indent = line.removesuffix(line.lstrip())
    return indent + " ".join(sentences).replace("。 ", "。")


def _reworded(sentence: str, language: Language) -> str | None:
    if len(sentence) <= _LONGEST_SENTENCE:
        for pattern, text in _known_sentences():
            if found := pattern.fullmatch(sentence):
                return translated(language, text, **found.groupdict())
    return None


@cache
def _known_sentences() -> list[tuple[re.Pattern[str], str]]:
    """Return a pattern for each sentence of the library's, and a page's text. The longest lead."""
    texts = {text: text for text in catalog("messages")} | ON_A_PAGE
    longest_first = sorted(texts, key=lambda text: -len(_FIELD.sub("", text)))
    return [(_pattern_of(text), texts[text]) for text in longest_first]


def _pattern_of(text: str) -> re.Pattern[str]:
    parts = _FIELD.split(text)
    parts[::2] = map(re.escape, parts[::2])
    parts[1::2] = [f"(?P<{name}>.+?)" for name in parts[1::2]]
    return re.compile("".join(parts))


@cache
def catalog(name: str) -> dict[str, str]:
    """Return the English texts in the files of this name, each with its Chinese twin."""
    texts: dict[str, str] = {}
    for path in sorted(Path(__file__).with_name("chinese").glob(f"{name}.toml")):
        texts |= tomllib.loads(path.read_text("utf-8"))
    return texts
