"""Lists what was removed, and restores it."""

from pydantic import BaseModel, Field
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from sks.author.restore import list_trash, restore
from sks.base.errors import SksError
from sks.storage.plan import Consent, carry_out
from sks.web.actions import action, noting
from sks.web.rendering import render
from sks.web.wording import said, with_notices


class Entry(BaseModel):
    id: str = Field(pattern=r"^[^/\x00]+$")
    force: bool = False


def _page(request: Request) -> Response:
    notices: list[str] = []
    entries = list_trash(notices.append)
    return render(request, "trash.html", entries=entries, notices=notices)


def _restore(request: Request, form: Entry) -> dict[str, str]:
    """Restore an entry or, if its place is taken, offer to replace what is there."""
    with noting(request) as (library, notices):
        try:
            carry_out(Consent(), restore, library, form.id, form.force)
        except SksError as error:
            if error.code != "skill_exists" or form.force:
                raise
            question = said(request, "Something else is in its place. Move that to the trash?")
            return {"force": question}
        library.sync()
    return {"message": with_notices(request, said(request, "Restored."), notices)}


ROUTES = [Route("/trash", _page), action("/trash/restore", Entry, _restore)]
