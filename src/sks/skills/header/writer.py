"""Spells the values of a header, and refuses lines that would change the script around it."""

import json
import re

import yaml

from sks.base.errors import SksError
from sks.skills.header import surroundings
from sks.skills.languages import Language
from sks.skills.skill import is_markdown

_PLAIN = re.compile(r"[^\W_][\w ./()+'-]*(?<! )")
_NOT_UNICODE = re.compile("[\ud800-\udfff]")


def scalar(text: str) -> str:
    """Return YAML that every parser reads as this text. Some end a header at any `---`."""
    if _PLAIN.fullmatch(text) and "---" not in text:
        try:
            if yaml.safe_load(text) == text:
                return text
        except ValueError:  # looks like a date, but is none
            pass
    quoted = json.dumps(text, ensure_ascii=False)
    if "---" in text:
        quoted = quoted.replace("--", "-\\x2d")
    return "".join(char if char.isprintable() else f"\\U{ord(char):08x}" for char in quoted)


class Writer:
    """Writes for one header. `above` is the file's text up to the header's first key."""

    def __init__(
        self, path: str, above: str, marker: str, closer: str = "", language: Language | None = None
    ) -> None:
        self.path = path
        self.is_script = not is_markdown(path)
        self.is_comment = surroundings.is_comment(marker, closer)
        self.surroundings = surroundings.of_header(above, marker, path, language)

    def scalar(self, text: str) -> str:
        """Return the usual YAML for the text, or single quotes where its escapes would do harm."""
        usual = scalar(text)
        if not (self.is_script and self.surroundings.unsafe_part(usual)):
            return usual
        if "---" in text or _NOT_UNICODE.search(text):
            return usual
        quoted = "'" + text.replace("'", "''") + "'"
        return usual if self.surroundings.unsafe_part(quoted) else quoted

    def flow(self, items: list[str]) -> str:
        """Return the items as a YAML list on one line."""
        return f"[{', '.join(map(self.scalar, items))}]"

    def require_harmless(self, changed: list[str], before: list[str], after: list[str]) -> None:
        """Raise unless the script stays the same program.

        `changed` has the YAML of each line that comes or goes. `before` and `after` are the
        file's lines.
        """
        if not self.is_script:
            return
        if not self.is_comment:
            raise self._refusal("its lines are not comments of a kind that sks can write")
        encodings = surroundings.declared_encodings(before)
        if surroundings.declared_encodings(after) != encodings:
            raise self._refusal("`coding:` in its first two lines would change its encoding")
        for line in changed:
            if part := self.surroundings.unsafe_part(line):
                shown = line.strip()[:80]
                raise self._refusal(f"{part[:20]!r} in {shown!r} could change what the script does")
            if not all(surroundings.survives(line, encoding) for encoding in encodings):
                raise self._refusal(f"the text does not fit its encoding, {encodings[0]}")

    def _refusal(self, cause: str) -> SksError:
        message = f"Can't write the header of {self.path}: {cause}."
        return SksError(f"{message} Use plainer text, or `sks edit`.", "write_failed")
