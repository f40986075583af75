"""The user's input for a new skill, and the main file that is built from it."""

from dataclasses import dataclass, field
from typing import NamedTuple

from sks.base.errors import UsageError
from sks.base.message import Message
from sks.install.state.lockfile import HeaderChanges
from sks.skills.header import edit
from sks.skills.skill import is_markdown
from sks.skills.spec import MAX_DESCRIPTION


@dataclass
class Draft:
    path: str
    """`CATEGORY/NAME`. The name may be omitted when importing."""
    description: str = ""
    tags: list[str] = field(default_factory=list)
    """Each item is one tag, even if it contains a comma."""
    language: str | None = None
    from_file: str | None = None
    """A file to import."""
    instructions: str = ""
    license: str = ""
    metadata: dict[str, str] = field(default_factory=dict)
    folders: list[str] = field(default_factory=list)
    """Empty folders to create next to the `SKILL.md`."""

    @property
    def categories(self) -> list[str]:
        return self._split_path()[:-1]

    @property
    def name(self) -> str:
        return self._split_path()[-1]

    @property
    def is_script(self) -> bool:
        if self.from_file and not is_markdown(self.from_file):
            return True
        return bool(self.language)

    def _split_path(self) -> list[str]:
        return self.path.replace("\\", "/").split("/")


class MainFile(NamedTuple):
    """The file that holds a new skill's header."""

    skill_name: str
    file_name: str
    data: bytes

    def with_header_values(self, description: str, tags: list[str]) -> "MainFile":
        """Set the name, description and tags in the file's existing header."""
        data = edit.set_string(self.data, self.file_name, "name", self.skill_name)
        data = edit.set_string(data, self.file_name, "description", description)
        return self._replace(data=HeaderChanges(add_tags=tags).apply(data, self.file_name))


def validate_description(text: str) -> str:
    text = text.strip()
    if not text or len(text) > MAX_DESCRIPTION:
        message = Message(
            "Give a description of 1 to {limit} characters, with -d.", limit=MAX_DESCRIPTION
        )
        raise UsageError(message, "invalid_description")
    return text
