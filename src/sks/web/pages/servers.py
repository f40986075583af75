"""The user's other MCP servers. Secrets come in through its forms, and nothing sends them back."""

from typing import Literal, NamedTuple

from pydantic import BaseModel
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from sks.base.errors import UsageError
from sks.operations.gateway import manage, typed
from sks.operations.gateway.manage import Fields, Listed
from sks.operations.gateway.probe import Probed, probe
from sks.storage.plan import Consent, carry_out
from sks.web import language
from sks.web.actions import action
from sks.web.rendering import html, render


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
                command=typed.command(self.command),
                cwd=typed.folder(self.cwd),
                env=dict.fromkeys(self.removed_env, "") | typed.pairs(self.env, "variables"),
            )
        removed = dict.fromkeys(self.removed_headers, "")
        return Fields(
            description=self.description,
            url=typed.url(self.url),
            headers=removed | typed.pairs(self.headers, "headers"),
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
    return language.translated(text, language.of(request))


ROUTES = [
    Route("/servers", _page),
    action("/servers/add", _Entry, _add),
    action("/servers/paste", _Pasted, _paste),
    action("/servers/edit", _Entry, _edit),
    action("/servers/switch", _Switch, _switch),
    action("/servers/remove", _Named, _remove),
    action("/servers/test", _Named, _test),
]
