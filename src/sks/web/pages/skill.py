"""One skill's page, its bundled files, and the actions on it."""

import os
from urllib.parse import urlencode

from pydantic import BaseModel
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from sks.agent_view.skill_ids import SkillIds
from sks.author import edit, remove
from sks.author.disabling import set_disabled
from sks.author.project_set import enable_locally
from sks.author.selection import SkillSelection
from sks.author.tags import edit_tags
from sks.base.errors import SksError
from sks.base.message import Message
from sks.browse import details
from sks.browse.show import SkillReader
from sks.changes.consent import Consent, approve_only
from sks.changes.execute import execute
from sks.changes.plan import Plan
from sks.formats.markdown import to_relative_path
from sks.skills import links
from sks.skills.skill import Skill
from sks.status import rows
from sks.status.skill_report import get_skill_status
from sks.triggers import manual_edits
from sks.web.actions import SkillLinks, get_library, post_route
from sks.web.rendering import LinkResolver, render_page
from sks.web.translation import translate_lines


class _SkillForm(BaseModel):
    id: str


class _EnabledForm(_SkillForm):
    enabled: bool


class _TagsForm(_SkillForm):
    add: str = ""
    remove: str = ""


class _TriggerForm(_SkillForm):
    trigger: str


class _RemoveForm(_SkillForm):
    consent: str
    """The key of the question that the user confirmed."""


def _find_skill(request: Request, skill_id: str) -> Skill:
    return SkillIds(get_library(request)).find_exact(skill_id)


def _show_page(request: Request) -> Response:
    library = get_library(request)
    skill_id = request.query_params.get("id", "")
    skill = _find_skill(request, skill_id)
    plan = Plan()
    try:
        removal = remove.remove_skill(plan, library, skill)
    except SksError:
        removal = None  # the Remove button will report the error
    status = get_skill_status(library, skill.path)
    files = SkillReader(skill).files()
    return render_page(
        request,
        "skill.html",
        id=skill_id,
        skill=skill,
        text=details.preview_main_file(skill),
        files=files,
        resolve_link=_make_link_resolver(skill_id, skill, files, os.path.basename(skill.path)),
        findings=[*status.risks, *status.findings],
        is_installed=status.source is not None,
        origin=[*rows.describe_origin(status), rows.describe_use(status.use)],
        in_agents=rows.describe_in_agents(status),
        links=SkillLinks(library),
        removal=removal,
        consent=plan.question,
    )


def _show_file(request: Request) -> Response:
    skill_id = request.query_params.get("id", "")
    path = request.query_params.get("path", "")
    skill = _find_skill(request, skill_id)
    return render_page(
        request,
        "skill_file.html",
        id=skill_id,
        skill=skill,
        path=path,
        text=details.preview_bundled_file(skill, path),
        resolve_link=_make_link_resolver(skill_id, skill, SkillReader(skill).files(), path),
    )


def _make_link_resolver(skill_id: str, skill: Skill, files: list[str], shown: str) -> LinkResolver:
    """Point the links in the `shown` file at the pages of the skill's files, as `check` would."""
    pages = {os.path.basename(skill.path): "skill?" + urlencode({"id": skill_id})}
    for file in files:
        query = urlencode({"id": skill_id, "path": file}, errors="replace")
        pages[os.path.normpath(file)] = f"skill/file?{query}"

    def resolve(target: str, is_image: bool) -> str | None:
        paths = () if is_image else links.resolve_target(to_relative_path(target), shown)
        return next(filter(None, map(pages.get, paths)), None)

    return resolve


def _set_enabled(request: Request, form: _EnabledForm) -> dict[str, str]:
    skill = _find_skill(request, form.id)
    library, chosen = get_library(request), SkillSelection([skill.path])
    [result] = execute(Consent(), set_disabled, library, chosen, not form.enabled)
    warnings = result.warnings
    if form.enabled and skill.off_in_project:
        warnings = enable_locally(library, Consent(), chosen).warnings
    if form.enabled:
        done = Message("{name} is enabled.", name=skill.name)
    else:
        done = Message("{name} is disabled.", name=skill.name)
    return {"message": translate_lines(request, done, *warnings)}


def _remove_trigger(request: Request, form: _TriggerForm) -> dict[str, str]:
    execute(
        Consent(),
        manual_edits.remove_trigger,
        get_library(request),
        _find_skill(request, form.id),
        form.trigger,
    )
    return {"message": translate_lines(request, Message("Trigger removed."))}


def _edit_tags(request: Request, form: _TagsForm) -> None:
    skill = _find_skill(request, form.id)
    execute(Consent(), edit_tags, get_library(request), [skill.path], [form.add], [form.remove])


def _open_in_editor(request: Request, form: _SkillForm) -> None:
    edit.edit_in_gui_editor(_find_skill(request, form.id))


def _remove_skill(request: Request, form: _RemoveForm) -> dict[str, str]:
    consent = Consent(approve_only([form.consent]))
    execute(consent, remove.remove_skill, get_library(request), _find_skill(request, form.id))
    return {"go": "./"}


ROUTES = [
    Route("/skill", _show_page),
    Route("/skill/file", _show_file),
    post_route("/skill/toggle", _EnabledForm, _set_enabled),
    post_route("/skill/tag", _TagsForm, _edit_tags),
    post_route("/skill/forget", _TriggerForm, _remove_trigger),
    post_route("/skill/edit", _SkillForm, _open_in_editor),
    post_route("/skill/remove", _RemoveForm, _remove_skill),
]
