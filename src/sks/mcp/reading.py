"""Tools that find and read skills."""

from typing import Annotated

from pydantic import Field

from sks.library import Library, catalog
from sks.library.ids import Ids
from sks.mcp import replies
from sks.mcp.replies import PAGE_ITEMS, CategoryListing, Details, File, Results
from sks.operations.browse import show
from sks.skills.skill import Skill

_MAX_FILES_LISTED = 100

Offset = Annotated[int, Field(ge=0)]
Count = Annotated[int, Field(ge=1)]


class ReadingTools:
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
        if not query.strip():
            size = min(limit or PAGE_ITEMS, PAGE_ITEMS)
            offered = self.library.offered(self.library.skills(tags or ()))
            skills, paging = replies.page(offered, offset, size)
            return Results(count=len(skills), results=replies.summaries(ids, skills), **paging)

        size = min(limit or ids.config.search_limit, PAGE_ITEMS)
        found = self.library.search(query, offset + size + 1, tags=tags or (), rated=True)
        hits, paging = replies.page(found, offset, size)
        results = replies.summaries(ids, [hit.skill for hit in hits])
        for result, hit in zip(results, hits, strict=True):
            result.confidence = hit.confidence
        if not found:
            paging["message"] = "No skill matches. Try other words, or go on without one."
        elif not any(hit.fits(ids.config.suggest_threshold) for hit in found):
            paging = {"message": "No skill fits well. Unless one of these is right, go on without."}
        return Results(count=len(results), results=results, **paging)

    def list_skill_tree(self, path: str = "", offset: Offset = 0) -> CategoryListing:
        """Browse one level of categories, such as "ops/cloud". Prefer search_skills."""
        level = catalog.level(self.library.offered(), path)
        items, paging = replies.page([*level.categories, *level.skills], offset)
        skills = [item for item in items if isinstance(item, Skill)]
        return CategoryListing(
            path=level.path,
            categories=[item for item in items if isinstance(item, str)],
            skills=replies.summaries(Ids(self.library), skills),
            **paging,
        )

    def get_skill_details(
        self,
        skill_id: str,
        section: str = "summary",
        max_lines: Count | None = None,
        offset: Offset = 0,
    ) -> Details:
        """Read a skill by id or name. section: summary, full, instructions, examples, a heading."""
        view = show.for_model(self.library, skill_id)
        header = view.document.header
        details = Details(
            skill_id=Ids(self.library).of(view.skill),
            title=header.name[:200],
            description=header.description[:4000],
            tags=replies.bounded(header.tags),
            folder=view.skill.folder,
            files=view.files()[:_MAX_FILES_LISTED] or None,
        )
        if section.strip().lower() != "summary":
            content = replies.page_of_text(view.section(section), offset, max_lines)
            return details.model_copy(update={"section": section, **content})
        details.description_snapshot = replies.snapshot(header.description)
        details.hint = 'Ask for section="full" to follow it.'
        if titles := view.document.main_titles():
            details.hint += f" Its sections: {', '.join(title[:80] for title in titles)}."
        return details

    def read_skill_file(self, skill_id: str, path: str, offset: Offset = 0) -> File:
        """Read a text file bundled with a skill, such as references/api.md."""
        view = show.for_model(self.library, skill_id)
        content = replies.page_of_text(view.file_text_for_model(path), offset)
        return File(skill_id=Ids(self.library).of(view.skill), path=path, **content)
