"""What the user says of a new skill, and the main file that is made of it."""

from dataclasses import dataclass, field
from typing import NamedTuple

from sks.base.errors import UsageError
from sks.operations.check.rules import MAX_DESCRIPTION
from sks.skills.header import edit
from sks.skills.skill import is_markdown
from sks.storage.lockfile import Marks
from sks.storage.saved_marks import carry_over


@dataclass
class Draft:
    path: str
    """`CATEGORY/NAME`. The name may be left out when importing."""
    description: str = ""
    tags: list[str] = field(default_factory=list)
    """Each item is one tag, whatever it holds."""
    language: str | None = None
    origin: str | None = None
    """A file to import."""
    instructions: str = ""
    license: str = ""
    metadata: dict[str, str] = field(default_factory=dict)
    folders: list[str] = field(default_factory=list)
    """Empty folders to make beside the `SKILL.md`."""

    @property
    def categories(self) -> list[str]:
        return self._parts()[:-1]

    @property
    def name(self) -> str:
        return self._parts()[-1]

    @property
    def is_script(self) -> bool:
        if self.origin and not is_markdown(self.origin):
            return True
        return bool(self.language)

    def _parts(self) -> list[str]:
        return self.path.replace("\\", "/").split("/")


class MainFile(NamedTuple):
    """The file that holds a new skill's header."""

    skill_name: str
    file_name: str
    data: bytes

    def relabelled(self, description: str, tags: list[str]) -> "MainFile":
        """Return the file with its name, the description and the tags set in the header it has."""
        data = edit.set_text(self.data, self.file_name, "name", self.skill_name)
        data = edit.set_text(data, self.file_name, "description", description)
        return self._replace(data=carry_over(Marks(add_tags=tags), data, self.file_name))


def checked_description(text: str) -> str:
    """Return the description without space at its ends, or raise if it is empty or too long."""
    text = text.strip()
    if not text or len(text) > MAX_DESCRIPTION:
        message = f"Give a description of 1 to {MAX_DESCRIPTION} characters, with -d."
        raise UsageError(message, "invalid_description")
    return text
