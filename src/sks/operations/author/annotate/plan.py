"""Works out the header of each script, and writes nothing."""

import os
from typing import TYPE_CHECKING, NamedTuple

from sks.base import textfile
from sks.base.display import one_line
from sks.base.errors import SksError
from sks.operations.author.annotate import describing, inserting, self_reading
from sks.operations.author.annotate.inserting import Inserted, Insertion
from sks.operations.author.annotate.naming import Names
from sks.skills.scan import script_kinds
from sks.skills.scan.survey import Skipped

if TYPE_CHECKING:
    from sks.operations.author.annotate.apply import Request


class Change(NamedTuple):
    path: str
    name: str
    old: bytes
    new: Inserted

    def diff(self, shown_path: str) -> list[str]:
        """Return the change as a unified diff."""
        position, lines = self.new.position, self.new.lines
        span = f"@@ -{position},0 +{position + 1},{len(lines)} @@"
        return [f"--- {shown_path}", f"+++ {shown_path}", span, *(f"+{line}" for line in lines)]

    def record(self) -> dict[str, object]:
        described = {"name": self.name, "description": self.new.description, "path": self.path}
        return described | {"diff": "\n".join(self.diff(self.path))}


class Planner(NamedTuple):
    names: Names
    max_size: int
    request: "Request"

    def change(self, path: str) -> Change | Skipped:
        """Return the change to one script, or why there is none."""
        try:
            return self._change(path)
        except SksError as error:
            return Skipped(path, "refused", str(error))

    def _change(self, path: str) -> Change | Skipped:
        data = textfile.read_bytes(path, self.max_size)
        text = inserting.readable_text(data)
        language = script_kinds.language_of(path, text)
        if language is None:
            return Skipped(path, "refused", "sks does not know how to write a comment in it.")
        if not os.access(path, os.W_OK):
            return Skipped(path, "refused", "It is read-only.")
        objection = self_reading.objection(text)
        if objection and not self.request.force:
            return Skipped(path, "refused", f"{objection} --force adds one anyway.")
        description = self.request.description or describing.description_in(text, path, language)
        if not description and self.request.describe:
            description = self.request.describe(path)
        if not description.strip():
            return Skipped(path, "no_description", "It has no description.")
        name = self.names.take(path)
        below_comment = bool(objection) or self_reading.mentions_itself(text)
        insertion = Insertion(path, data, language, below_comment)
        new = insertion.result(name, one_line(" ".join(description.split())))
        if len(new.data) > self.max_size:
            return Skipped(path, "refused", "With a header it would be over max_file_size.")
        return Change(path, name, data, new)
