"""The Overview page: each agent's token cost and setup state, skill usage, and problems."""

import time

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from sks.author.disabling import set_disabled
from sks.author.selection import SkillSelection
from sks.base.message import Message
from sks.base.text import join_truncated, pluralize
from sks.changes.consent import Consent
from sks.changes.execute import execute
from sks.servers.summary import summarize_for_setup
from sks.status import rows
from sks.status.overview import get_overview
from sks.usage import counting, summary
from sks.usage.attribution import load_usage_file
from sks.usage.report import build_report
from sks.usage.verdict import report_with_verdicts
from sks.web.actions import (
    EmptyForm,
    SelectionForm,
    SkillLinks,
    collect_notices,
    get_library,
    post_route,
)
from sks.web.rendering import render_page
from sks.web.translation import translate_lines

_MAX_PRUNABLE = 200


def _show_page(request: Request) -> Response:
    library = get_library(request)
    with_warnings = "warnings" in request.query_params
    usage = report_with_verdicts(library, load_usage_file())
    read_at = counting.find_last_read_time()
    return render_page(
        request,
        "overview.html",
        overview=get_overview(library, summarize_for_setup(library.notify), with_warnings),
        describe_agent=rows.describe_agent,
        usage=usage,
        read_ago=read_at and rows.format_age(time.time() - read_at),
        warnings=list(summary.list_warnings(usage)),
        summarize=summary.summarize,
        explain_verdict=summary.explain_verdict,
        max_prunable=_MAX_PRUNABLE,
        with_warnings=with_warnings,
        links=SkillLinks(library),
    )


def _count_usage(request: Request, form: EmptyForm) -> dict[str, str]:
    with collect_notices(request) as (library, notices):
        report = build_report(library, counting.update_counts(library))
    message = "" if report.period else Message("No transcripts were found.")
    return {"message": translate_lines(request, message, *notices)}


def _disable_selected(request: Request, form: SelectionForm) -> dict[str, str]:
    """The page's counts may be old, so keep any skill that newer transcripts show in use."""
    with collect_notices(request) as (library, notices):
        chosen = form.find_paths(library)
        shown = report_with_verdicts(library, load_usage_file()).list_prunable()
        verdicts = {row.skill.path: row.verdict for row in shown}
        now = report_with_verdicts(library, counting.update_counts(library)).rows
        used = {
            row.skill.path: row.skill.name
            for row in now
            if row.skill.path in chosen and row.verdict in ("used", "possibly_used")
            if row.verdict != verdicts.get(row.skill.path)
        }
        paths = [path for path in chosen if path not in used]
        results = execute(Consent(), set_disabled, library, SkillSelection(paths), True)
    lines = [Message("Disabled {skills}.", skills=pluralize(len(results), "skill"))]
    if used:
        names = join_truncated(list(used.values()))
        lines.append(Message("Kept, because of newer signs of use: {names}", names=names))
    warnings = [warning for result in results for warning in result.warnings]
    return {"message": translate_lines(request, *lines, *warnings, *notices)}


ROUTES = [
    Route("/overview", _show_page),
    post_route("/overview/count", EmptyForm, _count_usage),
    post_route("/overview/disable", SelectionForm, _disable_selected),
]
