"""Shows what the hook would say to a prompt, and makes the prompt a skill's trigger."""

from pydantic import BaseModel
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from sks import agents
from sks.hook import Trial, first_hook_agent
from sks.library import Library
from sks.library.lookup import Ids
from sks.search.prompt import is_slash_command
from sks.storage.plan import Consent, carry_out
from sks.triggers import teach
from sks.web.actions import Links, action, library_of, noting
from sks.web.rendering import html, render
from sks.web.wording import said

_MOST_FOUND = 8


class Prompt(BaseModel):
    prompt: str
    query: str = ""
    """Words that find a skill which the prompt does not."""


class Trigger(Prompt):
    id: str


def _page(request: Request) -> Response:
    return render(request, "try.html")


def _try(request: Request, form: Prompt) -> dict[str, str]:
    with noting(request) as (library, notices):
        skills = library.skills()  # looks at every file, so that the trial has the latest edits
        agent = first_hook_agent(library.project)
        as_the_hook = Library(library.start, library.paths, agent=agent)
        query = form.query.strip()
        text = html(
            request,
            "try_result.html",
            form=form,
            agent=next((one for one in agents.AGENTS if one.name == agent), None),
            is_slash_command=is_slash_command(form.prompt.strip()),
            trial=Trial(as_the_hook, form.prompt.strip()),
            found=library.search(query, _MOST_FOUND, disabled=True) if query else None,
            links=Links(library, skills),
            notices=notices,
        )
    return {"html": text}


def _add_trigger(request: Request, form: Trigger) -> dict[str, str]:
    library = library_of(request)
    skill = Ids(library).skill(form.id)
    carry_out(Consent(), teach.add, library, skill, form.prompt)
    return {"message": said(request, "The prompt is now a trigger of {name}.", name=skill.name)}


ROUTES = [
    Route("/try", _page),
    action("/try/suggest", Prompt, _try),
    action("/try/trigger", Trigger, _add_trigger),
]
