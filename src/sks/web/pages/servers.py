"""The Servers page. Secrets come in through its forms, and are never sent back to the browser."""

from dataclasses import replace
from typing import Literal, NamedTuple

from pydantic import BaseModel
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from sks.base.errors import UsageError
from sks.base.message import Message
from sks.changes.consent import Consent
from sks.changes.execute import execute
from sks.servers import manage
from sks.servers.manage import ServerFields, ServerSummary
from sks.servers.probe import ServerTestResult, probe_servers
from sks.servers.server import Server
from sks.web.actions import post_route
from sks.web.rendering import render_html, render_page
from sks.web.server_form import parse_command, parse_pairs, strip_quotes
from sks.web.translation import translate_lines


class _NameForm(BaseModel):
    name: str


class _EnabledForm(_NameForm):
    enabled: bool


class _PasteForm(BaseModel):
    text: str
    name: str = ""
    on_clash: manage.OnClash = "refuse"


class _ServerForm(_NameForm):
    """The add or edit form. The edit form leaves out the fields that were not changed."""

    transport: Literal["stdio", "http"] | None = None
    description: str | None = None
    command: str = ""
    cwd: str | None = None
    env: str = ""
    removed_env: list[str] = []
    url: str = ""
    headers: str = ""
    removed_headers: list[str] = []

    def to_fields(self) -> ServerFields:
        """The other transport's fields are hidden, so they don't count."""
        fields = ServerFields(description=self.description)
        if self.transport != "http":
            fields = replace(
                fields,
                command=parse_command(self.command),
                cwd=self.cwd and strip_quotes(self.cwd),
                env=dict.fromkeys(self.removed_env, "") | parse_pairs(self.env),
            )
        if self.transport != "stdio":
            headers = dict.fromkeys(self.removed_headers, "") | parse_pairs(self.headers)
            fields = replace(fields, url=strip_quotes(self.url) or None, headers=headers)
        return fields


class _LastTest(NamedTuple):
    tested: Server | None
    result: ServerTestResult


_last_tests: dict[str, _LastTest] = {}
"""By server name. A result is shown only while the server's settings are unchanged."""


def _show_page(request: Request) -> Response:
    results = {
        name: test.result
        for name, test in _last_tests.copy().items()
        if test.tested == manage.resolve_connection_settings(name)
    }
    return render_page(request, "servers.html", servers=manage.list_servers(), results=results)


def _add_server(request: Request, form: _ServerForm) -> None:
    fields = form.to_fields()
    if not (form.name.strip() and (fields.command or fields.url)):
        raise UsageError(Message("Give a name, and a command or a URL."))
    execute(Consent(), manage.add_server, form.name.strip(), fields)


def _import_pasted(request: Request, form: _PasteForm) -> dict[str, str]:
    where = Message("The pasted text")
    name = form.name.strip() or None
    try:
        added = execute(Consent(), manage.import_servers, form.text, where, name, form.on_clash)
    except manage.NameClashError as clash:
        text = render_html(request, "servers_clash.html", names=clash.names)
        return {"html": text, "message": ""}
    if added.refused or not added.names:
        return {"html": render_html(request, "servers_pasted.html", added=added), "message": ""}
    done = Message("Servers saved: {names}", names=", ".join(added.names))
    return {"message": translate_lines(request, done)}


def _edit_server(request: Request, form: _ServerForm) -> None:
    fields = form.to_fields()
    server = _find_server(form.name) if form.transport else None
    changes_transport = server and (server.transport == "stdio") != (form.transport == "stdio")
    if changes_transport and not (fields.command or fields.url):
        raise UsageError(Message("To change the transport, give the new command or URL."))
    execute(Consent(), manage.edit_server, form.name, fields)
    _last_tests.pop(form.name, None)


def _set_enabled(request: Request, form: _EnabledForm) -> dict[str, str]:
    execute(Consent(), manage.set_enabled, form.name, form.enabled)
    if form.enabled:
        return {"message": translate_lines(request, Message("{name} is enabled.", name=form.name))}
    return {"message": translate_lines(request, Message("{name} is disabled.", name=form.name))}


def _remove_server(request: Request, form: _NameForm) -> None:
    execute(Consent(), manage.remove_server, form.name)
    _last_tests.pop(form.name, None)


async def _test_server(request: Request, form: _NameForm) -> dict[str, str]:
    tested = manage.resolve_connection_settings(form.name)
    (result,) = await probe_servers([form.name])
    _last_tests[form.name] = _LastTest(tested, result)
    if result.ok:
        return {"message": translate_lines(request, Message("The test passed."))}
    return {"message": translate_lines(request, Message("The test failed."))}


def _find_server(name: str) -> ServerSummary | None:
    return next((server for server in manage.list_servers() if server.name == name), None)


ROUTES = [
    Route("/servers", _show_page),
    post_route("/servers/add", _ServerForm, _add_server),
    post_route("/servers/paste", _PasteForm, _import_pasted),
    post_route("/servers/edit", _ServerForm, _edit_server),
    post_route("/servers/switch", _EnabledForm, _set_enabled),
    post_route("/servers/remove", _NameForm, _remove_server),
    post_route("/servers/test", _NameForm, _test_server),
]
