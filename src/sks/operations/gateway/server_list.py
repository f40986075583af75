"""`mcp.json`: the list of servers. Its `env` and header values are secrets, and never shown."""

import json
import os
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from sks.base import editor, files, places, textfile
from sks.base.errors import SksError, UsageError
from sks.base.prose import did_you_mean
from sks.formats import jsonc
from sks.formats.urls import is_web_address
from sks.operations.gateway import masking
from sks.storage import trash, writing

_NAME = re.compile(r"\w[\w .@/-]{0,63}")
_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")

Entries = dict[str, dict[str, Any]]


class Server(BaseModel):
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
    def _other_spellings(cls, raw: Any) -> Any:
        if not isinstance(raw, dict):
            return raw
        raw = {key: value for key, value in raw.items() if value is not None}
        defaults = {
            "url": raw.get("httpUrl") or raw.get("serverUrl") or "",
            "enabled": not raw.get("disabled"),
        }
        return defaults | raw

    @model_validator(mode="after")
    def _is_reachable(self) -> "Server":
        if not self.command and not (is_web_address(self.url) or _VARIABLE.search(self.url)):
            raise ValueError("give a command, or an http(s) url")
        return self

    def connection(self) -> "Server":
        """Just what a connection depends on, with `${VARIABLE}` filled in."""

        def fill(text: str) -> str:
            return _VARIABLE.sub(lambda it: os.environ.get(it[1], it[2] or ""), text)

        return Server.model_construct(
            command=os.path.expanduser(fill(self.command)),
            args=list(map(fill, self.args)),
            env={key: fill(value) for key, value in self.env.items()},
            cwd=os.path.expanduser(fill(self.cwd)),
            url=fill(self.url),
            headers={key: fill(value) for key, value in self.headers.items()},
        )

    def unset_variables(self) -> list[str]:
        used = self._variables()
        return [match[1] for match in used if match[2] is None and match[1] not in os.environ]

    def scrub(self, text: str, asked: str = "") -> str:
        """The text of an error without this server's secrets. `asked` is what a caller sent."""
        filled = [os.environ.get(match[1], "") for match in self._variables()]
        text = masking.without_whole(text, filled + self._secrets())
        return masking.without_pieces(text, filled, asked)

    def _variables(self) -> list[re.Match[str]]:
        texts = [
            self.command,
            *self.args,
            *self.env.values(),
            self.cwd,
            self.url,
            *self.headers.values(),
        ]
        return [match for text in texts for match in _VARIABLE.finditer(text)]

    def _secrets(self) -> list[str]:
        """The values of `env` and `headers`, and the credentials in the URL."""
        real = self.connection()
        url = urlsplit(real.url if is_web_address(real.url) else "")
        values = [*real.env.values(), *real.headers.values(), url.password or url.username or ""]
        values += [value for _, value in parse_qsl(url.query)]
        return [part for value in values for part in (value, *value.split()[1:]) if len(part) > 3]

    def public(self) -> dict[str, Any]:
        """What a listing shows. `${VARIABLE}` stays as it is written."""
        target = " ".join([self.command, *self.args]) if self.command else self.url
        return {
            "transport": "stdio" if self.command else "http",
            "target": masking.without_whole(target, self._secrets()),
            "description": self.description,
            "enabled": self.enabled,
            "env": sorted(self.env),
            "headers": sorted(self.headers),
        }


def path() -> str:
    return os.path.join(places.config_dir(), "mcp.json")


def parse(text: str, where: str) -> Entries:
    """From DSH's map, or from the `mcpServers` and `servers` shapes of other tools."""
    try:
        raw: Any = jsonc.loads(text)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{where} is not valid JSON: {error}.") from None
    for wrapper in ("mcpServers", "servers"):
        inner = raw.get(wrapper)
        if isinstance(inner, list) and all(isinstance(it, dict) and "name" in it for it in inner):
            inner = {str(it["name"]): {k: v for k, v in it.items() if k != "name"} for it in inner}
        if isinstance(inner, dict) and not _is_entry(inner):
            raw = {name: it for name, it in raw.items() if _is_entry(it)} | inner
    for name, entry in raw.items():
        validated(name, entry, where)
    return dict(raw)


def validated(name: str, entry: Any, where: str) -> Server:
    if not _NAME.fullmatch(name):
        raise UsageError(f"{where}: {name!r} can't name a server. Use letters, digits, - and _.")
    if not isinstance(entry, dict):
        raise UsageError(f"{where}: {name} is not a server. Expected a map of names to servers.")
    try:
        return Server.model_validate(entry)
    except ValidationError as error:  # its own text would show the values
        first = error.errors()[0]
        raise UsageError(
            f"{where}: {'.'.join(map(str, (name, *first['loc'])))}: {first['msg']}."
        ) from None


def entries() -> Entries:
    return parse(textfile.read(path()), path()) if os.path.exists(path()) else {}


def load() -> dict[str, Server]:
    with suppress(OSError):  # a pasted file is as open as the editor left it
        if os.stat(path()).st_mode & 0o077:
            os.chmod(path(), 0o600)
    return {name: Server.model_validate(entry) for name, entry in entries().items()}


def require(names: list[str], known: dict[str, Any]) -> None:
    for name in names:
        if name not in known:
            hint = did_you_mean(name, known) or f" There are: {', '.join(known) or 'none'}."
            raise SksError(f"No server is named {name!r}.{hint}", "server_not_found")


def change(edit: Callable[[Entries], object], dry_run: bool = False) -> None:
    """Apply an edit and save in DSH's shape. If that loses anything, the trash gets a copy."""
    with writing.exclusively(dry_run):
        before, edited = entries(), entries()
        edit(edited)
        for name, entry in edited.items():
            validated(name, entry, path())
        if dry_run or edited == before:
            return
        dropped = any(_loses(entry, edited.get(name)) for name, entry in before.items())
        if os.path.exists(path()) and (dropped or _has_more_than(textfile.read(path()), before)):
            trash.put("mcp.json", [os.path.realpath(path())], copy=True)
        files.write(path(), (json.dumps(edited, indent=2) + "\n").encode(), 0o600)


def edit_by_hand() -> None:
    if not os.path.exists(path()):
        files.write(path(), b"{}\n", 0o600)
    editor.open_in_editor(path())
    os.chmod(path(), 0o600)
    entries()


def _loses(old: Any, new: Any) -> bool:
    """Whether some text of the old entry is not in the new."""
    if isinstance(old, dict) and isinstance(new, dict):
        return any(_loses(value, new.get(key)) for key, value in old.items())
    return old != new and not isinstance(old, bool)


def _is_entry(value: Any) -> bool:
    keys = ("command", "url", "httpUrl", "serverUrl")
    return isinstance(value, dict) and any(isinstance(value.get(key), str) for key in keys)


def _has_more_than(text: str, servers: Entries) -> bool:
    try:
        return bool(json.loads(text or "{}") != servers)
    except ValueError:  # it has comments
        return True
