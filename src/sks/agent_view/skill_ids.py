"""Skill ids, `ROOT:PATH`, by which models and web pages refer to skills."""

from __future__ import annotations

import os

from sks.agent_view.agent_library import AgentLibrary
from sks.base.errors import SksError
from sks.base.message import Message
from sks.base.text import did_you_mean
from sks.library import Library
from sks.library.catalog import make_root_labels
from sks.library.lookup import find_by_name, find_in_plugin
from sks.skills.document import SkillDocument
from sks.skills.skill import Skill

_MAX_IDS_SHOWN = 20


class SkillIds:
    """Maps skills to ids and back. Use it for one request only, since the roots can change."""

    def __init__(self, library: Library) -> None:
        self.library = library
        self.config = library.config()
        self.labels = make_root_labels(self.config, library.project)

    def get_id(self, skill: Skill) -> str:
        label = self.labels.get(skill.root) or os.path.basename(skill.root)
        return f"{label}:{_encode_relative_path(skill)}"

    def find_exact(self, skill_id: str, thorough: bool = True) -> Skill:
        """Return the skill with exactly this id, even if it is disabled or a duplicate."""
        _, _, path = skill_id.partition(":")
        for skill in _filter_by_relative_path(self.library.skills(thorough=thorough), path):
            if self.get_id(skill) == skill_id:
                return skill
        message = Message(
            "No skill has the id {skill_id!r}. It may have been moved or removed.",
            skill_id=skill_id,
        )
        raise SksError(message, "skill_not_found")


def read_for_model(library: AgentLibrary, reference: str) -> SkillDocument:
    """Read the enabled skill with this id or name. A model may not give a path."""
    ids = SkillIds(library)
    skills = _find_offered_skill(library, ids, reference, thorough=False)
    skills = skills or _find_offered_skill(library, ids, reference, thorough=True)
    if len(skills) > 1:
        choices = ", ".join(map(ids.get_id, skills[:_MAX_IDS_SHOWN]))
        message = Message(
            "{reference!r} matches several skills. Use one of these ids: {choices}",
            reference=reference,
            choices=choices,
        )
        raise SksError(message, "ambiguous_name")
    if skills:
        document = SkillDocument.read(skills[0])
        if not document.header.disabled:
            return document
    others = [skill.name for skill in library.list_offered_skills() if skill not in skills]
    hint = did_you_mean(reference, others)
    message = Message(
        "No skill has the id or name {reference!r}.{hint} Call search_skills for an id.",
        reference=reference,
        hint=hint,
    )
    raise SksError(message, "skill_not_found")


def _find_offered_skill(
    library: AgentLibrary, ids: SkillIds, reference: str, thorough: bool
) -> list[Skill]:
    skills = library.skills(thorough=thorough)
    label, _, path = reference.partition(":")
    matches = _filter_by_relative_path(skills, path) if path else []
    by_label = [skill for skill in matches if ids.labels.get(skill.root) == label]
    # Clients that were written for other servers label a root with its folder's name.
    by_folder = [skill for skill in matches if os.path.basename(skill.root) == label]
    found = by_label or by_folder or find_by_name(skills, reference)
    found = found or find_in_plugin(library, skills, reference)
    view = library.get_agent_view()
    offered = [skill for skill in found if os.path.exists(skill.path) and view.may_offer(skill)]
    return library.list_offered_skills(view.prefer_listed_copies(offered))


def _filter_by_relative_path(skills: list[Skill], path: str) -> list[Skill]:
    # Compare suffixes first, which is much faster. That can't work for an escaped path.
    end = "" if "\\" in path else path.replace("/", os.sep)
    return [
        skill
        for skill in skills
        if skill.path.endswith(end) and _encode_relative_path(skill) == path
    ]


def _encode_relative_path(skill: Skill) -> str:
    """Return the path below its root, escaping the bytes that JSON can't carry."""
    path = skill.path.removeprefix(skill.root).strip(os.sep).replace(os.sep, "/")
    return path.encode(errors="backslashreplace").decode()
