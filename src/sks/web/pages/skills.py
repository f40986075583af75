"""The Skills page: a list that is filtered as the user types."""

from typing import Any, NamedTuple
from urllib.parse import urlencode

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from sks.author import project_set
from sks.base.app_paths import abbreviate_home
from sks.base.errors import UsageError
from sks.base.message import Message
from sks.browse import paging
from sks.browse.paging import Filters
from sks.library import catalog
from sks.skills.skill import Skill
from sks.usage.attribution import load_usage_file
from sks.usage.report import SkillUsage, build_report
from sks.web.actions import SkillLinks, get_library
from sks.web.rendering import render_page

_MAX_TAGS = 200
_MAX_PAGE_DIGITS = 6


class _Usage(NamedTuple):
    rows: dict[str, SkillUsage]
    """By the skill's path."""
    has_counts: bool


def _show_page(request: Request) -> Response:
    # Checks every file, so searches from this page can skip that.
    library = get_library(request)
    skills = library.skills()
    request.app.state.usage = None  # recomputed on each page load, not on each key press
    tags = list(catalog.count_tags(skills))[:_MAX_TAGS]
    return render_page(
        request,
        "skills.html",
        tags=tags,
        project=abbreviate_home(library.project),
        project_set=project_set.get_set_status(library),
        **_build_results(request),
    )


def _show_results(request: Request) -> Response:
    return render_page(request, "skills_results.html", **_build_results(request))


def _build_results(request: Request) -> dict[str, Any]:
    library = get_library(request)
    params = {name: request.query_params.get(name, "") for name in ("q", "tag", "scope", "state")}
    filters = Filters(params["q"], params["tag"], params["scope"], params["state"])

    def view_with(**changes: object) -> str:
        fields = {name: value for name, value in (params | changes).items() if value}
        return "./?" + urlencode(fields, errors="replace")

    page = paging.get_page(library, filters, _parse_page_number(request), thorough=False)
    usage = _get_usage(request, page.skills)
    return {
        "filters": filters,
        "page": page,
        "rows": usage.rows,
        "has_counts": usage.has_counts,
        "links": SkillLinks(library, (row.skill for row in usage.rows.values())),
        "view_with": view_with,
    }


def _get_usage(request: Request, shown: list[Skill]) -> _Usage:
    usage: _Usage | None = getattr(request.app.state, "usage", None)
    if usage is None or any(skill.path not in usage.rows for skill in shown):
        report = build_report(get_library(request), load_usage_file())
        usage = _Usage({row.skill.path: row for row in report.rows}, report.period is not None)
        request.app.state.usage = usage
    return usage


def _parse_page_number(request: Request) -> int:
    text = request.query_params.get("page", "1")
    if not text.isdecimal() or len(text) > _MAX_PAGE_DIGITS:
        raise UsageError(Message("The page must be a number below a million."))
    return int(text)


ROUTES = [Route("/", _show_page), Route("/skills/results", _show_results)]
