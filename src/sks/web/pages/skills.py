"""The list of skills, which is searched as one types."""

from typing import Any
from urllib.parse import urlencode

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from sks.base.errors import UsageError
from sks.browse import filtering
from sks.browse.filtering import Filters
from sks.library import catalog
from sks.library.lookup import Ids
from sks.web.actions import address_of, library_of
from sks.web.rendering import render

_MOST_TAGS_OFFERED = 200
_MOST_PAGE_DIGITS = 6


def _whole_page(request: Request) -> Response:
    skills = library_of(request).skills()  # looks at every file, so the results need not
    tags = list(catalog.tag_counts(skills))[:_MOST_TAGS_OFFERED]
    return render(request, "skills.html", tags=sorted(tags), **_results(request))


def _results_alone(request: Request) -> Response:
    return render(request, "skills_results.html", **_results(request))


def _results(request: Request) -> dict[str, Any]:
    library = library_of(request)
    asked = {name: request.query_params.get(name, "") for name in ("q", "tag", "scope", "state")}
    filters = Filters(asked["q"], asked["tag"], asked["scope"], asked["state"])
    ids = Ids(library)

    def view_with(**changes: object) -> str:
        fields = {name: value for name, value in (asked | changes).items() if value}
        return "/?" + urlencode(fields, errors="replace")

    return {
        "filters": filters,
        "page": filtering.page(library, filters, _page_number(request), thorough=False),
        "ids": ids,
        "of_skill": address_of,
        "view_with": view_with,
    }


def _page_number(request: Request) -> int:
    text = request.query_params.get("page", "1")
    if not text.isdecimal() or len(text) > _MOST_PAGE_DIGITS:
        raise UsageError("The page must be a number below a million.")
    return int(text)


ROUTES = [Route("/", _whole_page), Route("/skills/results", _results_alone)]
