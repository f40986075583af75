"""Script languages: their extensions, comment markers, shebangs and interpreters."""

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
# Other interpreters that use the comment syntax of one of those languages.
_SIMILAR_INTERPRETERS = {
    "sh": ("dash", "ash", "ksh", "mksh", "csh", "tcsh", "awk", "gawk"),
    "python": ("uv", "pipx", "pypy"),
    "javascript": ("deno", "bun", "tsx", "ts-node", "zx", "nodejs"),
    "lua": ("luajit",),
}
_PROGRAMS = {
    program: LANGUAGES[name]
    for name, programs in _SIMILAR_INTERPRETERS.items()
    for program in programs
}


def get_by_name(name: str) -> Language | None:
    """Look up a language by name or by extension."""
    name = name.lower().lstrip(".")
    return LANGUAGES.get(_ALIASES.get(name, name)) or from_extension(f"file.{name}")


def from_extension(path: str) -> Language | None:
    extension = os.path.splitext(path)[1].lower()
    for language in LANGUAGES.values():
        if extension in language.extensions:
            return language
    return None


def from_shebang(line: str) -> Language | None:
    """Return the language of the first known program that a `#!` line names."""
    if not line.startswith("#!"):
        return None
    for word in line.removeprefix("#!").split():
        program = os.path.basename(word).rstrip("0123456789.")
        if language := _PROGRAMS.get(program) or get_by_name(program):
            return language
    return None


def detect_language(path: str, text: str) -> Language | None:
    """Return None if the language is unknown, or if the extension and shebang disagree."""
    by_name = from_extension(path)
    by_shebang = from_shebang(text[:200].partition("\n")[0])
    if by_name and by_shebang and by_name.comment != by_shebang.comment:
        return None
    return by_shebang or by_name
