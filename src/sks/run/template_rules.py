"""Decides where in a `command_template` a value may stand: as data, and never as code.

A value may be a whole word, follow `--option=` or `NAME=`, or be part of a path or a URL. It may
never name the program. Where the program runs code, it may come only after that code.
"""

import os
import re
from collections.abc import Collection
from itertools import pairwise

from sks.base import programs
from sks.base.errors import SksError
from sks.skills import languages

PLACEHOLDER = re.compile(r"(?<!\$)\{([\w.-]+)\}")
_SCRIPT = "{filepath}"

Values = dict[str, list[str]]
"""The words that fill each placeholder, by its name."""


def _programs(names: str) -> re.Pattern[str]:
    """Return a pattern for these programs' file names, with any version."""
    return re.compile(rf"(?:{'|'.join(names.split())})[-\d.]*(?:\.exe)?", re.IGNORECASE)


# `grep {text}` and `awk {text}` differ in nothing but the name, so some names must be known.
_SHELLS = _programs("sh ash bash rbash dash ksh mksh yash zsh")
_PYTHONS = _programs("python pythonw pypy py")
_FILTERS = _programs("awk gawk mawk nawk original-awk sed gsed")
_OTHER_INTERPRETERS = _programs(
    "fish csh tcsh nu node nodejs tsx ts-node perl ruby lua luajit php R Rscript julia java groovy "
    "scala kotlin swift tclsh wish expect osascript guile racket sbcl elixir erl ghc runghc "
    "ipython pdb runpy cProfile trace"
)
_INTERPRETERS = (_SHELLS, _PYTHONS, _FILTERS, _OTHER_INTERPRETERS)
_POWERSHELLS = _programs("pwsh powershell")
# These can take any of their words for code.
_EVALUATORS = _programs(
    "ssh su runuser sg cmd wsl eval watch script flock chroot parallel tmux screen timeit "
    "sqlite ed ex vi vim nvim emacs gdb dc gnuplot"
)
# These start the program that one of their words names.
_LAUNCHERS = _programs(
    "env timeout nice ionice nohup setsid stdbuf time sudo doas xargs exec command busybox strace "
    "taskset unshare uv uvx pipx poetry npx bunx bun deno go"
)
_LAUNCHER_SETTING = re.compile(r"\w+=.*|\d.*|run|exec|eval|tool|", re.DOTALL)

# In these two patterns, NUL stands for a value.
_DATA_WORD = re.compile(
    r"(?:--?\w[\w.-]*=)?(?:[\w.]+=)?"
    r"(?:(?!-)[\w./\\~:@+,%\0-]*|\w+://[\w./~:@+,%?&=#\0-]*)"
)
_ASSIGNMENT = re.compile(r"\w+=[\w./~:@+,%\0-]*")
_OPTION_ARGUMENT = re.compile(r"[\w:-]*|\w+=\S*|\W*\w?\W*")
_PLAIN_PATH = re.compile(r"[\w./\\:@+-]*")


def require_data(words: list[str], values: Values, vouched: Collection[str]) -> None:
    """Raise unless every value stands where it is data.

    `vouched` names the values that the header itself limits, such as numbers and choices.
    """
    _Template(values, vouched).check(words)


class _Template:
    """Reads the words of a template as the programs in it would."""

    def __init__(self, values: Values, vouched: Collection[str]) -> None:
        self.values = values
        self.path = values["filepath"][0]
        self.vouched = set(vouched)
        if _PLAIN_PATH.fullmatch(self.path):
            self.vouched.add("filepath")

    def check(self, words: list[str]) -> None:
        """Check a whole template. A vouched value counts as the template's own text."""
        words = [word if word == _SCRIPT else self._filled(word, self.vouched) for word in words]
        while words:
            words = self._command(words[0], words[1:])

    def _command(self, program: str, rest: list[str]) -> list[str]:
        """Check one program's words, and return those of the command that it starts in turn."""
        if program == _SCRIPT:
            return []
        self._refuse_values(program, "where it would choose the program")
        name = _name_of(program)
        if _LAUNCHERS.fullmatch(name):
            return self._launcher(rest)
        if _is_interpreter(name):
            return self._interpreter(name, rest)
        if _POWERSHELLS.fullmatch(name) or _EVALUATORS.fullmatch(name):
            self._evaluator(name, rest)
            return []
        return self._ordinary(rest)

    def _ordinary(self, words: list[str]) -> list[str]:
        """Check the words of a program that takes data.

        It may still be handed a command, as `find` and `docker` are, which is then returned.
        """
        for position, (word, following) in enumerate(pairwise([*words, ""])):
            if word in ("-exec", "-execdir"):
                return self._find_action(words[position + 1 :])
            if _is_interpreter(os.path.basename(word)) and _is_option(following):
                return words[position:]
            self._require_data_word(word)
        return []

    def _find_action(self, words: list[str]) -> list[str]:
        """Check the command that `find` is handed, and return the rest as another `find`."""
        ends = [position for position, word in enumerate(words) if word in ("+", ";")]
        end = min(ends, default=len(words))
        self.check(words[:end])
        return ["find", *words[end + 1 :]] if ends else []

    def _launcher(self, words: list[str]) -> list[str]:
        """Return the launched command. Before it, a value may only be that of a variable."""
        for position, (previous, word) in enumerate(pairwise(["", *words])):
            may_be_argument = _may_take_argument(previous)
            if word == _SCRIPT or _runs_code(os.path.basename(word)):
                return words[position:]
            if not may_be_argument and _ASSIGNMENT.fullmatch(self._shape(word)):
                continue
            self._refuse_values(word, "where it would choose the program")
            if not (may_be_argument or _is_option(word) or _LAUNCHER_SETTING.fullmatch(word)):
                return words[position:]
        return []

    def _evaluator(self, name: str, words: list[str]) -> None:
        """Refuse every value, except after the script that PowerShell is given."""
        for previous, word in pairwise(["", *words]):
            is_script = word == _SCRIPT or (word.endswith(".ps1") and not self._names(word))
            if is_script and _POWERSHELLS.fullmatch(name) and previous.lower() in ("", "-file"):
                return
            self._refuse_values(word, f"where {name} could run it as code")

    def _interpreter(self, name: str, words: list[str]) -> list[str]:
        """Check an interpreter's words, and return those of a module that it runs as a command.

        Values come after the code, and can't be options while the interpreter reads those.
        """
        is_filter = bool(_FILTERS.fullmatch(name))  # these read options after their code too
        has_code = False
        for position, (previous, word) in enumerate(pairwise(["", *words])):
            may_be_argument = _may_take_argument(previous)
            rest = words[position + 1 :]
            if previous == "-m" and _PYTHONS.fullmatch(name):
                return words[position:]
            if word == _SCRIPT and not (is_filter and has_code):
                if may_be_argument:
                    self._require_plain_path(name)
                    if not _ends_options(name, previous, self.path):
                        self._refuse_after_short_options(name, rest)
                if not is_filter:
                    return []
                has_code = True
            elif self._names(word):
                is_variable = previous == "-v" and _ASSIGNMENT.fullmatch(self._shape(word))
                if not (is_filter and is_variable):
                    self._require_operand(name, word, has_code and not may_be_argument)
            elif word == "--" and has_code:
                return self._data(rest)
            elif _is_option(word) or not word:
                continue
            elif may_be_argument and not _ends_options(name, previous, word):
                has_code = has_code or not _OPTION_ARGUMENT.fullmatch(word)
            elif is_filter and previous != "--":
                has_code = True
            else:
                return self._data(rest)
        return []

    def _data(self, words: list[str]) -> list[str]:
        """Check the words after the code, which start no further command."""
        for word in words:
            self._require_data_word(word)
        return []

    def _refuse_after_short_options(self, program: str, words: list[str]) -> None:
        """Check the words after a script that may only have been an option's argument."""
        for previous, word in pairwise(["", *words]):
            if _is_option(previous) and not previous.startswith("--"):
                self._refuse_values(word, f"where {program} could run it as code")

    def _require_plain_path(self, program: str) -> None:
        if not _PLAIN_PATH.fullmatch(self.path.replace(" ", "")):
            raise _refusal("filepath", f"where {program} could run this file's name as code")

    def _require_operand(self, program: str, word: str, follows_code: bool) -> None:
        if _is_option(word) or not follows_code:
            self._refuse_values(word, f"where {program} could run it as code")
        self._require_data_word(word)
        name = self._names(word)[0]
        filled = self.values[name] if word == f"{{{name}}}" else [self._filled(word, self.values)]
        if any(map(_is_option, filled)):
            message = (
                f"{program} would take the value of {{{name}}} for an option. "
                f"Put -- before {{{name}}} in the command_template."
            )
            raise SksError(message, "not_runnable")

    def _require_data_word(self, word: str) -> None:
        if not _DATA_WORD.fullmatch(self._shape(word)):
            self._refuse_values(word, "inside other text, where it could run as code")

    def _refuse_values(self, word: str, where: str) -> None:
        if names := self._names(word):
            raise _refusal(names[0], where)

    def _names(self, word: str) -> list[str]:
        """Return the names of the values in the word that nobody vouches for."""
        names = PLACEHOLDER.findall(word)
        return [name for name in names if name in self.values and name not in self.vouched]

    def _shape(self, word: str) -> str:
        """Return the word with NUL in place of each value."""
        return PLACEHOLDER.sub(lambda match: "\0" if match[1] in self.values else match[0], word)

    def _filled(self, word: str, names: Collection[str]) -> str:
        def fill(match: re.Match[str]) -> str:
            return ",".join(self.values[match[1]]) if match[1] in names else match[0]

        return PLACEHOLDER.sub(fill, word)


def _name_of(program: str) -> str:
    """Return the program's file name, or that of the interpreter which it is a link to."""
    name = os.path.basename(program)
    if _runs_code(name) or "\0" in program:
        return name
    target = os.path.basename(os.path.realpath(programs.find(program) or program))
    return target if _is_interpreter(target) else name


def _is_interpreter(name: str) -> bool:
    return any(pattern.fullmatch(name) for pattern in _INTERPRETERS)


def _runs_code(name: str) -> bool:
    others = (_POWERSHELLS, _EVALUATORS, _LAUNCHERS)
    return _is_interpreter(name) or any(pattern.fullmatch(name) for pattern in others)


def _is_option(word: str) -> bool:
    return word.startswith(("-", "+"))


def _may_take_argument(word: str) -> bool:
    """Tell whether the next word may belong to this one. Only the program knows."""
    has_its_argument = word.startswith("--") and "=" in word
    return _is_option(word) and word != "--" and not has_its_argument


def _ends_options(program: str, option: str, word: str) -> bool:
    """Tell whether the word is surely the code, after which shells and Python read no options."""
    if not (_SHELLS.fullmatch(program) or _PYTHONS.fullmatch(program)) or option.startswith("--"):
        return False
    return option == "-c" or languages.of_file(word) is not None


def _refusal(name: str, where: str) -> SksError:
    message = (
        f"The command_template puts {{{name}}} {where}. Make it a word of its own, as in "
        f"`-n {{{name}}}`, and put it after any code, as in: sh -c 'echo \"$1\"' sh {{{name}}}"
    )
    return SksError(message, "not_runnable")
