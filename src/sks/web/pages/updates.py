"""Shows what the sources of installed skills have changed, and applies it."""

from pydantic import BaseModel
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from sks.install.installer import Options
from sks.install.update import update
from sks.storage.plan import Consent, approving
from sks.web.actions import Empty, action, noting
from sks.web.rendering import html, render


class Reviewed(BaseModel):
    path: str
    version: str
    consents: list[str] = []
    force: bool = False
    target: str
    """The id of the element that shows this skill."""


def _page(request: Request) -> Response:
    return render(request, "updates.html")


def _check(request: Request, form: Empty) -> dict[str, str]:
    with noting(request) as (library, notices):
        summary = update(library, [], Options(Consent()), with_diff=True)
    text = html(request, "updates_found.html", summary=summary, notices=notices)
    return {"html": text}


def _apply(request: Request, form: Reviewed) -> dict[str, str]:
    options = Options(
        Consent(approving(form.consents)), force=form.force, only_version=form.version
    )
    with noting(request) as (library, notices):
        [outcome] = update(library, [form.path], options).outcomes
        library.sync()
    text = html(
        request,
        "updates_applied.html",
        form=form,
        outcome=outcome,
        notices=notices,
    )
    return {"html": text}


ROUTES = [
    Route("/updates", _page),
    action("/updates/check", Empty, _check),
    action("/updates/apply", Reviewed, _apply),
]
