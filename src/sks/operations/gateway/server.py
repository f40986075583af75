"""One of the user's servers. Its `env` and header values are secrets, and never shown."""

import math
import os
import re
from typing import Any, Self
from urllib.parse import parse_qsl, urlsplit

from pydantic import BaseModel, ConfigDict, model_validator

from sks.formats.urls import is_web_address
from sks.operations.gateway import masking, variables
from sks.operations.gateway.env_file import read_env_file
from sks.operations.gateway.variables import Use

_SHORTEST_SECRET = 4
_SHELL = re.compile(r"(ba|da|z|k|fi)?sh|pwsh|powershell")
_TYPES = ("", "stdio", "local", "remote", "http", "streamablehttp", "sse")
_LEAST_MILLISECONDS = 1000
_LONG_TIMES_IN_SECONDS = (1200, 1800, 2400, 3600)  # Cline and its kin offer such times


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
            "args": [variables.fill(word) for word in self._braced_args()],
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
        from_file = read_env_file(self.filled_in().env_file)
        return self.model_copy(update={"env": from_file | self.env})

    def flaw(self) -> str | None:
        """Return why it can't work in any environment, if its entry shows that."""
        for text in self._texts():
            if placeholder := variables.of_a_client(text):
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
        """Return its command line or URL, without secrets. A `${VARIABLE}` stays as written."""
        target = " ".join([self.command, *self.args]) if self.command else self.url
        return masking.without_whole(target, self._secrets())

    def has_a_secret_in(self, text: str) -> bool:
        return masking.without_whole(text, self._secrets()) != text

    def scrub(self, text: str, asked: str = "") -> str:
        """Return an error's text without this server's secrets. `asked` is what a caller sent."""
        filled = [os.environ.get(use.name, "") for use in self._variable_uses()]
        text = masking.without_whole(text, filled + self._secrets())
        return masking.without_pieces(text, filled, asked)

    def _tool_filters(self) -> list[Any]:
        return [self.enabled_tools, self.disabled_tools]

    def _variable_uses(self) -> list[Use]:
        return [use for text in self._texts() for use in variables.uses(text)]

    def _texts(self) -> list[str]:
        """Return all that may hold a variable, with each `$NAME` written as `${NAME}`."""
        texts = [self.command, *self.env.values(), self.cwd, self.url, *self.headers.values()]
        texts.append(str(self.env_file or ""))
        return [*map(variables.braced, texts), *self._braced_args()]

    def _braced_args(self) -> list[str]:
        """Return the arguments. In a shell's, `$NAME` is left for the shell to fill in."""
        program = os.path.basename(self.command).removesuffix(".exe")
        return self.args if _SHELL.fullmatch(program) else list(map(variables.braced, self.args))

    def _secrets(self) -> list[str]:
        """Return the values of `env` and `headers`, and the credentials in the URL."""
        filled = self.filled_in()
        values = [*filled.env.values(), *filled.headers.values(), *_credentials_in(filled.url)]
        secrets = list(values)
        for value in values:
            secrets += value.split()[1:]  # such as the token in `Bearer TOKEN`
        return [secret for secret in secrets if len(secret) >= _SHORTEST_SECRET]


def _fill(text: str) -> str:
    return variables.fill(variables.braced(text))


def _has_placeholder(url: str) -> bool:
    return "${" in variables.braced(url)


def _positive(value: Any) -> float | None:
    """Return the value as a number above zero, or None if it is not one."""
    try:
        number = float(str(value))
    except ValueError:
        return None
    return number if 0 < number < math.inf else None


def _credentials_in(url: str) -> list[str]:
    if not is_web_address(url):
        return []
    parts = urlsplit(url)
    query_values = [value for _, value in parse_qsl(parts.query)]
    as_written = [pair.partition("=")[2] for pair in parts.query.split("&")]
    return [parts.username or "", parts.password or "", *query_values, *as_written]
