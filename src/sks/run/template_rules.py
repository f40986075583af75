"""Checks that each value in a `command_template` is used as data, and never as code.

A value may be a whole word, follow `--option=` or `NAME=`, or be part of a path or URL. It may
never name the program. If the program runs code, values may come only after that code.
"""

import os
import re
from collections.abc import Collection
from itertools import pairwise

from sks.base import programs
from sks.base.errors import SksError
from sks.base.message import Message
from sks.skills import languages

PLACEHOLDER = re.compile(r"(?<!\$)\{([\w.-]+)\}")
_SCRIPT = "{filepath}"

Values = dict[str, list[str]]
"""The strings that fill each placeholder, by name."""


def _compile_program_pattern(names: str) -> re.Pattern[str]:
    """Return a pattern that matches these programs' file names, with any version suffix."""
    return re.compile(rf"(?:{'|'.join(names.split())})[-\d.]*(?:\.exe)?", re.IGNORECASE)


# `grep {text}` is safe and `awk {text}` is not, so some programs must be known by name.
_SHELLS = _compile_program_pattern("sh ash bash rbash dash ksh mksh yash zsh")
_PYTHONS = _compile_program_pattern("python pythonw pypy py")
_FILTERS = _compile_program_pattern("awk gawk mawk nawk original-awk sed gsed")
_OTHER_INTERPRETERS = _compile_program_pattern(
    "fish csh tcsh nu node nodejs tsx ts-node perl ruby lua luajit php R Rscript julia java groovy "
    "scala kotlin swift tclsh wish expect osascript guile racket sbcl elixir erl ghc runghc "
    "ipython pdb runpy cProfile trace"
)
_INTERPRETERS = (_SHELLS, _PYTHONS, _FILTERS, _OTHER_INTERPRETERS)
_POWERSHELLS = _compile_program_pattern("pwsh powershell")
# These can treat any argument as code.
_EVALUATORS = _compile_program_pattern(
    "ssh su runuser sg cmd wsl eval watch script flock chroot parallel tmux screen timeit "
    "sqlite ed ex vi vim nvim emacs gdb dc gnuplot"
)
# These start the program that one of their arguments names.
_LAUNCHERS = _compile_program_pattern(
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


def require_values_are_data(words: list[str], values: Values, constrained: Collection[str]) -> None:
    """Raise if a value could be run as code.

    `constrained` names the values that the header limits, such as numbers and choices.
    """
    _TemplateChecker(values, constrained).check(words)


class _TemplateChecker:
    """Parses a template's words the way its programs would."""

    def __init__(self, values: Values, constrained: Collection[str]) -> None:
        self.values = values
        self.path = values["filepath"][0]
        self.constrained = set(constrained)
        if _PLAIN_PATH.fullmatch(self.path):
            self.constrained.add("filepath")

    def check(self, words: list[str]) -> None:
        """Check a whole template. A constrained value counts as literal text."""
        words = [
            word if word == _SCRIPT else self._fill_placeholders(word, self.constrained)
            for word in words
        ]
        while words:
            words = self._check_command(words[0], words[1:])

    def _check_command(self, program: str, rest: list[str]) -> list[str]:
        """Check one program's arguments, and return the command that it launches, if any."""
        if program == _SCRIPT:
            return []
        self._refuse_placeholders(program, "where it would choose the program")
        name = _get_program_name(program)
        if _LAUNCHERS.fullmatch(name):
            return self._check_launcher(rest)
        if _is_interpreter(name):
            return self._check_interpreter(name, rest)
        if _POWERSHELLS.fullmatch(name) or _EVALUATORS.fullmatch(name):
            self._check_code_evaluator(name, rest)
            return []
        return self._check_ordinary_program(rest)

    def _check_ordinary_program(self, words: list[str]) -> list[str]:
        """Check a program that takes data.

        `find` or `docker` can also take a command, which is returned.
        """
        for position, (word, following) in enumerate(pairwise([*words, ""])):
            if word in ("-exec", "-execdir"):
                return self._check_find_action(words[position + 1 :])
            if _is_interpreter(os.path.basename(word)) and _is_option(following):
                return words[position:]
            self._require_data_word(word)
        return []

    def _check_find_action(self, words: list[str]) -> list[str]:
        """Check the command after `-exec`, and return the rest as another `find`."""
        ends = [position for position, word in enumerate(words) if word in ("+", ";")]
        end = min(ends, default=len(words))
        self.check(words[:end])
        return ["find", *words[end + 1 :]] if ends else []

    def _check_launcher(self, words: list[str]) -> list[str]:
        """Return the launched command. Before it, a value is allowed only in `NAME=value`."""
        for position, (previous, word) in enumerate(pairwise(["", *words])):
            may_be_argument = _may_take_argument(previous)
            if word == _SCRIPT or _runs_code(os.path.basename(word)):
                return words[position:]
            if not may_be_argument and _ASSIGNMENT.fullmatch(self._mask_values(word)):
                continue
            self._refuse_placeholders(word, "where it would choose the program")
            if not (may_be_argument or _is_option(word) or _LAUNCHER_SETTING.fullmatch(word)):
                return words[position:]
        return []

    def _check_code_evaluator(self, name: str, words: list[str]) -> None:
        """Refuse every value, except after PowerShell's script file."""
        for previous, word in pairwise(["", *words]):
            is_script = word == _SCRIPT or (
                word.endswith(".ps1") and not self._find_unconstrained_placeholders(word)
            )
            if is_script and _POWERSHELLS.fullmatch(name) and previous.lower() in ("", "-file"):
                return
            self._refuse_placeholders(word, f"where {name} could run it as code")

    def _check_interpreter(self, name: str, words: list[str]) -> list[str]:
        """Check an interpreter's arguments. For `python -m`, return the module's as a command.

        Values must follow the code, and can't look like options while the interpreter parses those.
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
            elif self._find_unconstrained_placeholders(word):
                is_variable = previous == "-v" and _ASSIGNMENT.fullmatch(self._mask_values(word))
                if not (is_filter and is_variable):
                    self._require_operand(name, word, has_code and not may_be_argument)
            elif word == "--" and has_code:
                return self._check_data_arguments(rest)
            elif _is_option(word) or not word:
                continue
            elif may_be_argument and not _ends_options(name, previous, word):
                has_code = has_code or not _OPTION_ARGUMENT.fullmatch(word)
            elif is_filter and previous != "--":
                has_code = True
            else:
                return self._check_data_arguments(rest)
        return []

    def _check_data_arguments(self, words: list[str]) -> list[str]:
        """Check the arguments after the code."""
        for word in words:
            self._require_data_word(word)
        return []

    def _refuse_after_short_options(self, program: str, words: list[str]) -> None:
        """Check what follows a script path that might have been an option's argument."""
        for previous, word in pairwise(["", *words]):
            if _is_option(previous) and not previous.startswith("--"):
                self._refuse_placeholders(word, f"where {program} could run it as code")

    def _require_plain_path(self, program: str) -> None:
        if not _PLAIN_PATH.fullmatch(self.path.replace(" ", "")):
            raise _unsafe_template_error(
                "filepath", f"where {program} could run this file's name as code"
            )

    def _require_operand(self, program: str, word: str, follows_code: bool) -> None:
        if _is_option(word) or not follows_code:
            self._refuse_placeholders(word, f"where {program} could run it as code")
        self._require_data_word(word)
        name = self._find_unconstrained_placeholders(word)[0]
        filled = (
            self.values[name]
            if word == f"{{{name}}}"
            else [self._fill_placeholders(word, self.values)]
        )
        if any(map(_is_option, filled)):
            message = Message(
                "{program} would treat the value of {{{name}}} as an option. Put -- before "
                "{{{name}}} in the command_template.",
                program=program,
                name=name,
            )
            raise SksError(message, "not_runnable")

    def _require_data_word(self, word: str) -> None:
        if not _DATA_WORD.fullmatch(self._mask_values(word)):
            self._refuse_placeholders(word, "inside other text, where it could run as code")

    def _refuse_placeholders(self, word: str, where: str) -> None:
        if names := self._find_unconstrained_placeholders(word):
            raise _unsafe_template_error(names[0], where)

    def _find_unconstrained_placeholders(self, word: str) -> list[str]:
        """Return the names of the unconstrained values in a word."""
        names = PLACEHOLDER.findall(word)
        return [name for name in names if name in self.values and name not in self.constrained]

    def _mask_values(self, word: str) -> str:
        return PLACEHOLDER.sub(lambda match: "\0" if match[1] in self.values else match[0], word)

    def _fill_placeholders(self, word: str, names: Collection[str]) -> str:
        def fill(match: re.Match[str]) -> str:
            return ",".join(self.values[match[1]]) if match[1] in names else match[0]

        return PLACEHOLDER.sub(fill, word)


def _get_program_name(program: str) -> str:
    """Return the program's file name, or the interpreter's if it is a symlink to one."""
    name = os.path.basename(program)
    if _runs_code(name) or "\0" in program:
        return name
    target = os.path.basename(os.path.realpath(programs.which(program) or program))
    return target if _is_interpreter(target) else name


def _is_interpreter(name: str) -> bool:
    return any(pattern.fullmatch(name) for pattern in _INTERPRETERS)


def _runs_code(name: str) -> bool:
    others = (_POWERSHELLS, _EVALUATORS, _LAUNCHERS)
    return _is_interpreter(name) or any(pattern.fullmatch(name) for pattern in others)


def _is_option(word: str) -> bool:
    return word.startswith(("-", "+"))


def _may_take_argument(word: str) -> bool:
    """Return whether the next word may be this option's argument."""
    has_its_argument = word.startswith("--") and "=" in word
    return _is_option(word) and word != "--" and not has_its_argument


def _ends_options(program: str, option: str, word: str) -> bool:
    """Return whether the word is certainly the code, which ends options for shells and Python."""
    if not (_SHELLS.fullmatch(program) or _PYTHONS.fullmatch(program)) or option.startswith("--"):
        return False
    return option == "-c" or languages.from_extension(word) is not None


def _unsafe_template_error(name: str, where: str) -> SksError:
    message = Message(
        "The command_template puts {{{name}}} {where}. Make it a word of its own, as in `-n "
        "{{{name}}}`, and put it after any code, as in: sh -c 'echo \"$1\"' sh {{{name}}}",
        name=name,
        where=where,
    )
    return SksError(message, "not_runnable")
