"""Splits a command line from a transcript into its commands. It runs nothing, and never fails.

`shlex` would not do: it can't tell a quoted `;` from a real one, and knows no here-documents.
"""

import os
import re
from collections.abc import Iterator
from string import Template
from typing import Any, NamedTuple

from sks.base import places

MAX_CHARACTERS = 100_000
_LONGEST_PATH = 1000

_SHELLS = "sh bash zsh dash fish pwsh powershell cmd".split()
_RUNS_TEXT = re.compile(r"-[a-z]*c|-command|/c", re.IGNORECASE)
_OPTIONS_WITH_VALUE = "--from --with --python --project -W -X".split()
_BEFORE_A_PROGRAM = re.compile(
    r"\w+=.*|-.*|\d[\d.]*\w?|[{!]|if|then|elif|else|do|export"
    r"|env|command|exec|time|timeout|nice|sudo|uv|uvx|pipx|tool|run"
    r"|(?:.*/)?(?:python|node|ruby|perl|lua|php|sh|bash|zsh)[\d.]*",
    re.DOTALL,
)
_HERE_DOCUMENT = re.compile(
    r"""(?<!<)<<-?\ *['"]?(?P<label>\w+)['"]? (?P<rest_of_line>[^\n]*)
    .*? (?: \n\t*(?P=label)$ | \Z )""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_TOKEN = re.compile(
    r"""\#[^\n]* | \\\n
    | (?P<redirection> [\d&]?>+[&|]? | <+ )
    | (?P<end> \|\| | [;&|()`\n] )
    | (?P<word> (?: \\. | [^\s;&|()`<>'"] | '[^']*' | "(?:[^"\\]|\\.)*+" )++ )""",
    re.VERBOSE | re.DOTALL,
)
_QUOTING = re.compile(r"""'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(\W)""")
"""A backslash before a letter is not one, since a Windows path has those."""


class Command(NamedTuple):
    words: list[str]
    """From the program or script on, without what starts it, such as `env` or `python`."""
    folder: str
    writes_to_file: bool

    @property
    def program(self) -> str:
        return _program_in(self.words[0])

    @property
    def operands(self) -> list[str]:
        return [word for word in self.words[1:] if not word.startswith("-")]


class _Written(NamedTuple):
    """A command as it stands in the line."""

    words: list[str]
    writes_to_file: bool = False
    is_piped: bool = False
    """Whether its output goes to the next command."""


def pipelines(line: str | list[Any], folder: str) -> Iterator[list[Command]]:
    """Yield each pipeline of a line, or of a list of words. It follows `cd` and plain variables."""
    written = _split(line) if isinstance(line, str) else [_Written(list(map(str, line)))]
    variables = {"HOME": "~"}
    pipeline = []
    for words, writes_to_file, is_piped in written:
        words = [_filled(word, variables) for word in words]
        if (text := _text_for_shell(words)) is not None:
            yield from pipelines(text, folder)
        elif own_words := _without_launcher(words):
            pipeline.append(Command(own_words, folder, writes_to_file))
            if own_words[0] in ("cd", "pushd"):
                folder = full_path(own_words[-1], folder)[:_LONGEST_PATH]
        else:
            assignments = (word.partition("=") for word in words)
            variables |= {name: value[:_LONGEST_PATH] for name, _, value in assignments}
        if pipeline and not is_piped:
            yield pipeline
            pipeline = []


def full_path(path: str, folder: str) -> str:
    """Return the absolute path or, if it starts with an unknown variable, the path as it is."""
    if path == "~" or path.startswith(("~/", "~\\")):
        path = places.home() + path[1:]
    return os.path.normpath(path if path.startswith("$") else os.path.join(folder, path))


def _split(line: str) -> Iterator[_Written]:
    words: list[str] = []
    redirection = ""
    writes_to_file = False
    text = _HERE_DOCUMENT.sub(r"\g<rest_of_line>", line[:MAX_CHARACTERS])
    for token in _TOKEN.finditer(f"{text}\n"):
        if token["redirection"]:
            redirection = token[0]
        elif token["word"]:
            if redirection in ("", "<"):
                words.append(_QUOTING.sub(r"\1\2\3", token[0]))
            writes_to_file |= redirection in (">", ">>", ">|", "1>", "&>")
            redirection = ""
        elif token["end"]:
            yield _Written(words, writes_to_file, is_piped=token[0] == "|")
            words, redirection, writes_to_file = [], "", False


def _filled(word: str, variables: dict[str, str]) -> str:
    """Fill in the variables of a word that may be a path."""
    may_be_path = "$" in word and len(word) < _LONGEST_PATH and " " not in word
    return Template(word).safe_substitute(variables) if may_be_path else word


def _text_for_shell(words: list[str]) -> str | None:
    """Return the line in a command such as `bash -lc LINE`."""
    is_shell = len(words) > 2 and _program_in(words[0]) in _SHELLS
    return words[-1] if is_shell and any(map(_RUNS_TEXT.fullmatch, words[1:-1])) else None


def _without_launcher(words: list[str]) -> list[str]:
    for number, word in enumerate(words):
        is_options_value = number and words[number - 1] in _OPTIONS_WITH_VALUE
        if not is_options_value and not _BEFORE_A_PROGRAM.fullmatch(word):
            return words[number:]
    return []


def _program_in(word: str) -> str:
    return os.path.basename(word).lower().removesuffix(".exe")
