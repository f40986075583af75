"""Shows what the hook would suggest for a prompt, and makes the prompt a skill's trigger."""

from pydantic import BaseModel
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from sks.base.errors import SksError
from sks.hook import Trial, first_hook_agent
from sks.library import Library
from sks.library.lookup import Ids
from sks.search.prompt import is_slash_command
from sks.storage.plan import Consent, carry_out
from sks.triggers import teach
from sks.web import rendering
from sks.web.actions import action, address_of, library_of, noting
from sks.web.rendering import html, language_of, render

_MOST_FOUND = 8


class Prompt(BaseModel):
    prompt: str


class Search(Prompt):
    query: str


class Trigger(Prompt):
    skill: str
    """The skill's id."""


def _page(request: Request) -> Response:
    return render(request, "try.html")


def _try(request: Request, form: Prompt) -> dict[str, str]:
    with noting(request) as (library, notices):
        return {"html": _trial_html(request, library, form.prompt, notices)}


def _find(request: Request, form: Search) -> dict[str, str]:
    library = library_of(request)
    hits = library.search(form.query, _MOST_FOUND, disabled=True)
    text = html(
        request,
        "try_found.html",
        prompt=form.prompt,
        hits=hits,
        ids=Ids(library),
        address=address_of,
    )
    return {"html": text}


def _add_trigger(request: Request, form: Trigger) -> dict[str, str]:
    with noting(request) as (library, notices):
        ids = Ids(library)
        skill = next((skill for skill in library.skills() if ids.of(skill) == form.skill), None)
        if skill is None:
            raise SksError("That skill is gone. Try the prompt again.", "skill_not_found")
        carry_out(Consent(), teach.add, library, skill, form.prompt)
        text = _trial_html(request, library, form.prompt, notices)
    message = rendering.translated("The prompt is now a trigger of {name}.", language_of(request))
    return {"html": text, "message": message.format(name=skill.name)}


def _trial_html(request: Request, library: Library, prompt: str, notices: list[str]) -> str:
    as_the_hook = Library(library.start, library.paths, agent=first_hook_agent(library.project))
    return html(
        request,
        "try_result.html",
        prompt=prompt,
        is_slash_command=is_slash_command(prompt),
        trial=Trial(as_the_hook, prompt),
        ids=Ids(library),
        address=address_of,
        notices=notices,
    )


ROUTES = [
    Route("/try", _page),
    action("/try/suggest", Prompt, _try),
    action("/try/find", Search, _find),
    action("/try/trigger", Trigger, _add_trigger),
]
