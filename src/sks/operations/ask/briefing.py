"""The system message with which a conversation starts."""

from sks.skills.document import Document

_MAX_SKILL_CHARACTERS = 100_000


def briefing(document: Document | None, folder: str) -> str:
    """Return what the model is told of its task, the user's working folder and the skill."""
    lines = [f"Carry out the user's request, with the tools if need be. The user is in {folder}."]
    if document:
        skill = document.skill
        lines.append(f"Follow the skill {skill.name}, from {skill.path}: {skill.description}")
        if skill.folder:
            advice = "so give the user's files by absolute path"
            lines.append(f"Commands start in {skill.folder}, {advice}.")
        lines += ["", _text_of(document)]
    return "\n".join(lines)


def _text_of(document: Document) -> str:
    text = document.body if document.is_markdown else document.text
    shown = text[:_MAX_SKILL_CHARACTERS].strip()
    if len(text) > _MAX_SKILL_CHARACTERS:
        return f"{shown}\n[The rest was cut. Read it from the file.]"
    return shown
