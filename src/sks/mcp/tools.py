"""The MCP tools that read. Each public method is a tool, described by its docstring."""

from typing import Annotated

from pydantic import Field

from sks.agent_view.agent_library import AgentLibrary
from sks.agent_view.skill_ids import SkillIds
from sks.browse import show
from sks.library import catalog
from sks.mcp import replies
from sks.mcp.replies import (
    PAGE_ITEMS,
    CategoryListing,
    Details,
    FileContent,
    SearchReply,
)
from sks.search import answers
from sks.skills.skill import Skill

_MAX_FILES_LISTED = 100

Offset = Annotated[int, Field(ge=0)]
Count = Annotated[int, Field(ge=1)]


class ReadingTools:
    def __init__(self, library: AgentLibrary) -> None:
        self.library = library

    def search_skills(
        self,
        query: str = "",
        tags: list[str] | None = None,
        limit: Count | None = None,
        offset: Offset = 0,
    ) -> SearchReply:
        """Find skills for a task, best first. All tags must match. Put several short phrasings in
        one query, with commas: the job's technical name, likely tools, the general kind of work.
        """
        ids = SkillIds(self.library)
        if not query.strip():
            size = min(limit or PAGE_ITEMS, PAGE_ITEMS)
            offered = self.library.list_offered_skills(self.library.skills(tags or ()))
            skills, paging = replies.paginate(offered, offset, size)
            return SearchReply(
                count=len(skills), results=replies.summarize_skills(ids, skills), **paging
            )

        size = min(limit or ids.config.search_limit, PAGE_ITEMS)
        found = self.library.search(query, offset + size + 1, tags=tags or (), rated=True)
        hits, paging = replies.paginate(found, offset, size)
        results = replies.summarize_skills(ids, [hit.skill for hit in hits])
        for result, hit in zip(results, hits, strict=True):
            result.confidence = hit.confidence
        if advice := answers.explain_poor_fit(found, ids.config.suggest_threshold):
            paging = {"message": advice}
        return SearchReply(count=len(results), results=results, **paging)

    def list_skill_tree(self, path: str = "", offset: Offset = 0) -> CategoryListing:
        """Browse one level of categories, such as "ops/cloud". Prefer search_skills."""
        level = catalog.get_category(self.library.list_offered_skills(), path)
        items, paging = replies.paginate([*level.categories, *level.skills], offset)
        skills = [item for item in items if isinstance(item, Skill)]
        return CategoryListing(
            path=level.path,
            categories=[item for item in items if isinstance(item, str)],
            skills=replies.summarize_skills(SkillIds(self.library), skills),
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
        reader = show.open_for_model(self.library, skill_id)
        header = reader.document.header
        details = Details(
            skill_id=SkillIds(self.library).get_id(reader.skill),
            title=header.name[:200],
            description=header.description[:4000],
            tags=replies.limit_tags(header.tags),
            folder=reader.skill.folder,
            files=reader.files()[:_MAX_FILES_LISTED] or None,
        )
        if section.strip().lower() != "summary":
            content = replies.paginate_text(reader.section(section), offset, max_lines)
            return details.model_copy(update={"section": section, **content})
        details.description_snapshot = replies.shorten_description(header.description)
        details.hint = 'Ask for section="full" to follow it.'
        if titles := reader.document.list_main_titles():
            details.hint += f" Its sections: {', '.join(title[:80] for title in titles)}."
        return details

    def read_skill_file(self, skill_id: str, path: str, offset: Offset = 0) -> FileContent:
        """Read a text file bundled with a skill, such as references/api.md."""
        reader = show.open_for_model(self.library, skill_id)
        content = replies.paginate_text(reader.read_file_text_for_model(path), offset)
        return FileContent(
            skill_id=SkillIds(self.library).get_id(reader.skill), path=path, **content
        )
