"""The overview: what each agent's listing costs, whether it is set up, use, and the problems."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from sks.library.uses import stored_counts
from sks.status import overview
from sks.usage import counting
from sks.usage.report import day_of, report
from sks.usage.verdict import judged_report
from sks.web.actions import Empty, Links, action, library_of, noting
from sks.web.rendering import render
from sks.web.wording import said, with_notices


def _page(request: Request) -> Response:
    library = library_of(request)
    with_warnings = "warnings" in request.query_params
    return render(
        request,
        "overview.html",
        overview=overview(library, with_warnings),
        usage=judged_report(library, stored_counts()),
        day_of=day_of,
        with_warnings=with_warnings,
        links=Links(library),
    )


def _count(request: Request, form: Empty) -> dict[str, str]:
    with noting(request) as (library, notices):
        found = report(library, counting.update(library))
    message = "" if found.period else said(request, "No conversation was found.")
    return {"message": with_notices(request, message, notices)}


ROUTES = [Route("/overview", _page), action("/overview/count", Empty, _count)]
