"""One of the user's servers. Its `env` and header values are secrets, and never shown."""

import os
import re
from typing import Any, Self
from urllib.parse import parse_qsl, urlsplit

from pydantic import BaseModel, ConfigDict, model_validator

from sks.formats.urls import is_web_address
from sks.operations.gateway import masking

_VARIABLE = re.compile(r"\$\{(?:env:)?(?P<name>\w+)(?::-(?P<default>[^}]*))?\}")
_SHORTEST_SECRET = 4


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

    @model_validator(mode="before")
    @classmethod
    def _read_other_spellings(cls, entry: Any) -> Any:
        if not isinstance(entry, dict):
            return entry
        given = {key: value for key, value in entry.items() if value is not None}
        defaults = {
            "url": given.get("httpUrl") or given.get("serverUrl") or "",
            "enabled": not given.get("disabled"),
        }
        return defaults | given

    @model_validator(mode="after")
    def _require_a_way_to_reach_it(self) -> Self:
        if not (self.command or is_web_address(self.url) or _VARIABLE.search(self.url)):
            raise ValueError("give a command, or an http(s) url")
        return self

    def filled_in(self) -> "Server":
        """Return just what a connection depends on, with each `${VARIABLE}` filled in."""
        return Server.model_construct(
            command=os.path.expanduser(_fill(self.command)),
            args=[_fill(word) for word in self.args],
            env={key: _fill(value) for key, value in self.env.items()},
            cwd=os.path.expanduser(_fill(self.cwd)),
            url=_fill(self.url),
            headers={key: _fill(value) for key, value in self.headers.items()},
        )

    def unset_variables(self) -> list[str]:
        """Return the variables that it uses without a default, and that are not set."""
        needed = [use["name"] for use in self._variable_uses() if use["default"] is None]
        return [name for name in needed if name not in os.environ]

    def variables(self) -> list[str]:
        """Return the variables that it can't do without, and those others that are set."""
        used = [use["name"] for use in self._variable_uses()]
        return [name for name in used if name in os.environ] + self.unset_variables()

    def shown_target(self) -> str:
        """Return its command line or URL, without secrets. A `${VARIABLE}` stays as written."""
        target = " ".join([self.command, *self.args]) if self.command else self.url
        return masking.without_whole(target, self._secrets())

    def scrub(self, text: str, asked: str = "") -> str:
        """Return an error's text without this server's secrets. `asked` is what a caller sent."""
        filled = [os.environ.get(use["name"], "") for use in self._variable_uses()]
        text = masking.without_whole(text, filled + self._secrets())
        return masking.without_pieces(text, filled, asked)

    def _variable_uses(self) -> list[re.Match[str]]:
        texts = [self.command, *self.args, *self.env.values(), self.cwd, self.url]
        texts += self.headers.values()
        return [use for text in texts for use in _VARIABLE.finditer(text)]

    def _secrets(self) -> list[str]:
        """Return the values of `env` and `headers`, and the credentials in the URL."""
        filled = self.filled_in()
        values = [*filled.env.values(), *filled.headers.values(), *_credentials_in(filled.url)]
        secrets = list(values)
        for value in values:
            secrets += value.split()[1:]  # such as the token in `Bearer TOKEN`
        return [secret for secret in secrets if len(secret) >= _SHORTEST_SECRET]


def _fill(text: str) -> str:
    return _VARIABLE.sub(lambda use: os.environ.get(use["name"], use["default"] or ""), text)


def _credentials_in(url: str) -> list[str]:
    if not is_web_address(url):
        return []
    parts = urlsplit(url)
    query_values = [value for _, value in parse_qsl(parts.query)]
    return [parts.password or parts.username or "", *query_values]
