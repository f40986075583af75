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
from sks.servers.server import Server
from sks.storage.plan import Consent, carry_out
from sks.web.actions import action
from sks.web.rendering import html, render
from sks.web.wording import said

_PAIR = re.compile(r"""(?:export\s+)?["']?(?P<key>[\w.-]+)["']?\s*[=:]\s*(?P<value>.+)""")
_QUOTED = re.compile(r""""(.*)",?|'(.*)',?|“(.*)”""")


class _Named(BaseModel):
    name: str


class _Switch(_Named):
    enabled: bool


class _Pasted(BaseModel):
    text: str
    name: str = ""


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
                cwd=os.path.expanduser(_unquoted(self.cwd)) or None,
                env=dict.fromkeys(self.removed_env, "") | _pairs(self.env),
            )
        removed = dict.fromkeys(self.removed_headers, "")
        return Fields(
            description=self.description,
            url=_unquoted(self.url) or None,
            headers=removed | _pairs(self.headers),
        )


class _Test(NamedTuple):
    tested: Server | None
    result: Probed


_last_tests: dict[str, _Test] = {}
"""By the server's name. The page shows a result only while the server would start as it did."""


def _page(request: Request) -> Response:
    results = {
        name: test.result
        for name, test in _last_tests.copy().items()
        if test.tested == manage.as_it_would_start(name)
    }
    return render(request, "servers.html", servers=manage.listing(), results=results)


def _add(request: Request, form: _Entry) -> None:
    fields = form.fields()
    if not (form.name.strip() and (fields.command or fields.url)):
        raise UsageError("Give a name, and a command or a URL.")
    carry_out(Consent(), manage.add, form.name.strip(), fields)


def _paste(request: Request, form: _Pasted) -> dict[str, str] | None:
    where = said(request, "The pasted text")
    added = carry_out(Consent(), manage.import_from, form.text, where, form.name.strip() or None)
    if added.refused or not added.names:
        return {"html": html(request, "servers_pasted.html", added=added), "message": ""}
    return None


def _edit(request: Request, form: _Entry) -> None:
    fields = form.fields()
    server = _listed(form.name)
    changes_transport = server and (server.transport == "stdio") != (form.transport == "stdio")
    if changes_transport and not (fields.command or fields.url):
        raise UsageError("To change how it is reached, give the command or URL.")
    carry_out(Consent(), manage.edit, form.name, fields)
    _last_tests.pop(form.name, None)


def _switch(request: Request, form: _Switch) -> dict[str, str]:
    carry_out(Consent(), manage.switch, form.name, form.enabled)
    if form.enabled:
        return {"message": said(request, "{name} is on.", name=form.name)}
    return {"message": said(request, "{name} is off.", name=form.name)}


def _remove(request: Request, form: _Named) -> None:
    carry_out(Consent(), manage.remove, form.name)
    _last_tests.pop(form.name, None)


async def _test(request: Request, form: _Named) -> dict[str, str]:
    tested = manage.as_it_would_start(form.name)
    (result,) = await probe([form.name])
    _last_tests[form.name] = _Test(tested, result)
    if result.ok:
        return {"message": said(request, "The test passed.")}
    return {"message": said(request, "The test failed.")}


def _listed(name: str) -> Listed | None:
    return next((server for server in manage.listing() if server.name == name), None)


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


def _unquoted(text: str) -> str:
    """Return a value without the quotes that were pasted around it."""
    quoted = _QUOTED.fullmatch(text.strip())
    return "".join(quoted.groups("")) if quoted else text.strip()


def _pairs(text: str) -> dict[str, str]:
    """Return lines of `KEY=VALUE` or `Key: value` as a map."""
    found = {}
    for number, line in enumerate(text.split("\n"), 1):
        bare = line.strip()
        if match := _PAIR.fullmatch(bare if bare.count('"') > 2 else _unquoted(bare)):
            found[match["key"]] = _unquoted(match["value"])
        elif bare:
            raise UsageError(f"Line {number} needs a name, then = or :, and a value.")
    return found
