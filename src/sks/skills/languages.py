"""What `sks` knows of script languages: how to comment, how to start, and how to run them."""

import os
from typing import NamedTuple


class Language(NamedTuple):
    extensions: tuple[str, ...]
    comment: str
    interpreter: tuple[str, ...] = ()
    opening: str = ""
    """The first line of a new script."""
    preprocessed: bool = False
    """Whether a line comment can end early or late, as at `?>` or after a backslash."""


LANGUAGES = {
    "python": Language((".py",), "#", ("python3",), "#!/usr/bin/env python3"),
    "sh": Language((".sh",), "#", ("sh",), "#!/bin/sh"),
    "bash": Language((".bash",), "#", ("bash",), "#!/usr/bin/env bash"),
    "zsh": Language((".zsh",), "#", ("zsh",), "#!/usr/bin/env zsh"),
    "fish": Language((".fish",), "#", ("fish",), "#!/usr/bin/env fish"),
    "javascript": Language((".js", ".mjs", ".cjs"), "//", ("node",), "#!/usr/bin/env node"),
    "typescript": Language((".ts", ".mts", ".cts"), "//", ("node",), "#!/usr/bin/env node"),
    "ruby": Language((".rb",), "#", ("ruby",), "#!/usr/bin/env ruby"),
    "perl": Language((".pl",), "#", ("perl",), "#!/usr/bin/env perl"),
    "lua": Language((".lua",), "--", ("lua",), "#!/usr/bin/env lua"),
    "php": Language((".php",), "//", ("php",), "<?php", preprocessed=True),
    "r": Language((".r",), "#", ("Rscript",), "#!/usr/bin/env Rscript"),
    "powershell": Language((".ps1",), "#", ("pwsh", "-NoProfile", "-File")),
    "go": Language((".go",), "//", ("go", "run")),
    "rust": Language((".rs",), "//"),
    "c": Language(
        (".c", ".h", ".cc", ".cpp", ".cs", ".java", ".kt", ".swift"), "//", preprocessed=True
    ),
    "sql": Language((".sql",), "--", preprocessed=True),
    "batch": Language((".bat", ".cmd"), "::", (), "@echo off"),
}
_ALIASES = {"shell": "sh", "node": "javascript", "pwsh": "powershell"}
# Programs whose scripts have the comments of one of those languages.
_ALIKE = {
    "sh": ("dash", "ash", "ksh", "mksh", "csh", "tcsh", "awk", "gawk"),
    "python": ("uv", "pipx", "pypy"),
    "javascript": ("deno", "bun", "tsx", "ts-node", "zx", "nodejs"),
    "lua": ("luajit",),
}
_PROGRAMS = {program: LANGUAGES[name] for name, programs in _ALIKE.items() for program in programs}


def named(name: str) -> Language | None:
    """Return the language that has this name or this extension."""
    name = name.lower().lstrip(".")
    return LANGUAGES.get(_ALIASES.get(name, name)) or of_file(f"file.{name}")


def of_file(path: str) -> Language | None:
    """Return the language that the file's extension stands for."""
    extension = os.path.splitext(path)[1].lower()
    for language in LANGUAGES.values():
        if extension in language.extensions:
            return language
    return None


def of_shebang(line: str) -> Language | None:
    """Return the language of the first known program that a `#!` line names."""
    if not line.startswith("#!"):
        return None
    for word in line.removeprefix("#!").split():
        program = os.path.basename(word).rstrip("0123456789.")
        if language := _PROGRAMS.get(program) or named(program):
            return language
    return None


def language_of(path: str, text: str) -> Language | None:
    """Return the script's language, or None if its comments are unknown or in doubt."""
    by_name = of_file(path)
    by_shebang = of_shebang(text[:200].partition("\n")[0])
    if by_name and by_shebang and by_name.comment != by_shebang.comment:
        return None
    return by_shebang or by_name
