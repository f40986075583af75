"""Splits a shell command line from a transcript into commands. It runs nothing, and never fails.

`shlex` can't do this: it can't tell a quoted `;` from a real one, and has no here-documents.
"""

import os
import re
from collections.abc import Iterator
from string import Template
from typing import Any, NamedTuple

from sks.base import app_paths

MAX_CHARACTERS = 100_000
_MAX_PATH_LENGTH = 1000

_SHELLS = "sh bash zsh dash fish pwsh powershell cmd".split()
_RUNS_TEXT = re.compile(r"-[a-z]*c|-command|/c", re.IGNORECASE)
_OPTIONS_WITH_VALUE = "--from --with --python --project -W -X".split()
_LAUNCHER_WORD = re.compile(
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
"""A backslash before a letter is not an escape, because Windows paths have those."""


class Command(NamedTuple):
    words: list[str]
    """The argv from the program or script on, without launchers such as `env` or `python`."""
    folder: str
    writes_to_file: bool

    @property
    def program(self) -> str:
        return _get_program_name(self.words[0])

    @property
    def operands(self) -> list[str]:
        return [word for word in self.words[1:] if not word.startswith("-")]


class _RawCommand(NamedTuple):
    words: list[str]
    writes_to_file: bool = False
    is_piped: bool = False
    """Whether its output goes to the next command."""


def parse_pipelines(line: str | list[Any], folder: str) -> Iterator[list[Command]]:
    """Yield each pipeline in a line or an argv list, following `cd` and simple variables."""
    written = (
        _split_into_commands(line) if isinstance(line, str) else [_RawCommand(list(map(str, line)))]
    )
    variables = {"HOME": "~"}
    pipeline = []
    for words, writes_to_file, is_piped in written:
        words = [_expand_variables(word, variables) for word in words]
        if (text := _extract_shell_script(words)) is not None:
            yield from parse_pipelines(text, folder)
        elif own_words := _strip_launcher(words):
            pipeline.append(Command(own_words, folder, writes_to_file))
            if own_words[0] in ("cd", "pushd"):
                folder = resolve_path(own_words[-1], folder)[:_MAX_PATH_LENGTH]
        else:
            assignments = (word.partition("=") for word in words)
            variables |= {name: value[:_MAX_PATH_LENGTH] for name, _, value in assignments}
        if pipeline and not is_piped:
            yield pipeline
            pipeline = []


def resolve_path(path: str, folder: str) -> str:
    """Return the absolute path. One that starts with an unknown variable is unchanged."""
    if path == "~" or path.startswith(("~/", "~\\")):
        path = app_paths.home() + path[1:]
    return os.path.normpath(path if path.startswith("$") else os.path.join(folder, path))


def _split_into_commands(line: str) -> Iterator[_RawCommand]:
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
            yield _RawCommand(words, writes_to_file, is_piped=token[0] == "|")
            words, redirection, writes_to_file = [], "", False


def _expand_variables(word: str, variables: dict[str, str]) -> str:
    may_be_path = "$" in word and len(word) < _MAX_PATH_LENGTH and " " not in word
    return Template(word).safe_substitute(variables) if may_be_path else word


def _extract_shell_script(words: list[str]) -> str | None:
    """Return the script in a command such as `bash -lc SCRIPT`."""
    is_shell = len(words) > 2 and _get_program_name(words[0]) in _SHELLS
    return words[-1] if is_shell and any(map(_RUNS_TEXT.fullmatch, words[1:-1])) else None


def _strip_launcher(words: list[str]) -> list[str]:
    for number, word in enumerate(words):
        is_options_value = number and words[number - 1] in _OPTIONS_WITH_VALUE
        if not is_options_value and not _LAUNCHER_WORD.fullmatch(word):
            return words[number:]
    return []


def _get_program_name(word: str) -> str:
    return os.path.basename(word).lower().removesuffix(".exe")
