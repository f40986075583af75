"""The actions on the skills that are selected in the list: tags, and the project's set."""

from typing import Literal

from starlette.requests import Request

from sks.author import project_set
from sks.author.selection import SkillSelection
from sks.author.tags import edit_tags
from sks.base.errors import SksError
from sks.base.message import Message
from sks.base.text import pluralize
from sks.changes.consent import Consent, Question
from sks.changes.execute import execute
from sks.web.actions import SelectionForm, get_library, post_route
from sks.web.translation import translate_lines

_CHANGES = {
    "only": project_set.enable_only,
    "enable": project_set.enable_locally,
    "disable": project_set.disable_locally,
}


class _TagsForm(SelectionForm):
    change: Literal["add", "remove"]
    tags: str


class _ProjectForm(SelectionForm):
    change: Literal["only", "enable", "disable", "all"]
    force: bool = False
    """Whether to change an agent's settings even if git tracks them."""


def _edit_tags(request: Request, form: _TagsForm) -> dict[str, str]:
    library = get_library(request)
    add, remove = ([form.tags], []) if form.change == "add" else ([], [form.tags])
    results = execute(Consent(), edit_tags, library, form.find_paths(library), add, remove)
    changed = pluralize(sum(result.changed for result in results), "skill")
    done = Message("Changed the tags of {skills}.", skills=changed)
    return {"message": translate_lines(request, done)}


def _change_project_set(request: Request, form: _ProjectForm) -> dict[str, str]:
    """Leave the settings files that git tracks, and then ask about those."""
    library = get_library(request)
    questions: list[str] = []

    def approve(question: Question) -> None:
        if not form.force:
            questions.append(question.text)
            raise SksError(Message("Nothing was changed."), "confirmation_required")

    if form.change == "all":
        result = project_set.enable_all(library, Consent(approve))
    else:
        chosen = SkillSelection(form.find_paths(library))
        result = _CHANGES[form.change](library, Consent(approve), chosen)
    return {
        "message": translate_lines(request, result.summary, *result.warnings),
        "force": translate_lines(request, *questions),
    }


ROUTES = [
    post_route("/selection/tag", _TagsForm, _edit_tags),
    post_route("/selection/project", _ProjectForm, _change_project_set),
]
