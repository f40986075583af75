"""The MCP tools that write. Each public method is a tool, described by its docstring."""

import os
from typing import Any

from pydantic import BaseModel

from sks.agent_view.agent_library import AgentLibrary
from sks.agent_view.skill_ids import SkillIds, read_for_model
from sks.author import create, remove
from sks.author.draft import Draft
from sks.author.tags import replace_tags
from sks.base.errors import SksError, UsageError, as_sks_error
from sks.base.message import Message
from sks.changes.consent import Consent
from sks.changes.execute import execute
from sks.mcp import replies
from sks.mcp.replies import (
    Paged,
    Reply,
    SkillSummary,
)
from sks.mcp.tools import Offset
from sks.skills import tagging


class TagUpdate(BaseModel):
    skill_id: str = ""
    tags: list[str] | None = None


class TagsReply(Paged):
    count: int | None = None
    skills: list[SkillSummary] | None = None
    results: list[dict[str, Any]] | None = None


class SkillPathReply(Reply):
    skill_path: str
    skill_dir: str


class CreatedReply(SkillPathReply):
    skill_name: str
    category_path: list[str]


class WritingTools:
    def __init__(self, library: AgentLibrary) -> None:
        self.library = library

    def create_new_skill(
        self,
        path: str,
        description: str,
        tags: list[str] | None = None,
        instructions: str = "",
        license: str = "",
        metadata: dict[str, str] | None = None,
        create_scripts_dir: bool = False,
        create_references_dir: bool = False,
        create_assets_dir: bool = False,
    ) -> CreatedReply:
        """Save a new skill. path is "category/kebab-name"; description says what and when."""
        wanted = {
            "scripts": create_scripts_dir,
            "references": create_references_dir,
            "assets": create_assets_dir,
        }
        draft = Draft(
            path,
            description,
            tags or [],
            instructions=instructions,
            license=license,
            metadata=metadata or {},
            folders=[folder for folder, is_wanted in wanted.items() if is_wanted],
        )
        is_local = self.library.scope == "project"
        made = execute(
            Consent(), create.create_skill, self.library, draft, local=is_local, no_agents=True
        )
        return CreatedReply(
            skill_path=made.path,
            skill_dir=os.path.dirname(made.path),
            skill_name=made.name,
            category_path=made.categories,
            message=f"Created {made.name}.",
        )

    def update_tags(
        self, mode: str = "list", updates: list[TagUpdate] | None = None, offset: Offset = 0
    ) -> TagsReply:
        """mode "list" shows skills with missing or invalid tags; "apply" replaces skills' tags."""
        ids = SkillIds(self.library)
        if mode == "list":
            return self._list_tag_issues(ids, offset)
        if mode != "apply":
            raise UsageError(Message('mode must be "list" or "apply".'), "invalid_mode")
        if not updates or len(updates) > replies.PAGE_ITEMS:
            message = Message(
                "Give 1 to {limit} updates: {{skill_id, tags}}.", limit=replies.PAGE_ITEMS
            )
            raise UsageError(message, "missing_updates")
        return TagsReply(results=[self._apply_tag_update(update) for update in updates])

    def delete_existing_skill(self, skill_id: str, confirm: bool = False) -> SkillPathReply:
        """Trash a skill authored here. Without confirm, only a preview for the user."""
        skill = read_for_model(self.library, skill_id).skill
        consent = Consent(approve=lambda question: None, dry_run=not confirm)
        try:
            what = execute(consent, remove.remove_for_model, self.library, skill).describe()
        except OSError as error:
            raise as_sks_error(error, "delete_failed") from None
        reply = SkillPathReply(skill_path=skill.path, skill_dir=os.path.dirname(skill.path))
        if confirm:
            reply.message = f"Trashed {what}. To undo, run `sks restore {skill.name}`."
        else:
            reply.ok = False
            reply.error = "confirmation_required"
            reply.message = f"This would trash {what}. If the user agrees, pass confirm."
        return reply

    def _list_tag_issues(self, ids: SkillIds, offset: int) -> TagsReply:
        allowed = tagging.load_allowed_tags(ids.config)
        skills = self.library.list_offered_skills()
        with_issues = [
            skill
            for skill in skills
            if tagging.find_tag_issues(skill.tags, allowed, wants_tags=True)
        ]
        shown, paging = replies.paginate(with_issues, offset)
        summaries = replies.summarize_skills(ids, shown, wants_tags=True)
        return TagsReply(count=len(with_issues), skills=summaries, **paging)

    def _apply_tag_update(self, update: TagUpdate) -> dict[str, Any]:
        """Replace one skill's tags, and return its result, which may be an error."""
        try:
            if not update.skill_id:
                raise UsageError(Message("Give a skill_id."), "missing_skill_id")
            if update.tags is None:
                raise UsageError(
                    Message("Give tags; an empty list removes them all."), "missing_tags"
                )
            skill = read_for_model(self.library, update.skill_id).skill
            tags = execute(Consent(), replace_tags, self.library, skill, update.tags)
        except (SksError, OSError) as error:
            return as_sks_error(error, "write_failed").record() | {"skill_id": update.skill_id}
        return {"ok": True, "skill_id": update.skill_id, "tags": tags}
