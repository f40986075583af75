"""The overview: what each agent's listing costs, whether it is set up, and the problems."""

from functools import partial

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from sks.library.lookup import Ids
from sks.status import overview
from sks.web.actions import address_of, library_of
from sks.web.rendering import render


def _page(request: Request) -> Response:
    library = library_of(request)
    with_warnings = "warnings" in request.query_params
    return render(
        request,
        "overview.html",
        overview=overview(library, with_warnings),
        with_warnings=with_warnings,
        address_of=partial(address_of, Ids(library)),
    )


ROUTES = [Route("/overview", _page)]
