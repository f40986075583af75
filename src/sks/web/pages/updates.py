"""The Updates page: shows what changed in the sources of installed skills, and applies it."""

from pydantic import BaseModel
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from sks.changes.consent import Consent, approve_only
from sks.install.installer import InstallOptions
from sks.install.update import update_skills
from sks.web.actions import EmptyForm, collect_notices, post_route
from sks.web.rendering import render_html, render_page


class _UpdateForm(BaseModel):
    path: str
    version: str
    consents: list[str] = []
    force: bool = False
    target: str
    """The id of the element that shows this skill."""


def _show_page(request: Request) -> Response:
    return render_page(request, "updates.html")


def _check_for_updates(request: Request, form: EmptyForm) -> dict[str, str]:
    with collect_notices(request) as (library, notices):
        summary = update_skills(library, [], InstallOptions(Consent()), with_diff=True)
    text = render_html(request, "updates_found.html", summary=summary, notices=notices)
    return {"html": text}


def _apply_update(request: Request, form: _UpdateForm) -> dict[str, str]:
    options = InstallOptions(
        Consent(approve_only(form.consents)), force=form.force, only_version=form.version
    )
    with collect_notices(request) as (library, notices):
        [outcome] = update_skills(library, [form.path], options).outcomes
        library.sync()
    text = render_html(
        request,
        "updates_applied.html",
        form=form,
        outcome=outcome,
        notices=notices,
    )
    return {"html": text}


ROUTES = [
    Route("/updates", _show_page),
    post_route("/updates/check", EmptyForm, _check_for_updates),
    post_route("/updates/apply", _UpdateForm, _apply_update),
]
