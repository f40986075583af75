"""One of the user's servers. Only its program or host, and the names of variables, are shown."""

import io
import math
import os
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Self

from dotenv.parser import parse_stream
from pydantic import BaseModel, ConfigDict, model_validator

from sks.base import places, textfile
from sks.base.errors import SksError
from sks.base.network import is_web_address
from sks.servers import masking

_SHELL = re.compile(r"(ba|da|z|k|fi)?sh|pwsh|powershell")
_WORD_END = re.compile(r"[\s=]|:-")
"""Ends the program's name in `npx server`, `TOKEN=abc server` and `${SERVER:-abc}`."""
_HOST = re.compile(r"(?:\w+://)?+(?:[^/?#]*@)?([^/?#@]*)(?:[/?#][^@]*)?")
"""Takes `host:80` from `https://me:pw@host:80/path`. Unlike `urlsplit`, it allows `${PORT}`.

It does not match `https://me:a/b@host`, in which what looks like the host is part of a password.
"""
_TYPES = ("", "stdio", "local", "remote", "http", "streamablehttp", "sse")
_LEAST_MILLISECONDS = 1000
_LONG_TIMES_IN_SECONDS = (1200, 1800, 2400, 3600)  # Cline and its kin offer such times

_BRACED = re.compile(r"\$\{(?:env:)?(?P<name>\w+|/)(?::-(?P<default>[^{}]*))?\}")
# Only a word of its own in capitals or snake_case counts, since a password may hold a dollar sign.
_BARE = re.compile(r"(?<![^\s=:/])\$(?P<name>[A-Z_][A-Z0-9_]+|[a-z]+(?:_[a-z0-9]+)+)(?![^\s:/@&])")
_OF_A_CLIENT = re.compile(
    r"\$\{(?!env:)\w+[:.][A-Za-z_][^{}]*\}|\$\{\{[^{}]*\}\}|(?<!\$)\{file:[^{}]*\}"
)
_BUILT_IN: dict[str, Callable[[], str]] = {
    "workspaceFolder": lambda: places.find_project(os.getcwd()),
    "workspaceFolderBasename": lambda: os.path.basename(places.find_project(os.getcwd())),
    "userHome": places.home,
    "pathSeparator": lambda: os.sep,
    "/": lambda: os.sep,
}


class Use(NamedTuple):
    """A place where an entry uses a variable of the environment."""

    name: str
    default: str | None


class Server(BaseModel):
    """How to reach a server, as its entry in `mcp.json` says."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    command: str = ""
    args: list[str] = []
    env: dict[str, str] = {}
    cwd: str = ""
    url: str = ""
    headers: dict[str, str] = {}
    description: str = ""
    enabled: bool = True
    # A wrong value in one of these fails only this server, through `flaw`, and not the whole list.
    type: str = ""
    env_file: Any = None
    timeout: Any = None
    tool_timeout_sec: Any = None
    startup_timeout_sec: Any = None
    enabled_tools: Any = None
    disabled_tools: Any = None

    @model_validator(mode="before")
    @classmethod
    def _read_other_spellings(cls, entry: Any) -> Any:
        if not isinstance(entry, dict):
            return entry
        given = {key: value for key, value in entry.items() if value is not None}
        defaults = {
            "url": given.get("httpUrl") or given.get("serverUrl") or "",
            "enabled": not given.get("disabled"),
            "env_file": given.get("envFile"),
            "enabled_tools": given.get("includeTools"),
            "disabled_tools": given.get("excludeTools") or given.get("disabledTools"),
        }
        written_type = given.get("type") or given.get("transport") or given.get("transportType")
        plain_type = re.sub("[-_]", "", written_type) if isinstance(written_type, str) else ""
        return defaults | given | {"type": plain_type.lower()}

    @model_validator(mode="after")
    def _require_a_way_to_reach_it(self) -> Self:
        if not (self.command or is_web_address(self.url) or _has_placeholder(self.url)):
            raise ValueError("give a command, or an http(s) url")
        return self

    def filled_in(self) -> "Server":
        """Return just what a connection depends on, with each `${VARIABLE}` filled in."""
        filled = {
            "command": os.path.expanduser(_fill(self.command)),
            "args": [_fill_braced(word) for word in self._braced_args()],
            "env": {key: _fill(value) for key, value in self.env.items()},
            "cwd": os.path.expanduser(_fill(self.cwd)),
            "url": _fill(self.url),
            "headers": {key: _fill(value) for key, value in self.headers.items()},
            "env_file": os.path.expanduser(_fill(str(self.env_file or ""))),
        }
        return self.model_copy(update=filled | {"description": "", "enabled": True})

    def with_env_file_read(self) -> "Server":
        """Return the server with the variables of its `envFile` beneath those of its `env`."""
        if not (self.command and self.env_file) or self.unset_variables():
            return self
        from_file = _read_env_file(self.filled_in().env_file)
        return self.model_copy(update={"env": from_file | self.env})

    def flaw(self) -> str | None:
        """Return why it can't work in any environment, if its entry shows that."""
        for text in self._texts():
            if placeholder := _clients_placeholder(text):
                return f"sks can't fill in {placeholder}. Write the value, or ${{VARIABLE}}"
        if not self.command and self.type not in _TYPES:
            return f"its type {self.type!r} is none of stdio, http and sse"
        program = self.filled_in().command
        is_relative = os.path.dirname(program) and not os.path.isabs(program)
        if is_relative and not (self.cwd or self.unset_variables()):
            return "its command is a relative path. Make it absolute, or give it a cwd"
        if not all(isinstance(names or [], list) for names in self._tool_filters()):
            return "the tools to include or exclude must be a list"
        return None

    def call_seconds(self) -> float | None:
        """Return how long a call may stay silent. Clients give `timeout` in either unit."""
        timeout = _positive(self.timeout)
        if timeout and timeout >= _LEAST_MILLISECONDS and timeout not in _LONG_TIMES_IN_SECONDS:
            timeout /= 1000
        return _positive(self.tool_timeout_sec) or timeout

    def start_seconds(self) -> float | None:
        """Return how long it may take to start, if its entry says."""
        return _positive(self.startup_timeout_sec)

    def offers(self, tool: str) -> bool:
        """Tell whether the entry lets a model have this tool."""
        is_included = self.enabled_tools is None or tool in (self.enabled_tools or [])
        return is_included and tool not in (self.disabled_tools or [])

    def unset_variables(self) -> list[str]:
        """Return the variables that it uses without a default, and that are not set."""
        needed = [use.name for use in self._variable_uses() if use.default is None]
        return [name for name in needed if name not in os.environ]

    def variables(self) -> list[str]:
        """Return the variables that it can't do without, and those others that are set."""
        used = [use.name for use in self._variable_uses()]
        return [name for name in used if name in os.environ] + self.unset_variables()

    def shown_target(self) -> str:
        """Return its program or its host. Arguments and the rest of a URL may hold a key."""
        if os.path.isfile(self.command):
            return self.command
        if self.command:
            return _WORD_END.split(self.command)[0]  # someone may have put arguments there
        host = _HOST.fullmatch(_BRACED.sub(r"${\g<name>}", self.url))
        return host[1] if host else ""

    def scrub(self, text: str, asked: str = "") -> str:
        """Return an error's text without any value of this entry. `asked` is what a caller sent."""
        filled = self.filled_in()
        values = [word for arg in filled.args for word in masking.values_in_argument(arg)]
        values += [filled.url, *filled.env.values(), *filled.headers.values()]
        variables = [os.environ.get(use.name, "") for use in self._variable_uses()]
        return masking.mask(text, values, variables, asked)

    def _tool_filters(self) -> list[Any]:
        return [self.enabled_tools, self.disabled_tools]

    def _variable_uses(self) -> list[Use]:
        return [use for text in self._texts() for use in _uses(text)]

    def _texts(self) -> list[str]:
        """Return all that may hold a variable, with each `$NAME` written as `${NAME}`."""
        texts = [self.command, *self.env.values(), self.cwd, self.url, *self.headers.values()]
        texts.append(str(self.env_file or ""))
        return [*map(_braced, texts), *self._braced_args()]

    def _braced_args(self) -> list[str]:
        """Return the arguments. In a shell's, `$NAME` is left for the shell to fill in."""
        program = os.path.basename(self.command).removesuffix(".exe")
        return self.args if _SHELL.fullmatch(program) else list(map(_braced, self.args))


def _fill(text: str) -> str:
    return _fill_braced(_braced(text))


def _has_placeholder(url: str) -> bool:
    return "${" in _braced(url)


def _positive(value: Any) -> float | None:
    """Return the value as a number above zero, or None if it is not one."""
    try:
        number = float(str(value))
    except ValueError:
        return None
    return number if 0 < number < math.inf else None


# Finds and fills in the variables in a server's entry.


def _braced(text: str) -> str:
    """Return the text with each `$NAME` written as `${NAME}`."""
    return _BARE.sub(r"${\g<name>}", text)


def _uses(text: str) -> list[Use]:
    """Return each `${NAME}` that is taken from the environment."""
    found = [Use(use["name"], use["default"]) for use in _BRACED.finditer(text)]
    return [use for use in found if use.name not in _BUILT_IN]


def _fill_braced(text: str) -> str:
    """Return the text with a value for each `${NAME}`."""
    return _BRACED.sub(_value, text)


def pin_variables(text: str, values: Mapping[str, str]) -> str:
    """Return the text with just these variables filled in."""
    return _BRACED.sub(lambda use: values.get(use["name"], use[0]), text)


def _clients_placeholder(text: str) -> str | None:
    """Return the first placeholder that only another program can fill in, as `${input:key}`."""
    found = _OF_A_CLIENT.search(text)
    return found[0] if found else None


def _value(use: re.Match[str]) -> str:
    if built_in := _BUILT_IN.get(use["name"]):
        return built_in()
    return os.environ.get(use["name"], use["default"] or "")


def _read_env_file(path: str) -> dict[str, str]:
    """Return the file's variables. An error names a line by number, as it may hold a secret."""
    if not os.path.isabs(path):
        raise SksError("its envFile is a relative path. Make it absolute", "server_error")
    if not os.path.isfile(path):
        raise SksError(f"its envFile {path} does not exist", "server_error")
    values = {}
    for line in parse_stream(io.StringIO(textfile.read(path))):
        if line.error or (line.key and line.value is None):
            raise SksError(f"line {line.original.line} of {path} is not KEY=VALUE", "server_error")
        if line.key and line.value is not None:
            values[line.key] = line.value
    return values
