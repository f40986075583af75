"""Splits a `command_template` into words and fills in its placeholders.

Splitting comes first, so that a value can't add words or placeholders.
"""

import os
import re
from collections.abc import Collection
from itertools import pairwise

from sks.base import programs
from sks.base.errors import SksError
from sks.base.message import Message, join
from sks.base.platforms import IS_WINDOWS
from sks.base.text import did_you_mean
from sks.run.template_rules import PLACEHOLDER, Values

_QUOTED = re.compile(r"""\\.|'[^']*'|"(?:[^"\\]|\\.)*\"""")


def split_template(template: str, known: Collection[str]) -> list[str]:
    """Split a template into words. `known` has the allowed placeholders."""
    try:
        words = programs.split_words(template, keep_backslashes=IS_WINDOWS)
    except ValueError as error:
        message = Message("The command_template can't be split into words: {error}.", error=error)
        raise SksError(message, "not_runnable") from None
    unquoted = _QUOTED.sub("", template)
    _refuse_shell_operators(unquoted)
    _refuse_undeclared_placeholders(unquoted, known)
    words = [os.path.expanduser(word) if word.startswith("~/") else word for word in words]
    if words and re.match(r"\w+=", words[0]):
        return ["env", *words]
    return words


def fill_template(words: list[str], values: Values) -> list[str]:
    filled: list[str | None] = []  # None is an empty argument, dropped if nothing follows it
    for previous, word in pairwise(["", *words]):
        whole = PLACEHOLDER.fullmatch(word)
        name = whole[1] if whole else ""
        if name not in values:
            filled += fill_word(word, values)
        elif values[name]:
            filled += values[name]
        elif _is_option_for(previous, name):
            filled.pop()  # without a value, drop all of `--width {width}`
        else:
            # Keep an empty argument, or the next one would take its position.
            filled.append("" if previous.startswith("-") else None)
    while filled and filled[-1] is None:
        filled.pop()
    if not (filled and filled[0]):
        raise SksError(Message("The command_template names no program."), "not_runnable")
    return [word or "" for word in filled]


def _refuse_shell_operators(unquoted: str) -> None:
    if operator := re.search("[|&;<>]+", unquoted):
        message = Message(
            "The template uses {operator}, which needs a shell. Move it into the script.",
            operator=operator[0],
        )
        raise SksError(message, "not_runnable")


def _refuse_undeclared_placeholders(unquoted: str, known: Collection[str]) -> None:
    for name in PLACEHOLDER.findall(unquoted):
        if name not in known:
            message = Message(
                "The command_template uses {{{name}}}, which is not declared under `args`.",
                name=name,
            )
            raise SksError(join([message, did_you_mean(name, known)], ""), "not_runnable")


def fill_word(word: str, values: Values) -> list[str]:
    """Fill in the placeholders in one word. `--width={width}` is dropped without a value."""

    def value_of(placeholder: re.Match[str]) -> str:
        name = placeholder[1]
        return ",".join(values[name]) if name in values else placeholder[0]

    names = [name for name in PLACEHOLDER.findall(word) if name in values]
    if word.startswith("-") and names and not any(values[name] for name in names):
        return []
    return [PLACEHOLDER.sub(value_of, word)]


def _is_option_for(word: str, name: str) -> bool:
    return word.replace("_", "-") in (f"--{name.replace('_', '-')}", f"-{name[0]}")
