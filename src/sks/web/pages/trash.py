"""The Trash page: lists what was removed, and restores it."""

from pydantic import BaseModel, Field
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from sks.author.restore import restore_from_trash
from sks.author.trash_listing import list_trash
from sks.base.errors import SksError
from sks.base.message import Message
from sks.changes.consent import Consent
from sks.changes.execute import execute
from sks.servers.server_list import list_names_if_readable, restore_server
from sks.web.actions import collect_notices, post_route
from sks.web.rendering import render_page
from sks.web.translation import translate_lines


class _RestoreForm(BaseModel):
    id: str = Field(pattern=r"^[^/\x00]+$")
    force: bool = False


def _show_page(request: Request) -> Response:
    notices: list[Message] = []
    entries = list_trash(notices.append, list_names_if_readable())
    return render_page(request, "trash.html", entries=entries, notices=notices)


def _restore_entry(request: Request, form: _RestoreForm) -> dict[str, str]:
    """Restore an entry. If its path is taken, offer to replace what is there."""
    with collect_notices(request) as (library, notices):
        try:
            execute(
                Consent(),
                restore_from_trash,
                library,
                form.id,
                form.force,
                restore_server=restore_server,
            )
        except SksError as error:
            if error.code != "skill_exists" or form.force:
                raise
            question = Message("Move that to the trash, and restore this in its place?")
            return {"force": translate_lines(request, error.message, question)}
        library.sync()
    return {"message": translate_lines(request, Message("Restored."), *notices)}


ROUTES = [Route("/trash", _show_page), post_route("/trash/restore", _RestoreForm, _restore_entry)]
