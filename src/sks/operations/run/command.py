"""Builds the argument list that runs a skill. No shell ever sees it."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Collection
from typing import Any

from sks.base import textfile
from sks.base.errors import SksError, UsageError
from sks.base.prose import did_you_mean
from sks.operations.run import template_rules
from sks.operations.run.template_rules import PLACEHOLDER
from sks.skills import arguments, languages
from sks.skills.arguments import Argument, as_text
from sks.skills.document import Document

_QUOTED = re.compile(r"""\\.|'[^']*'|"(?:[^"\\]|\\.)*\"""")
_SELF_LIMITING_TYPES = ("integer", "number", "boolean")


def parse_words(declared: list[Argument], words: list[str]) -> tuple[dict[str, Any], list[str]]:
    """The `--ARG VALUE` pairs, and what follows `--`."""
    known = {it.name.replace("_", "-"): it for it in declared} | {it.name: it for it in declared}
    given: dict[str, Any] = {}
    words = list(words)
    while words and (word := words.pop(0)) != "--":
        if not word.startswith("--"):
            raise UsageError(f"Expected --ARG VALUE, not {word!r}. Put other words after `--`.")
        name, has_value, value = word[2:].partition("=")
        argument = known.get(name) or known.get(name.replace("_", "-"))
        if argument is None:
            return {name: value}, []  # `bind` names the nearest
        if not has_value:
            if argument.type == "boolean" and (not words or words[0].startswith("--")):
                value = "true"
            elif words:
                value = words.pop(0)
            else:
                raise UsageError(f"--{name} needs a value.")
        if argument.type == "array":
            given.setdefault(argument.name, []).append(value)
        elif given.setdefault(argument.name, value) != value:
            raise UsageError(f"--{name} is given twice.")
    return given, words


def build(document: Document, given: dict[str, Any], more: list[str]) -> list[str]:
    declared, flaws = arguments.declared(document.header)
    if flaws:
        raise SksError(f"{document.skill.path}: {' '.join(flaws)}", "invalid_args")
    values = arguments.bind(declared, given)
    types = {argument.name: argument.type for argument in declared}
    # A number is passed as it was typed: 1.10 is not 1.1 to every script.
    written = {it.name: it.default for it in declared} | {
        k: v for k, v in given.items() if v is not None
    }
    texts = {
        name: value
        if types[name] == "array"
        else [as_text(written[name] if types[name] == "number" else value)]
        for name, value in values.items()
    }
    path = document.skill.path
    if template := document.header.text("command_template"):
        fillings = {name: texts.get(name, []) for name in types} | {"filepath": [path]}
        words = _split(template, fillings)
        unused = texts.keys() & given.keys() - set(PLACEHOLDER.findall(template))
        texts = {name: it for name, it in texts.items() if name in unused}
        added = [word for name in texts for word in (f"--{name}", f"{{{name}}}")]
        template_rules.require_data(words + added, fillings, _vouched(declared))
        words = _fill(words, fillings)
    elif document.is_markdown:
        raise SksError(
            f"{document.skill.name} is instructions, not a script. Try `sks show` or `sks ask`.",
            "not_runnable",
        )
    else:
        words = interpreter(path, document.text)
    words += [
        word for name, items in texts.items() for item in items for word in (f"--{name}", item)
    ]
    if any("\0" in word for word in words + more):
        raise UsageError("An argument holds a NUL character.")
    return words + more


def interpreter(path: str, text: str | None = None) -> list[str]:
    """What runs the file: its shebang, or the usual program for its extension."""
    if text is None:
        with open(path, "rb") as file:
            text = textfile.decode(file.read(1024))
    first = text.partition("\n")[0].strip()
    words = first[2:].split() if re.match(r"#!\s*[/\w]", first) else []
    if words and os.path.basename(words[0]) == "env" and len(words) == 2:
        words = words[1:]
    if not words and (language := languages.of_file(path)):
        words = list(language.interpreter)
    if not words:
        raise SksError(
            f"{path} needs a shebang or a command_template to say what runs it.", "not_runnable"
        )
    if not shutil.which(words[0]):
        name = os.path.basename(words[0])
        words[0] = sys.executable if name.startswith("python") and not shutil.which(name) else name
    return [*words, path]


def _vouched(declared: list[Argument]) -> set[str]:
    """The arguments whose values can't be code, because the header limits them."""
    return {
        argument.name
        for argument in declared
        if argument.choices or argument.type in _SELF_LIMITING_TYPES
    } - {"filepath"}


def _fill(words: list[str], values: dict[str, list[str]]) -> list[str]:
    """Fill in words that are already split, so that a value adds no words or placeholders."""
    filled: list[str | None] = []
    for at, word in enumerate(words):
        names = [name for name in PLACEHOLDER.findall(word) if name in values]
        if not names or word != f"{{{names[0]}}}":
            if not (word.startswith("-") and names and not any(values[name] for name in names)):
                filled.append(
                    PLACEHOLDER.sub(lambda it: ",".join(values.get(it[1], [it[0]])), word)
                )
        elif values[names[0]]:
            filled += values[names[0]]
        elif at and _is_option_for(words[at - 1], names[0]):
            filled.pop()  # without a value, `--width {width}` goes as a whole
        else:
            # An empty word holds the place, or the next would be taken for this one.
            filled.append("" if at and words[at - 1].startswith("-") else None)
    while filled and filled[-1] is None:
        filled.pop()
    if not (filled and filled[0]):
        raise SksError("The command_template names no program.", "not_runnable")
    return [word or "" for word in filled]


def _split(template: str, known: Collection[str]) -> list[str]:
    try:
        words = shlex.split(template.replace("\\", "\\\\") if os.name == "nt" else template)
    except ValueError as error:
        raise SksError(
            f"The command_template can't be split into words: {error}.", "not_runnable"
        ) from None
    unquoted = _QUOTED.sub("", template)
    if operator := re.search("[|&;<>]+", unquoted):
        message = f"The template uses {operator[0]}, which needs a shell. Move it into the script."
        raise SksError(message, "not_runnable")
    if unknown := [name for name in PLACEHOLDER.findall(unquoted) if name not in known]:
        message = f"The template has {{{unknown[0]}}}, which args does not declare."
        raise SksError(message + did_you_mean(unknown[0], known), "not_runnable")
    words = [os.path.expanduser(word) if word.startswith("~/") else word for word in words]
    return ["env", *words] if words and re.match(r"\w+=", words[0]) else words


def _is_option_for(word: str, name: str) -> bool:
    return word.replace("_", "-") in (f"--{name.replace('_', '-')}", f"-{name[0]}")
