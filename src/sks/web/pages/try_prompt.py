"""The Try page: shows what the hook would suggest for a prompt, and can make it a trigger."""

from pydantic import BaseModel
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from sks import agents
from sks.agent_view.agent_library import AgentLibrary
from sks.agent_view.skill_ids import SkillIds
from sks.base.message import Message
from sks.changes.consent import Consent
from sks.changes.execute import execute
from sks.hook.preview import SuggestionPreview, find_first_agent_with_hook
from sks.hook.respond import format_suggestions
from sks.search.prompt import is_slash_command
from sks.triggers import manual_edits
from sks.web.actions import SkillLinks, collect_notices, get_library, post_route
from sks.web.rendering import render_html, render_page
from sks.web.translation import translate_lines

_MAX_RESULTS = 8


class _PromptForm(BaseModel):
    prompt: str
    query: str = ""
    """A search for the skill that the prompt should have found."""


class _TriggerForm(_PromptForm):
    id: str


def _show_page(request: Request) -> Response:
    return render_page(request, "try.html")


def _preview_suggestions(request: Request, form: _PromptForm) -> dict[str, str]:
    with collect_notices(request) as (library, notices):
        skills = library.skills()  # checks every file, so the preview sees the latest edits
        agent = find_first_agent_with_hook(library.project)
        agent_library = AgentLibrary(agent, library.start, library.paths)
        preview = SuggestionPreview(agent_library, form.prompt.strip())
        suggested = [hit.skill for hit in preview.suggested]
        query = form.query.strip()
        text = render_html(
            request,
            "try_result.html",
            form=form,
            agent=next((one for one in agents.AGENTS if one.name == agent), None),
            is_slash_command=is_slash_command(form.prompt.strip()),
            preview=preview,
            hook_output=format_suggestions(suggested, agent_library.get_agent_view()),
            found=library.search(query, _MAX_RESULTS, disabled=True) if query else None,
            links=SkillLinks(library, skills),
            notices=notices,
        )
    return {"html": text}


def _add_trigger(request: Request, form: _TriggerForm) -> dict[str, str]:
    library = get_library(request)
    skill = SkillIds(library).find_exact(form.id)
    execute(Consent(), manual_edits.add_trigger, library, skill, form.prompt)
    return {
        "message": translate_lines(
            request, Message("The prompt is now a trigger of {name}.", name=skill.name)
        )
    }


ROUTES = [
    Route("/try", _show_page),
    post_route("/try/suggest", _PromptForm, _preview_suggestions),
    post_route("/try/trigger", _TriggerForm, _add_trigger),
]
