"""The overview: what each agent's listing costs, whether it is set up, use, and the problems."""

from functools import partial

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from sks.library.lookup import Ids
from sks.library.uses import stored_counts
from sks.status import overview
from sks.usage import counting
from sks.usage.report import day_of, report
from sks.web.actions import Empty, action, address_of, library_of, noting
from sks.web.rendering import language_of, render, translated


def _page(request: Request) -> Response:
    library = library_of(request)
    with_warnings = "warnings" in request.query_params
    return render(
        request,
        "overview.html",
        overview=overview(library, with_warnings),
        usage=report(library, stored_counts()),
        day_of=day_of,
        with_warnings=with_warnings,
        address_of=partial(address_of, Ids(library)),
    )


def _count(request: Request, form: Empty) -> dict[str, str]:
    with noting(request) as (library, notices):
        found = report(library, counting.update(library))
    nothing = translated("No conversation was found.", language_of(request))
    return {"message": " ".join(notices if found.period else [*notices, nothing])}


ROUTES = [Route("/overview", _page), action("/overview/count", Empty, _count)]
