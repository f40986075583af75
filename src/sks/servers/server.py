"""One MCP server's entry. Only its program or host, and its variables' names, are ever shown."""

import math
import os
import re
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, model_validator

from sks.base.message import Message
from sks.base.network import is_http_url
from sks.servers import masking
from sks.servers.variables import (
    BRACED,
    VariableUse,
    add_braces,
    expand,
    expand_braced,
    find_client_placeholder,
    find_variables,
    read_env_file,
)

_SHELL = re.compile(r"(ba|da|z|k|fi)?sh|pwsh|powershell")
_WORD_END = re.compile(r"[\s=]|:-")
"""Ends the program's name in `npx server`, `TOKEN=abc server` and `${SERVER:-abc}`."""
_HOST = re.compile(r"(?:\w+://)?+(?:[^/?#]*@)?([^/?#@]*)(?:[/?#][^@]*)?")
"""Extracts `host:80` from `https://me:pw@host:80/path`. Unlike `urlsplit`, it allows `${PORT}`.

It does not match `https://me:a/b@host`, where the apparent host is part of a password.
"""
_TYPES = ("", "stdio", "local", "remote", "http", "streamablehttp", "sse")
_MIN_MILLISECONDS = 1000
_LONG_TIMES_IN_SECONDS = (1200, 1800, 2400, 3600)  # Cline offers these timeouts in seconds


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
    # An invalid value in these fails only this server, via `find_problem`, and not the whole list.
    type: str = ""
    env_file: Any = None
    timeout: Any = None
    tool_timeout_sec: Any = None
    startup_timeout_sec: Any = None
    enabled_tools: Any = None
    disabled_tools: Any = None

    @model_validator(mode="before")
    @classmethod
    def _accept_alternative_keys(cls, entry: Any) -> Any:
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
    def _require_command_or_url(self) -> Self:
        if not (self.command or is_http_url(self.url) or _has_placeholder(self.url)):
            raise ValueError("give a command, or an http(s) url")
        return self

    def resolved(self) -> "Server":
        """Return only what a connection depends on, with each `${VARIABLE}` expanded."""
        filled = {
            "command": os.path.expanduser(expand(self.command)),
            "args": [expand_braced(word) for word in self._normalize_variables_in_args()],
            "env": {key: expand(value) for key, value in self.env.items()},
            "cwd": os.path.expanduser(expand(self.cwd)),
            "url": expand(self.url),
            "headers": {key: expand(value) for key, value in self.headers.items()},
            "env_file": os.path.expanduser(expand(str(self.env_file or ""))),
        }
        return self.model_copy(update=filled | {"description": "", "enabled": True})

    def with_env_file(self) -> "Server":
        """Add the variables from `envFile`. Those in `env` take precedence."""
        if not (self.command and self.env_file) or self.list_unset_variables():
            return self
        from_file = read_env_file(self.resolved().env_file)
        return self.model_copy(update={"env": from_file | self.env})

    def find_problem(self) -> str | None:
        """Return why the entry can't work in any environment, or None."""
        for text in self._list_expandable_strings():
            if placeholder := find_client_placeholder(text):
                return Message(
                    "sks can't expand {placeholder}. Write the value, or ${{VARIABLE}}",
                    placeholder=placeholder,
                )
        if not self.command and self.type not in _TYPES:
            return Message("its type {type!r} is not stdio, http or sse", type=self.type)
        program = self.resolved().command
        is_relative = os.path.dirname(program) and not os.path.isabs(program)
        if is_relative and not (self.cwd or self.list_unset_variables()):
            return Message("its command is a relative path. Make it absolute, or give it a cwd")
        if not all(isinstance(names or [], list) for names in self._get_tool_filters()):
            return Message("the tools to include or exclude must be a list")
        return None

    def call_seconds(self) -> float | None:
        """Return the timeout for a call. Clients give `timeout` in seconds or milliseconds."""
        timeout = _to_positive_number(self.timeout)
        if timeout and timeout >= _MIN_MILLISECONDS and timeout not in _LONG_TIMES_IN_SECONDS:
            timeout /= 1000
        return _to_positive_number(self.tool_timeout_sec) or timeout

    def start_seconds(self) -> float | None:
        """Return the startup timeout, if the entry sets one."""
        return _to_positive_number(self.startup_timeout_sec)

    def allows_tool(self, tool: str) -> bool:
        is_included = self.enabled_tools is None or tool in (self.enabled_tools or [])
        return is_included and tool not in (self.disabled_tools or [])

    def list_unset_variables(self) -> list[str]:
        """Return the variables that it needs, that have no default and are not set."""
        needed = [use.name for use in self._find_variable_uses() if use.default is None]
        return [name for name in needed if name not in os.environ]

    def variables(self) -> list[str]:
        """Return the variables that it needs, and the optional ones that are set."""
        used = [use.name for use in self._find_variable_uses()]
        return [name for name in used if name in os.environ] + self.list_unset_variables()

    def display_target(self) -> str:
        """Return its program or host. Arguments and the rest of a URL may contain a key."""
        if os.path.isfile(self.command):
            return self.command
        if self.command:
            return _WORD_END.split(self.command)[0]  # someone may have put arguments there
        host = _HOST.fullmatch(BRACED.sub(r"${\g<name>}", self.url))
        return host[1] if host else ""

    def redact(self, text: str, request_text: str = "") -> str:
        """Mask this entry's values in an error. `request_text` is what the caller sent."""
        filled = self.resolved()
        values = [
            word for arg in filled.args for word in masking.find_possible_secrets_in_argument(arg)
        ]
        values += [filled.url, *filled.env.values(), *filled.headers.values()]
        variables = [os.environ.get(use.name, "") for use in self._find_variable_uses()]
        return masking.mask_secrets(text, values, variables, request_text)

    def _get_tool_filters(self) -> list[Any]:
        return [self.enabled_tools, self.disabled_tools]

    def _find_variable_uses(self) -> list[VariableUse]:
        return [use for text in self._list_expandable_strings() for use in find_variables(text)]

    def _list_expandable_strings(self) -> list[str]:
        """Return every string that may have a variable, with `$NAME` normalized to `${NAME}`."""
        texts = [self.command, *self.env.values(), self.cwd, self.url, *self.headers.values()]
        texts.append(str(self.env_file or ""))
        return [*map(add_braces, texts), *self._normalize_variables_in_args()]

    def _normalize_variables_in_args(self) -> list[str]:
        """Return the normalized arguments. For a shell, `$NAME` is left for it to expand."""
        program = os.path.basename(self.command).removesuffix(".exe")
        return self.args if _SHELL.fullmatch(program) else list(map(add_braces, self.args))


def _has_placeholder(url: str) -> bool:
    return "${" in add_braces(url)


def _to_positive_number(value: Any) -> float | None:
    try:
        number = float(str(value))
    except ValueError:
        return None
    return number if 0 < number < math.inf else None
