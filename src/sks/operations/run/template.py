"""Splits a `command_template` into words, and fills them in.

Splitting comes first, so that a value adds no words or placeholders.
"""

import os
import re
import shlex
from collections.abc import Collection
from itertools import pairwise

from sks.base.errors import SksError
from sks.base.prose import did_you_mean
from sks.operations.run.template_rules import PLACEHOLDER, Values

_QUOTED = re.compile(r"""\\.|'[^']*'|"(?:[^"\\]|\\.)*\"""")


def split(template: str, known: Collection[str]) -> list[str]:
    """Return the template's words. `known` names the placeholders that it may have."""
    try:
        words = shlex.split(template.replace("\\", "\\\\") if os.name == "nt" else template)
    except ValueError as error:
        message = f"The command_template can't be split into words: {error}."
        raise SksError(message, "not_runnable") from None
    _check_unquoted(_QUOTED.sub("", template), known)
    words = [os.path.expanduser(word) if word.startswith("~/") else word for word in words]
    if words and re.match(r"\w+=", words[0]):
        return ["env", *words]
    return words


def fill(words: list[str], values: Values) -> list[str]:
    """Return the words with values in place of their placeholders."""
    filled: list[str | None] = []  # None is an empty word that is dropped if nothing follows it
    for previous, word in pairwise(["", *words]):
        whole = PLACEHOLDER.fullmatch(word)
        name = whole[1] if whole else ""
        if name not in values:
            filled += _fill_inside(word, values)
        elif values[name]:
            filled += values[name]
        elif _is_option_for(previous, name):
            filled.pop()  # without a value, `--width {width}` goes as a whole
        else:
            # An empty word holds the place, or the next would be taken for this one.
            filled.append("" if previous.startswith("-") else None)
    while filled and filled[-1] is None:
        filled.pop()
    if not (filled and filled[0]):
        raise SksError("The command_template names no program.", "not_runnable")
    return [word or "" for word in filled]


def _check_unquoted(unquoted: str, known: Collection[str]) -> None:
    if operator := re.search("[|&;<>]+", unquoted):
        message = f"The template uses {operator[0]}, which needs a shell. Move it into the script."
        raise SksError(message, "not_runnable")
    for name in PLACEHOLDER.findall(unquoted):
        if name not in known:
            message = f"The template has {{{name}}}, which args does not declare."
            raise SksError(message + did_you_mean(name, known), "not_runnable")


def _fill_inside(word: str, values: Values) -> list[str]:
    """Fill in the placeholders within a word. An option such as `--width={width}` needs a value."""

    def value_of(placeholder: re.Match[str]) -> str:
        name = placeholder[1]
        return ",".join(values[name]) if name in values else placeholder[0]

    names = [name for name in PLACEHOLDER.findall(word) if name in values]
    if word.startswith("-") and names and not any(values[name] for name in names):
        return []
    return [PLACEHOLDER.sub(value_of, word)]


def _is_option_for(word: str, name: str) -> bool:
    return word.replace("_", "-") in (f"--{name.replace('_', '-')}", f"-{name[0]}")
