"""Lists what was removed, and restores it."""

from datetime import datetime

from pydantic import BaseModel, Field
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from sks.author.restore import list_trash, restore
from sks.base.errors import SksError
from sks.storage.plan import Consent, carry_out
from sks.web import rendering
from sks.web.actions import action, noting
from sks.web.rendering import html, language_of, render


class Entry(BaseModel):
    id: str = Field(pattern=r"^[^/\x00]+$")
    force: bool = False


def _page(request: Request) -> Response:
    notices: list[str] = []
    entries = list_trash(notices.append)
    return render(
        request, "trash.html", entries=entries, notices=notices, blocked=None, when=_local_time
    )


def _restore(request: Request, form: Entry) -> dict[str, str]:
    """Restore an entry or, if its place is taken, offer to replace what is there."""
    answer = {}
    blocked = None
    with noting(request) as (library, notices):
        try:
            carry_out(Consent(), restore, library, form.id, form.force)
            answer["message"] = rendering.translated("Restored.", language_of(request))
        except SksError as error:
            if error.code != "skill_exists" or form.force:
                raise
            blocked = form.id
        library.sync()
        entries = list_trash(library.notify)
    answer["html"] = html(
        request,
        "trash_list.html",
        entries=entries,
        notices=notices,
        blocked=blocked,
        when=_local_time,
    )
    return answer


def _local_time(moment: str) -> str:
    try:
        return f"{datetime.fromisoformat(moment).astimezone():%Y-%m-%d %H:%M}"
    except ValueError:
        return moment


ROUTES = [Route("/trash", _page), action("/trash/restore", Entry, _restore)]
