"""The user's other MCP servers. Secrets come in through its forms, and nothing sends them back."""

import os
import re
import shlex
from typing import Literal, NamedTuple

from pydantic import BaseModel
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from sks.base.errors import UsageError
from sks.servers import manage
from sks.servers.connection import Probed, probe
from sks.servers.manage import Fields, Listed
from sks.storage.plan import Consent, carry_out
from sks.web import rendering
from sks.web.actions import action
from sks.web.rendering import html, language_of, render

_PAIR = re.compile(r"(?P<key>[\w.-]+)\s*[=:]\s*(?P<value>.+)")


class _Named(BaseModel):
    name: str


class _Switch(_Named):
    enabled: bool


class _Pasted(BaseModel):
    text: str


class _Entry(_Named):
    """The form that adds or edits. Besides the description, what is left empty stays as it is."""

    transport: Literal["stdio", "http"]
    description: str | None = None
    command: str = ""
    cwd: str = ""
    env: str = ""
    removed_env: list[str] = []
    url: str = ""
    headers: str = ""
    removed_headers: list[str] = []

    def fields(self) -> Fields:
        if self.transport == "stdio":
            return Fields(
                description=self.description,
                command=_command(self.command),
                cwd=_folder(self.cwd),
                env=dict.fromkeys(self.removed_env, "") | _pairs(self.env, "variables"),
            )
        removed = dict.fromkeys(self.removed_headers, "")
        return Fields(
            description=self.description,
            url=_url(self.url),
            headers=removed | _pairs(self.headers, "headers"),
        )


class _Test(NamedTuple):
    server: Listed
    result: Probed


_last_tests: dict[str, _Test] = {}
"""By the server's name. The page shows a result only while its server is listed as it was."""


def _page(request: Request) -> Response:
    servers = manage.listing()
    results = {
        name: test.result for name, test in _last_tests.copy().items() if test.server in servers
    }
    return render(request, "servers.html", servers=servers, results=results)


def _add(request: Request, form: _Entry) -> None:
    fields = form.fields()
    if not (form.name.strip() and (fields.command or fields.url)):
        raise UsageError(_said(request, "Give a name, and a command or a URL."))
    carry_out(Consent(), manage.add, form.name.strip(), fields)


def _paste(request: Request, form: _Pasted) -> dict[str, str] | None:
    added = carry_out(Consent(), manage.import_from, form.text, "The pasted text")
    if added.refused or not added.names:
        return {"html": html(request, "servers_pasted.html", added=added), "message": ""}
    return None


def _edit(request: Request, form: _Entry) -> None:
    fields = form.fields()
    server = _listed(form.name)
    changes_transport = server and (server.transport == "stdio") != (form.transport == "stdio")
    if changes_transport and not (fields.command or fields.url):
        raise UsageError(_said(request, "To change how it is reached, give the command or URL."))
    carry_out(Consent(), manage.edit, form.name, fields)
    _last_tests.pop(form.name, None)


def _switch(request: Request, form: _Switch) -> None:
    carry_out(Consent(), manage.switch, form.name, form.enabled)


def _remove(request: Request, form: _Named) -> None:
    carry_out(Consent(), manage.remove, form.name)
    _last_tests.pop(form.name, None)


async def _test(request: Request, form: _Named) -> dict[str, str]:
    server = _listed(form.name)
    (result,) = await probe([form.name])
    if server:
        _last_tests[form.name] = _Test(server, result)
    return {"message": _said(request, "The test passed." if result.ok else "The test failed.")}


def _listed(name: str) -> Listed | None:
    return next((server for server in manage.listing() if server.name == name), None)


def _said(request: Request, text: str) -> str:
    return rendering.translated(text, language_of(request))


ROUTES = [
    Route("/servers", _page),
    action("/servers/add", _Entry, _add),
    action("/servers/paste", _Pasted, _paste),
    action("/servers/edit", _Entry, _edit),
    action("/servers/switch", _Switch, _switch),
    action("/servers/remove", _Named, _remove),
    action("/servers/test", _Named, _test),
]


# Reads a server's fields as people type them into a form. No error repeats what was typed.


def _command(line: str) -> list[str]:
    """Return the words of a command line, which is quoted as in a POSIX shell."""
    try:
        return shlex.split(line)
    except ValueError:
        raise UsageError("The command has an open quote, or ends in a backslash.") from None


def _url(text: str) -> str | None:
    return text.strip() or None


def _folder(text: str) -> str | None:
    return os.path.expanduser(text.strip()) or None


def _pairs(text: str, what: str) -> dict[str, str]:
    """Return lines of `KEY=VALUE` or `Key: value` as a map. `what` names them in an error."""
    found = {}
    for number, line in enumerate(text.split("\n"), 1):
        if match := _PAIR.fullmatch(line.strip()):
            found[match["key"]] = match["value"]
        elif line.strip():
            raise UsageError(f"Line {number} of the {what} needs a name, then = or :, and a value.")
    return found
