"""The versioned JSON files in which `sks` keeps what can't be rebuilt."""

import json
import os
import re
from typing import Annotated, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError

from sks.base import textfile
from sks.base.errors import SksError
from sks.base.text import one_line

MAX_BYTES = 64 << 20
_MAX_CAUSE = 300


def _fit_for_system(text: str) -> str:
    if b"\0" in os.fsencode(text):
        raise ValueError("it holds a NUL")
    return text


def _absolute(path: str) -> str:
    if not os.path.isabs(path):
        raise ValueError("it is not an absolute path")
    return path


SystemText = Annotated[str, AfterValidator(_fit_for_system)]
"""Text that the system takes as a path, or as an argument of a program."""
AbsolutePath = Annotated[SystemText, AfterValidator(_absolute)]


class Record(BaseModel):
    """A stored JSON object. Keys that this release does not know are kept."""

    model_config = ConfigDict(extra="allow")


class Versioned(Record):
    """A record that is a whole file, and says which format it has."""

    version: int = 1


Stored = TypeVar("Stored", bound=Versioned)


def load(path: str, kind: type[Stored]) -> Stored:
    """Read a record from its file. A missing file gives an empty record."""
    if not os.path.lexists(path):
        return kind()
    return parse(textfile.read(path, MAX_BYTES), path, kind)


def parse(text: str, path: str, kind: type[Stored]) -> Stored:
    """Read a record from the text of its file. A damaged or newer one is refused."""
    try:
        raw = json.loads(text)
        version = raw.get("version") if isinstance(raw, dict) else None
        if isinstance(version, int) and version > kind().version:
            raise SksError(f"{path} has format {version}. Upgrade sks to read it.", "newer_format")
        record = kind.model_validate(raw)
        if record.version != kind().version:
            raise ValueError(f"there is no format {record.version}")
        record.model_dump()  # what can't be saved again is refused now, before anything changes
        return record
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"]))
        cause = f"{key}: {first['msg']}"
    except (ValueError, RecursionError) as error:
        cause = str(error)
    cause = one_line(cause)[:_MAX_CAUSE].encode(errors="backslashreplace").decode()
    raise SksError(f"{path} is damaged ({cause}). Fix or remove it.", "damaged_file")


def load_about(name: str, path: str, kind: type[Stored]) -> Stored:
    """Read a record to look up one skill. A damaged file that does not name it counts as empty."""
    try:
        return load(path, kind)
    except SksError as error:
        if os.path.isdir(path):
            return kind()
        if error.code != "damaged_file":
            raise
        text = textfile.read(path, MAX_BYTES)
        spellings = {name, json.dumps(name).strip('"')}
        if any(re.search(rf'["/\\]{re.escape(word)}(?![\w-])', text) for word in spellings):
            raise
        return kind()


def encoded(record: Versioned, indent: int | None = 2) -> bytes:
    """Return the bytes of a record's file, with sorted keys so that its diffs stay small."""
    text = json.dumps(record.model_dump(exclude_none=True), indent=indent, sort_keys=True)
    return f"{text}\n".encode()
