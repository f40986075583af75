"""Adds skills: from a source, from nothing, from a Markdown file, or by linking a folder."""

from pydantic import Base64Bytes, BaseModel, Field
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from sks.author.create import create, import_markdown
from sks.author.draft import Draft
from sks.author.link import link
from sks.base.errors import UsageError
from sks.install.add import Selection, add
from sks.install.choice import installable
from sks.install.installer import Options
from sks.library import Library
from sks.skills.source import choosing
from sks.storage.plan import Consent, approving, carry_out
from sks.storage.store import Store
from sks.web.actions import Links, action, noting
from sks.web.rendering import html, render
from sks.web.wording import said

_WAYS = ("install", "create", "import", "link")


class Destination(BaseModel):
    local: bool = False


class NewSkill(Destination):
    name: str
    description: str
    instructions: str = ""


class Upload(Destination):
    file_name: str
    content: Base64Bytes
    name: str = ""


class Folder(Destination):
    folder: str = Field(pattern=r"^[^\x00]+$")


class Source(BaseModel):
    source: str
    subdir: str = ""
    skill: str = ""


class Chosen(Destination):
    source: str
    subdir: str = ""
    as_name: str = ""
    names: list[str] = []
    consents: list[str] = []


def _page(request: Request) -> Response:
    way = request.query_params.get("way")
    source = request.query_params.get("source", "")
    return render(request, "add.html", way=way if way in _WAYS else _WAYS[0], source=source)


def _create(request: Request, form: NewSkill) -> dict[str, str]:
    draft = Draft(form.name.strip(), form.description, instructions=form.instructions)
    with noting(request) as (library, notices):
        created = carry_out(Consent(), create, library, draft, local=form.local)
        return _made(request, library, created.path, created.name, notices)


def _import(request: Request, form: Upload) -> dict[str, str]:
    with noting(request) as (library, notices):
        created = carry_out(
            Consent(),
            import_markdown,
            library,
            form.file_name,
            form.content,
            name=form.name.strip(),
            local=form.local,
        )
        return _made(request, library, created.path, created.name, notices)


def _made(
    request: Request, library: Library, path: str, name: str, notices: list[str]
) -> dict[str, str]:
    """Lead to the new skill's page, unless there is something to read first."""
    library.sync()
    skills = library.skills()
    skill = next((skill for skill in skills if skill.path == path), None)
    if skill is None or notices:
        return {"html": html(request, "add_done.html", names=[name], notices=notices)}
    message = said(request, "Added {name}.", name=name)
    return {"go": Links(library, skills).address(skill), "message": message}


def _link(request: Request, form: Folder) -> dict[str, str]:
    with noting(request) as (library, notices):
        linked = carry_out(Consent(), link, library, form.folder, local=form.local)
        library.sync()
    names = [skill.name for skill in linked.skills]
    return {"html": html(request, "add_done.html", names=names, notices=notices)}


def _list(request: Request, form: Source) -> dict[str, str]:
    with noting(request) as (library, notices):
        candidates = installable(
            library, form.source, form.subdir, [form.skill] if form.skill else []
        )
    units = {candidate.unit for candidate in candidates}
    nested = {candidate.name for candidate in candidates if choosing.holder(candidate, units)}
    locked = {*Store().lock().skills, *Store(library.project).lock().skills}
    text = html(
        request,
        "add_offers.html",
        form=form,
        candidates=candidates,
        nested=nested,
        installed={one.name for one in candidates if choosing.slug(one.name) in locked},
        notices=notices,
    )
    return {"html": text}


def _install(request: Request, form: Chosen) -> dict[str, str]:
    if not form.names:
        raise UsageError("Choose at least one skill.")
    selection = Selection(
        form.names, local=form.local, subdir=form.subdir, as_name=form.as_name or None
    )
    options = Options(Consent(approving(form.consents)), only_new=True)
    with noting(request) as (library, notices):
        summary = add(library, form.source, selection, options)
        library.sync()
    text = html(request, "add_outcomes.html", form=form, summary=summary, notices=notices)
    return {"html": text}


ROUTES = [
    Route("/add", _page),
    action("/add/create", NewSkill, _create),
    action("/add/import", Upload, _import),
    action("/add/link", Folder, _link),
    action("/add/list", Source, _list),
    action("/add/install", Chosen, _install),
]
