"""The overview: what each agent's listing costs, whether it is set up, and the problems."""

from functools import partial

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from sks.library.ids import Ids
from sks.operations.browse.overview import overview
from sks.web import addresses
from sks.web.actions import library_of
from sks.web.rendering import render


def _page(request: Request) -> Response:
    library = library_of(request)
    with_warnings = "warnings" in request.query_params
    return render(
        request,
        "overview.html",
        overview=overview(library, with_warnings),
        with_warnings=with_warnings,
        address_of=partial(addresses.of_skill, Ids(library)),
    )


ROUTES = [Route("/overview", _page)]
