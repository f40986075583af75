"""The tools' reply models, and the limits on their size."""

from typing import Any, TypeVar

from pydantic import BaseModel

from sks.agent_view.skill_ids import SkillIds
from sks.base.errors import SksError
from sks.browse.show import Excerpt
from sks.library import catalog
from sks.skills import tagging
from sks.skills.skill import Skill

PAGE_ITEMS = 50
PAGE_CHARACTERS = 40_000
_MAX_ISSUE = 2000
_SUMMARY_WORDS = 30

T = TypeVar("T")


class Reply(BaseModel):
    ok: bool = True
    error: str | None = None
    message: str | None = None


class Paged(Reply):
    truncated: bool = False
    next_offset: int | None = None


class SkillSummary(BaseModel):
    skill_id: str
    title: str
    description_snapshot: str
    tags: list[str]
    tag_issues: list[str]
    category_path: list[str]
    confidence: float | None = None


class SearchReply(Paged):
    count: int
    results: list[SkillSummary]


class CategoryListing(Paged):
    path: list[str]
    categories: list[str]
    skills: list[SkillSummary]


class Details(Paged):
    skill_id: str
    title: str
    description: str
    tags: list[str]
    description_snapshot: str | None = None
    hint: str | None = None
    section: str | None = None
    content: str | None = None
    folder: str | None = None
    files: list[str] | None = None


class FileContent(Paged):
    skill_id: str
    path: str
    content: str


def shorten_description(description: str) -> str:
    words = description.split()
    short = " ".join(words[:_SUMMARY_WORDS])[:400]
    return short if short == " ".join(words) else f"{short}…"


def limit_tags(tags: list[str]) -> list[str]:
    return [tag[:80] for tag in tags[:30]]


def summarize_skills(
    ids: SkillIds, skills: list[Skill], wants_tags: bool = False
) -> list[SkillSummary]:
    try:
        allowed = tagging.load_allowed_tags(ids.config)
    except SksError as error:  # no reason to fail a search
        ids.library.notify(error.message)
        allowed = None
    return [
        SkillSummary(
            skill_id=ids.get_id(skill),
            title=skill.name[:200],
            description_snapshot=shorten_description(skill.description),
            tags=limit_tags(skill.tags),
            tag_issues=[
                issue[:_MAX_ISSUE]
                for issue in tagging.find_tag_issues(skill.tags, allowed, wants_tags)
            ],
            category_path=catalog.list_folders_below_root(skill),
        )
        for skill in skills
    ]


def paginate(items: list[T], offset: int, size: int = PAGE_ITEMS) -> tuple[list[T], dict[str, Any]]:
    """Return one page of the items, and the reply fields that say whether there are more."""
    end = offset + size
    return items[offset:end], _make_truncation_fields(end if end < len(items) else None)


def paginate_text(text: str, offset: int, max_lines: int | None = None) -> dict[str, Any]:
    """Return the reply fields for one page of a text."""
    excerpt = Excerpt(text, max_lines, offset, PAGE_CHARACTERS)
    return {"content": excerpt.text, **_make_truncation_fields(excerpt.next_offset)}


def _make_truncation_fields(next_offset: int | None) -> dict[str, Any]:
    if next_offset is None:
        return {}
    message = f"Truncated. Call again with offset={next_offset} for more."
    return {"truncated": True, "next_offset": next_offset, "message": message}
