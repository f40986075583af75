"""The system message with which a conversation starts."""

import re

from sks.skills.document import Document

_MAX_SKILL_CHARACTERS = 100_000
_ABOUT_FOLDERS = re.compile(r"^Commands start in .*$", re.MULTILINE)


def briefing(document: Document | None, folder: str) -> str:
    """Return what the model is told of its task, the user's working folder and the skill."""
    lines = [_task(folder)]
    if document:
        skill = document.skill
        lines.append(f"Follow the skill {skill.name}, from {skill.path}: {skill.description}")
        if skill.folder:
            lines.append(_about_folders(skill.folder))
        lines += ["", _text_of(document)]
    return "\n".join(lines)


def updated(earlier: str, document: Document | None, folder: str) -> str:
    """Return a resumed conversation's briefing, with the folders as they are now."""
    _earlier_task, line_end, rest = earlier.partition("\n")
    if document and (skill_folder := document.skill.folder):
        rest = _ABOUT_FOLDERS.sub(lambda _: _about_folders(skill_folder), rest, count=1)
    return _task(folder) + line_end + rest


def _task(folder: str) -> str:
    return f"Carry out the user's request, with the tools if need be. The user is in {folder}."


def _about_folders(skill_folder: str) -> str:
    return (
        "Commands start in the user's folder, where results belong. "
        f"The skill's own files are in {skill_folder}, which is $SKILL_DIR: "
        'where it says scripts/NAME, use "$SKILL_DIR/scripts/NAME". Write nothing there.'
    )


def _text_of(document: Document) -> str:
    text = document.body if document.is_markdown else document.text
    shown = text[:_MAX_SKILL_CHARACTERS].strip()
    if len(text) > _MAX_SKILL_CHARACTERS:
        return f"{shown}\n[The rest was cut. Read it from the file.]"
    return shown
