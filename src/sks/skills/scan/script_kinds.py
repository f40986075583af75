"""Tells scripts from other files, and finds out how to write a comment in each."""

import os
import re

from sks.skills import languages
from sks.skills.languages import LANGUAGES, Language
from sks.skills.scan.ignore import is_leftover

# Programs whose scripts have the comments of a language that sks knows.
_ALIKE = {
    "sh": ("dash", "ash", "ksh", "mksh", "csh", "tcsh", "awk", "gawk"),
    "python": ("uv", "pipx", "pypy"),
    "javascript": ("deno", "bun", "tsx", "ts-node", "zx", "nodejs"),
    "lua": ("luajit",),
}
_PROGRAMS = {program: LANGUAGES[name] for name, programs in _ALIKE.items() for program in programs}
_SUPPORT_FILE = re.compile(
    r"(__init__|conftest|setup|test_.*)\.py|.*_test\.(py|go)|.*\.(d|min|test|spec|config)\.\w?[jt]s"
)
_GENERATED = re.compile(r"@generated|generated\b.{0,80}\bdo not edit", re.IGNORECASE)


def language_of(path: str, text: str) -> Language | None:
    """Return the script's language, or None if its comments are unknown or in doubt."""
    by_name = languages.of_file(path)
    by_shebang = _of_shebang(text[:200].partition("\n")[0])
    if by_name and by_shebang and by_name.comment != by_shebang.comment:
        return None
    return by_shebang or by_name


def is_script(path: str, text: str) -> bool:
    """Tell whether a file that starts with this text can be run."""
    if is_leftover(path) or "\0" in text[:200]:
        return False
    if text.startswith("#!"):
        return not text.startswith("#![")  # that is an attribute in Rust
    language = languages.of_file(path)
    if language is LANGUAGES["go"]:
        return "func main()" in text
    return language is not None and bool(language.interpreter or language.opening)


def is_support_file(path: str, text: str) -> bool:
    """Tell whether it is a test, a package's module or generated code, which nobody runs alone."""
    if _GENERATED.search(text[:1000]):
        return True
    if text.startswith("#!"):
        return False
    if _SUPPORT_FILE.fullmatch(os.path.basename(path).lower()):
        return True
    is_module = path.endswith(".py") and "__main__" not in text
    return is_module and os.path.exists(os.path.join(os.path.dirname(path), "__init__.py"))


def _of_shebang(line: str) -> Language | None:
    if not line.startswith("#!"):
        return None
    for word in line.removeprefix("#!").split():
        if language := _PROGRAMS.get(os.path.basename(word).rstrip("0123456789.")):
            return language
    return languages.of_shebang(line)
