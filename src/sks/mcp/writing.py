"""Tools that change the library."""

import os
from typing import Any

from pydantic import BaseModel

from sks.base.errors import SksError, UsageError
from sks.base.paths import lineage
from sks.library import Library
from sks.library.catalog import served
from sks.library.ids import Ids
from sks.mcp import replies
from sks.mcp.reading import Offset
from sks.mcp.replies import Paged, Reply, Summary
from sks.operations.author import create, marks, remove
from sks.skills import allowed_tags
from sks.skills.skill import Skill
from sks.storage import adoptions
from sks.storage.shelf import Shelf


class Update(BaseModel):
    skill_id: str = ""
    tags: list[str] | None = None


class Tagged(Paged):
    count: int | None = None
    skills: list[Summary] | None = None
    results: list[dict[str, Any]] | None = None


class Located(Reply):
    skill_path: str
    skill_dir: str


class Created(Located):
    skill_name: str
    category_path: list[str]


class Writing:
    def __init__(self, library: Library) -> None:
        self.library = library
        self.shelf = Shelf(library.project if library.scope == "project" else None)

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
    ) -> Created:
        """Save a new skill. path is "category/kebab-name"; description says what and when."""
        wanted = {
            "scripts": create_scripts_dir,
            "references": create_references_dir,
            "assets": create_assets_dir,
        }
        draft = create.Draft(
            path,
            description,
            tags or [],
            instructions=instructions,
            license=license,
            metadata=metadata or {},
            folders=[folder for folder, is_wanted in wanted.items() if is_wanted],
        )
        made = create.create(self.library, self.shelf, draft, [])
        return Created(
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
            allowed = allowed_tags.load(ids.config)
            flawed = [it for it in served(self.library.skills()) if replies.tag_issues(it, allowed)]
            skills, rest = replies.page(flawed, offset)
            return Tagged(count=len(flawed), skills=replies.summaries(ids, skills), **rest)
        if mode != "apply":
            raise UsageError('mode must be "list" or "apply".', "invalid_mode")
        if not updates or len(updates) > replies.PAGE_ITEMS:
            raise UsageError(
                f"Give 1 to {replies.PAGE_ITEMS} updates: {{skill_id, tags}}.", "missing_updates"
            )
        return Tagged(results=[self._apply(ids, update) for update in updates])

    def delete_existing_skill(self, skill_id: str, confirm: bool = False) -> Located:
        """Trash a skill authored here. Without confirm, only a preview for the user."""
        skill = Ids(self.library).document(skill_id).skill
        if not self._is_authored_here(skill):
            message = f"{skill.name} was not authored here. The user can run `sks rm`."
            raise SksError(message, "not_deletable")
        plan = remove.plan(self.library, skill)
        reply = Located(skill_path=skill.path, skill_dir=os.path.dirname(skill.path))
        if confirm:
            remove.remove(self.library, plan)
            reply.message = f"Trashed {plan.describe()}. `sks restore {skill.name}` brings it back."
        else:
            reply.ok, reply.error = False, "confirmation_required"
            reply.message = f"This would trash {plan.describe()}. If the user agrees, pass confirm."
        return reply

    def _apply(self, ids: Ids, update: Update) -> dict[str, Any]:
        try:
            if not update.skill_id:
                raise UsageError("Give a skill_id.", "missing_skill_id")
            if update.tags is None:
                raise UsageError("Give tags; an empty list removes them all.", "missing_tags")
            tags = marks.replace_tags(
                self.library, ids.document(update.skill_id).skill, update.tags
            )
        except (SksError, OSError) as error:
            code = getattr(error, "code", "write_failed")
            return {"ok": False, "skill_id": update.skill_id, "error": code, "message": str(error)}
        return {"ok": True, "skill_id": update.skill_id, "tags": tags}

    def _is_authored_here(self, skill: Skill) -> bool:
        homes = (Shelf(), Shelf(self.library.project))
        home = next((shelf for shelf in homes if shelf.folder == skill.root), None)
        if home is None:
            return False
        relative = os.path.relpath(skill.path, skill.root)
        if os.path.realpath(skill.path) != os.path.join(os.path.realpath(skill.root), relative):
            return False
        is_adopted = any(map(adoptions.at, lineage(skill.path)))
        return not is_adopted and not home.entry(relative.split(os.sep)[0])
