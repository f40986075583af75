"""The Overview page: each agent's token cost and setup state, skill usage, and problems."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from sks.base.message import Message
from sks.servers.summary import summarize_for_setup
from sks.status.overview import get_overview
from sks.usage import counting
from sks.usage.attribution import load_usage_file
from sks.usage.report import build_report, format_date
from sks.usage.verdict import report_with_verdicts
from sks.web.actions import EmptyForm, SkillLinks, collect_notices, get_library, post_route
from sks.web.rendering import render_page
from sks.web.translation import translate_lines


def _show_page(request: Request) -> Response:
    library = get_library(request)
    with_warnings = "warnings" in request.query_params
    return render_page(
        request,
        "overview.html",
        overview=get_overview(library, summarize_for_setup(library.notify), with_warnings),
        usage=report_with_verdicts(library, load_usage_file()),
        day_of=format_date,
        with_warnings=with_warnings,
        links=SkillLinks(library),
    )


def _count_usage(request: Request, form: EmptyForm) -> dict[str, str]:
    with collect_notices(request) as (library, notices):
        report = build_report(library, counting.update_counts(library))
    message = "" if report.period else Message("No transcripts were found.")
    return {"message": translate_lines(request, message, *notices)}


ROUTES = [Route("/overview", _show_page), post_route("/overview/count", EmptyForm, _count_usage)]
