"""Tools that change the library."""

import os
from typing import Any

from pydantic import BaseModel

from sks.base.errors import SksError, UsageError, explained
from sks.library import Library
from sks.library.ids import Ids
from sks.mcp import replies
from sks.mcp.reading import Offset
from sks.mcp.replies import Paged, Reply, SkillSummary
from sks.operations.author import create, remove
from sks.operations.author.draft import Draft
from sks.operations.author.tags import replace_tags
from sks.skills import allowed_tags
from sks.storage.plan import Consent, carry_out


class Update(BaseModel):
    skill_id: str = ""
    tags: list[str] | None = None


class Tagged(Paged):
    count: int | None = None
    skills: list[SkillSummary] | None = None
    results: list[dict[str, Any]] | None = None


class Located(Reply):
    skill_path: str
    skill_dir: str


class CreatedReply(Located):
    skill_name: str
    category_path: list[str]


class WritingTools:
    """Each public method is a tool, and its docstring is what a model reads of it."""

    def __init__(self, library: Library) -> None:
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
        made = carry_out(
            Consent(), create.create, self.library, draft, local=is_local, no_agents=True
        )
        return CreatedReply(
            skill_path=made.path,
            skill_dir=os.path.dirname(made.path),
            skill_name=made.name,
            category_path=made.categories,
            message=f"Created {made.name}.",
        )

    def update_tags(
        self, mode: str = "list", updates: list[Update] | None = None, offset: Offset = 0
    ) -> Tagged:
        """mode "list" shows skills with missing or invalid tags; "apply" replaces skills' tags."""
        ids = Ids(self.library)
        if mode == "list":
            return self._list_flawed(ids, offset)
        if mode != "apply":
            raise UsageError('mode must be "list" or "apply".', "invalid_mode")
        if not updates or len(updates) > replies.PAGE_ITEMS:
            message = f"Give 1 to {replies.PAGE_ITEMS} updates: {{skill_id, tags}}."
            raise UsageError(message, "missing_updates")
        return Tagged(results=[self._apply(ids, update) for update in updates])

    def delete_existing_skill(self, skill_id: str, confirm: bool = False) -> Located:
        """Trash a skill authored here. Without confirm, only a preview for the user."""
        skill = Ids(self.library).document(skill_id).skill
        consent = Consent(approve=lambda question: None, dry_run=not confirm)
        what = carry_out(consent, remove.remove_for_model, self.library, skill).describe()
        reply = Located(skill_path=skill.path, skill_dir=os.path.dirname(skill.path))
        if confirm:
            reply.message = f"Trashed {what}. `sks restore {skill.name}` brings it back."
        else:
            reply.ok = False
            reply.error = "confirmation_required"
            reply.message = f"This would trash {what}. If the user agrees, pass confirm."
        return reply

    def _list_flawed(self, ids: Ids, offset: int) -> Tagged:
        allowed = allowed_tags.load(ids.config)
        skills = self.library.offered()
        flawed = [
            skill for skill in skills if allowed_tags.issues(skill.tags, allowed, wants_tags=True)
        ]
        shown, paging = replies.page(flawed, offset)
        summaries = replies.summaries(ids, shown, wants_tags=True)
        return Tagged(count=len(flawed), skills=summaries, **paging)

    def _apply(self, ids: Ids, update: Update) -> dict[str, Any]:
        """Replace one skill's tags, and return its part of the reply, which may be a failure."""
        try:
            if not update.skill_id:
                raise UsageError("Give a skill_id.", "missing_skill_id")
            if update.tags is None:
                raise UsageError("Give tags; an empty list removes them all.", "missing_tags")
            skill = ids.document(update.skill_id).skill
            tags = carry_out(Consent(), replace_tags, self.library, skill, update.tags)
        except (SksError, OSError) as error:
            return explained(error, "write_failed").record() | {"skill_id": update.skill_id}
        return {"ok": True, "skill_id": update.skill_id, "tags": tags}
