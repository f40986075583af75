"""One skill's page, its bundled files, and what can be done to it."""

from pydantic import BaseModel
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from sks.author import edit, remove
from sks.author.disabling import set_disabled
from sks.author.tags import retag
from sks.base.errors import SksError
from sks.browse import details
from sks.library.lookup import Ids
from sks.skills.skill import Skill
from sks.storage.plan import Consent, Plan, approving, carry_out
from sks.triggers import teach
from sks.web.actions import Links, action, library_of
from sks.web.rendering import render
from sks.web.wording import said, with_notices


class _Chosen(BaseModel):
    id: str


class _Toggle(_Chosen):
    enabled: bool


class _Tags(_Chosen):
    add: str = ""
    remove: str = ""


class _Trigger(_Chosen):
    trigger: str


class _Removal(_Chosen):
    consent: str
    """The key of the question that the user agreed to."""


def _skill(request: Request, skill_id: str) -> Skill:
    return Ids(library_of(request)).skill(skill_id)


def _page(request: Request) -> Response:
    library = library_of(request)
    skill_id = request.query_params.get("id", "")
    skill = _skill(request, skill_id)
    plan = Plan()
    try:
        removal = remove.remove(plan, library, skill)
    except SksError:
        removal = None  # the action says why
    about = details.details(library, skill)
    return render(
        request,
        "skill.html",
        id=skill_id,
        skill=skill,
        about=about,
        links=Links(library),
        removal=removal,
        consent=plan.question,
    )


def _file(request: Request) -> Response:
    skill_id = request.query_params.get("id", "")
    path = request.query_params.get("path", "")
    skill = _skill(request, skill_id)
    text = details.bundled_text(skill, path)
    return render(request, "skill_file.html", id=skill_id, skill=skill, path=path, text=text)


def _toggle(request: Request, form: _Toggle) -> dict[str, str]:
    skill = _skill(request, form.id)
    [switched] = carry_out(
        Consent(), set_disabled, library_of(request), [skill.path], not form.enabled
    )
    if form.enabled:
        done = said(request, "{name} is enabled.", name=skill.name)
    else:
        done = said(request, "{name} is disabled.", name=skill.name)
    return {"message": with_notices(request, done, switched.warnings)}


def _forget(request: Request, form: _Trigger) -> dict[str, str]:
    carry_out(Consent(), teach.remove, library_of(request), _skill(request, form.id), form.trigger)
    return {"message": said(request, "The trigger is removed.")}


def _tag(request: Request, form: _Tags) -> None:
    skill = _skill(request, form.id)
    carry_out(Consent(), retag, library_of(request), skill.path, [form.add], [form.remove])


def _edit(request: Request, form: _Chosen) -> None:
    edit.edit_in_window(_skill(request, form.id))


def _remove(request: Request, form: _Removal) -> dict[str, str]:
    consent = Consent(approving([form.consent]))
    carry_out(consent, remove.remove, library_of(request), _skill(request, form.id))
    return {"go": "./"}


ROUTES = [
    Route("/skill", _page),
    Route("/skill/file", _file),
    action("/skill/toggle", _Toggle, _toggle),
    action("/skill/tag", _Tags, _tag),
    action("/skill/forget", _Trigger, _forget),
    action("/skill/edit", _Chosen, _edit),
    action("/skill/remove", _Removal, _remove),
]
