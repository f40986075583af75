"""Tools that find and read skills."""

from typing import Annotated

from pydantic import Field

from sks.base import textfile
from sks.base.errors import SksError
from sks.library import Library, catalog
from sks.library.catalog import served
from sks.library.ids import Ids
from sks.mcp import replies
from sks.mcp.replies import PAGE_ITEMS, CategoryListing, Details, File, Results
from sks.skills import bundle, header
from sks.skills.skill import Skill

Offset = Annotated[int, Field(ge=0)]
Count = Annotated[int, Field(ge=1)]


class Reading:
    def __init__(self, library: Library) -> None:
        self.library = library

    def search_skills(
        self,
        query: str = "",
        tags: list[str] | None = None,
        limit: Count | None = None,
        offset: Offset = 0,
    ) -> Results:
        """Find skills for a task, best first. The query is a few words or the whole request.
        All tags must match.
        """
        ids = Ids(self.library)
        size = min(limit or (ids.config.search_limit if query.strip() else PAGE_ITEMS), PAGE_ITEMS)
        if query.strip():
            skills = [
                hit.skill for hit in self.library.search(query, offset + size + 1, tags=tags or ())
            ]
        else:
            skills = served(self.library.skills(tags or ()))
        skills, rest = replies.page(skills, offset, size)
        if not skills and not offset:
            rest["message"] = "No skill matches. Try other words, or go on without one."
        return Results(count=len(skills), results=replies.summaries(ids, skills), **rest)

    def list_skill_tree(self, path: str = "", offset: Offset = 0) -> CategoryListing:
        """Browse one level of categories, such as "ops/cloud". Prefer search_skills."""
        level = catalog.level(served(self.library.skills()), path)
        items, rest = replies.page([*level.categories, *level.skills], offset)
        skills = replies.summaries(Ids(self.library), [it for it in items if isinstance(it, Skill)])
        return CategoryListing(
            path=level.path,
            categories=[it for it in items if isinstance(it, str)],
            skills=skills,
            **rest,
        )

    def get_skill_details(
        self,
        skill_id: str,
        section: str = "summary",
        max_lines: Count | None = None,
        offset: Offset = 0,
    ) -> Details:
        """Read a skill by id or name. section: summary, full, instructions, examples, a heading."""
        ids = Ids(self.library)
        document = ids.document(skill_id)
        head, skill = document.header, document.skill
        details = Details(
            skill_id=ids.of(skill),
            title=head.name[:200],
            description=head.description[:4000],
            tags=replies.bounded(head.tags),
            folder=skill.folder,
            files=[it for it in bundle.listing(skill) if it.lower() != "skill.md"][:100] or None,
        )
        if section.strip().lower() != "summary":
            content = replies.page_of_text(document.section(section), offset, max_lines)
            return details.model_copy(update={"section": section, **content})
        headings = ", ".join(it.title[:80] for it in document.headings()[:40] if it.level <= 2)
        details.description_snapshot = replies.snapshot(head.description)
        details.hint = 'Ask for section="full" to follow it' + (
            f", or for one of: {headings}." if headings else "."
        )
        return details

    def read_skill_file(self, skill_id: str, path: str, offset: Offset = 0) -> File:
        """Read a text file bundled with a skill, such as references/api.md."""
        ids = Ids(self.library)
        skill = ids.document(skill_id).skill
        text = textfile.decode(bundle.read(skill, path))
        if (nested := header.read(text, path)[0]) and nested.disabled:
            raise SksError(f"{path} is a disabled skill.", "file_not_found")
        if "\0" in text[:8000]:
            raise SksError(
                f"{path} is not text. It is at {bundle.resolve(skill, path)}.", "not_text"
            )
        return File(skill_id=ids.of(skill), path=path, **replies.page_of_text(text, offset))
