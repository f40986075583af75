"""One skill's page, its bundled files, and what can be done to it."""

from pydantic import BaseModel
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from sks.base.errors import SksError
from sks.library.ids import Ids
from sks.operations import disabling
from sks.operations.author import edit, marks, remove
from sks.operations.browse import details
from sks.skills.skill import Skill
from sks.web.actions import action, library_of
from sks.web.rendering import render


class _Chosen(BaseModel):
    id: str


class _Toggle(_Chosen):
    disabled: bool


class _Tags(_Chosen):
    add: str = ""
    remove: str = ""


class _Removal(_Chosen):
    path: str
    """What the user agreed to remove."""


def _skill(request: Request, skill_id: str) -> Skill:
    return Ids(library_of(request)).skill(skill_id)


def _page(request: Request) -> Response:
    library = library_of(request)
    skill_id = request.query_params.get("id", "")
    skill = _skill(request, skill_id)
    try:
        removal = remove.plan(library, skill)
    except SksError:
        removal = None  # the action says why
    about = details.details(library, skill)
    return render(request, "skill.html", id=skill_id, skill=skill, about=about, removal=removal)


def _file(request: Request) -> Response:
    skill_id = request.query_params.get("id", "")
    path = request.query_params.get("path", "")
    skill = _skill(request, skill_id)
    text = details.bundled_text(skill, path)
    return render(request, "skill_file.html", id=skill_id, skill=skill, path=path, text=text)


def _toggle(request: Request, form: _Toggle) -> dict[str, str] | None:
    skill = _skill(request, form.id)
    [switched] = disabling.set_disabled(library_of(request), [skill], form.disabled)
    return {"message": "\n".join(switched.warnings)} if switched.warnings else None


def _tag(request: Request, form: _Tags) -> None:
    marks.retag(library_of(request), _skill(request, form.id).path, [form.add], [form.remove])


def _edit(request: Request, form: _Chosen) -> None:
    edit.edit_in_window(_skill(request, form.id))


def _remove(request: Request, form: _Removal) -> dict[str, str]:
    library = library_of(request)
    planned = remove.plan(library, _skill(request, form.id))
    if planned.path != form.path:
        message = f"{planned.path} changed meanwhile. Nothing was removed. Reload the page."
        raise SksError(message, "delete_failed")
    remove.remove(library, planned)
    return {"go": "/"}


ROUTES = [
    Route("/skill", _page),
    Route("/skill/file", _file),
    action("/skill/toggle", _Toggle, _toggle),
    action("/skill/tag", _Tags, _tag),
    action("/skill/edit", _Chosen, _edit),
    action("/skill/remove", _Removal, _remove),
]
