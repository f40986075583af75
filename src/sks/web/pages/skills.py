"""The list of skills, which is searched as one types."""

from typing import Any, NamedTuple
from urllib.parse import urlencode

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from sks.base.errors import UsageError
from sks.browse import filtering
from sks.browse.filtering import Filters
from sks.library import catalog
from sks.library.uses import stored_counts
from sks.skills.skill import Skill
from sks.usage.report import SkillUsage, report
from sks.web.actions import Links, library_of
from sks.web.rendering import render

_MOST_TAGS_OFFERED = 200
_MOST_PAGE_DIGITS = 6


class _Usage(NamedTuple):
    rows: dict[str, SkillUsage]
    """By the skill's path."""
    has_counts: bool


def _whole_page(request: Request) -> Response:
    skills = library_of(request).skills()  # looks at every file, so the results need not
    request.app.state.usage = None  # it is worked out anew for a page, and not for each key
    tags = list(catalog.tag_counts(skills))[:_MOST_TAGS_OFFERED]
    return render(request, "skills.html", tags=tags, **_results(request))


def _results_alone(request: Request) -> Response:
    return render(request, "skills_results.html", **_results(request))


def _results(request: Request) -> dict[str, Any]:
    library = library_of(request)
    asked = {name: request.query_params.get(name, "") for name in ("q", "tag", "scope", "state")}
    filters = Filters(asked["q"], asked["tag"], asked["scope"], asked["state"])

    def view_with(**changes: object) -> str:
        fields = {name: value for name, value in (asked | changes).items() if value}
        return "./?" + urlencode(fields, errors="replace")

    page = filtering.page(library, filters, _page_number(request), thorough=False)
    usage = _usage(request, page.skills)
    return {
        "filters": filters,
        "page": page,
        "rows": usage.rows,
        "has_counts": usage.has_counts,
        "links": Links(library, (row.skill for row in usage.rows.values())),
        "view_with": view_with,
    }


def _usage(request: Request, shown: list[Skill]) -> _Usage:
    usage: _Usage | None = getattr(request.app.state, "usage", None)
    if usage is None or any(skill.path not in usage.rows for skill in shown):
        found = report(library_of(request), stored_counts())
        usage = _Usage({row.skill.path: row for row in found.rows}, found.period is not None)
        request.app.state.usage = usage
    return usage


def _page_number(request: Request) -> int:
    text = request.query_params.get("page", "1")
    if not text.isdecimal() or len(text) > _MOST_PAGE_DIGITS:
        raise UsageError("The page must be a number below a million.")
    return int(text)


ROUTES = [Route("/", _whole_page), Route("/skills/results", _results_alone)]
