"""The Add page: install from a source, create, import a Markdown file, or link a folder."""

from pydantic import Base64Bytes, BaseModel, Field
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from sks.author.create import create_skill, import_markdown
from sks.author.draft import Draft
from sks.author.link import link_skills
from sks.base.errors import UsageError
from sks.base.message import Message
from sks.changes.consent import Consent, approve_only
from sks.changes.execute import execute
from sks.install.add import Selection, add_skills
from sks.install.choose_skills import list_installable
from sks.install.installer import InstallOptions
from sks.install.source import selecting
from sks.library import Library
from sks.web.actions import SkillLinks, collect_notices, post_route
from sks.web.rendering import render_html, render_page
from sks.web.translation import translate_lines

_TABS = ("install", "create", "import", "link")


class _DestinationForm(BaseModel):
    local: bool = False


class _CreateForm(_DestinationForm):
    name: str
    description: str
    instructions: str = ""


class _ImportForm(_DestinationForm):
    file_name: str
    content: Base64Bytes
    name: str = ""


class _LinkForm(_DestinationForm):
    folder: str = Field(pattern=r"^[^\x00]+$")


class _SourceForm(BaseModel):
    source: str
    subdir: str = ""
    skill: str = ""


class _InstallForm(_DestinationForm):
    source: str
    subdir: str = ""
    as_name: str = ""
    names: list[str] = []
    consents: list[str] = []
    target: str = "result"
    """The id of the element that shows the outcomes."""


def _show_page(request: Request) -> Response:
    way = request.query_params.get("way")
    source = request.query_params.get("source", "")
    return render_page(request, "add.html", way=way if way in _TABS else _TABS[0], source=source)


def _create_skill(request: Request, form: _CreateForm) -> dict[str, str]:
    draft = Draft(form.name.strip(), form.description, instructions=form.instructions)
    with collect_notices(request) as (library, notices):
        created = execute(Consent(), create_skill, library, draft, local=form.local)
        return _respond_to_creation(request, library, created.path, created.name, notices)


def _import_file(request: Request, form: _ImportForm) -> dict[str, str]:
    with collect_notices(request) as (library, notices):
        created = execute(
            Consent(),
            import_markdown,
            library,
            form.file_name,
            form.content,
            name=form.name.strip(),
            local=form.local,
        )
        return _respond_to_creation(request, library, created.path, created.name, notices)


def _respond_to_creation(
    request: Request, library: Library, path: str, name: str, notices: list[Message]
) -> dict[str, str]:
    """Redirect to the new skill's page, unless there are warnings to show first."""
    library.sync()
    skills = library.skills()
    skill = next((skill for skill in skills if skill.path == path), None)
    if skill is None or notices:
        return {"html": render_html(request, "add_done.html", names=[name], notices=notices)}
    message = translate_lines(request, Message("Added {name}.", name=name))
    return {"go": SkillLinks(library, skills).url_for(skill), "message": message}


def _link_folder(request: Request, form: _LinkForm) -> dict[str, str]:
    with collect_notices(request) as (library, notices):
        linked = execute(Consent(), link_skills, library, form.folder, local=form.local)
        library.sync()
    names = [skill.name for skill in linked.skills]
    return {"html": render_html(request, "add_done.html", names=names, notices=notices)}


def _list_source(request: Request, form: _SourceForm) -> dict[str, str]:
    with collect_notices(request) as (library, notices):
        offers = list_installable(
            library, form.source, form.subdir, [form.skill] if form.skill else []
        )
    candidates = list(offers)
    install_paths = {candidate.install_path for candidate in candidates}
    nested = {
        candidate.name
        for candidate in candidates
        if selecting.find_enclosing_folder(candidate, install_paths)
    }
    text = render_html(
        request,
        "add_offers.html",
        form=form,
        candidates=candidates,
        nested=nested,
        installed={one.name for one in candidates if offers[one] == "installed"},
        taken={one.name for one in candidates if offers[one] == "name_taken"},
        notices=notices,
    )
    return {"html": text}


def _install_selected(request: Request, form: _InstallForm) -> dict[str, str]:
    if not form.names:
        raise UsageError(Message("Choose at least one skill."))
    selection = Selection(
        form.names, local=form.local, subdir=form.subdir, as_name=form.as_name or None
    )
    options = InstallOptions(Consent(approve_only(form.consents)), only_new=True)
    with collect_notices(request) as (library, notices):
        summary = add_skills(library, form.source, selection, options)
        library.sync()
    text = render_html(request, "add_outcomes.html", form=form, summary=summary, notices=notices)
    return {"html": text}


ROUTES = [
    Route("/add", _show_page),
    post_route("/add/create", _CreateForm, _create_skill),
    post_route("/add/import", _ImportForm, _import_file),
    post_route("/add/link", _LinkForm, _link_folder),
    post_route("/add/list", _SourceForm, _list_source),
    post_route("/add/install", _InstallForm, _install_selected),
]
