"""Loads and saves the versioned JSON files that hold data which can't be rebuilt."""

import json
import os
import re
from base64 import b64decode, b64encode
from collections.abc import Iterable
from typing import Annotated, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    PlainSerializer,
    ValidationError,
)

from sks.base import textfile
from sks.base.errors import SksError
from sks.base.message import Message
from sks.base.text import to_single_line

MAX_BYTES = 64 << 20
_MAX_CAUSE_LENGTH = 300


def _require_no_nul(text: str) -> str:
    if b"\0" in os.fsencode(text):
        raise ValueError("it contains a NUL character")
    return text


def _require_absolute(path: str) -> str:
    if not os.path.isabs(path):
        raise ValueError("it is not an absolute path")
    return path


OsString = Annotated[str, AfterValidator(_require_no_nul)]
"""A string that is valid as a path or as a command-line argument."""
AbsolutePath = Annotated[OsString, AfterValidator(_require_absolute)]


class StoredObject(BaseModel):
    """A stored JSON object. Unknown keys are preserved, for other releases."""

    model_config = ConfigDict(extra="allow")


class StoredFile(StoredObject):
    """The top-level object of a stored file, with its format version."""

    version: int = 1


AnyStoredFile = TypeVar("AnyStoredFile", bound=StoredFile)


def load(path: str, model: type[AnyStoredFile]) -> AnyStoredFile:
    """Load a stored file. A missing file gives the defaults."""
    if not os.path.lexists(path):
        return model()
    return parse(textfile.read(path, MAX_BYTES), path, model)


def parse(text: str, path: str, model: type[AnyStoredFile]) -> AnyStoredFile:
    """Parse a stored file. Raise if it is damaged or has a newer format."""
    try:
        raw = json.loads(text)
        version = raw.get("version") if isinstance(raw, dict) else None
        if isinstance(version, int) and version > model().version:
            raise SksError(
                Message(
                    "{path} was written by a newer sks (format {version}). Upgrade sks to read it.",
                    path=path,
                    version=version,
                ),
                "newer_format",
            )
        record = model.model_validate(raw)
        if record.version != model().version:
            raise ValueError(f"unknown format version {record.version}")
        record.model_dump()  # fail now, before any change, if it could not be saved again
        return record
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"]))
        cause = f"{key}: {first['msg'].removeprefix('Value error, ')}"
    except json.JSONDecodeError as error:
        cause = f"invalid JSON at line {error.lineno}"
    except (ValueError, RecursionError) as error:
        cause = str(error)
    cause = to_single_line(cause)[:_MAX_CAUSE_LENGTH].encode(errors="backslashreplace").decode()
    raise SksError(
        Message(
            "{path} is damaged ({cause}). Fix it, or restore an earlier version.",
            path=path,
            cause=cause,
        ),
        "damaged_file",
    )


def load_for_skills(names: Iterable[str], path: str, model: type[AnyStoredFile]) -> AnyStoredFile:
    """Like `load`, but treat a damaged file as empty if it mentions none of these skills."""
    try:
        return load(path, model)
    except SksError as error:
        if os.path.isdir(path):
            return model()
        if error.code != "damaged_file":
            raise
        text = textfile.read(path, MAX_BYTES)
        spellings = {word for name in names for word in (name, json.dumps(name).strip('"'))}
        if any(re.search(rf'["/\\]{re.escape(word)}(?![\w-])', text) for word in spellings):
            raise
        return model()


def encode(record: StoredFile, indent: int | None = 2) -> bytes:
    """Serialize a stored file, with sorted keys to keep its diffs small."""
    text = json.dumps(record.model_dump(exclude_none=True), indent=indent, sort_keys=True)
    return f"{text}\n".encode()


Base64Data = Annotated[
    bytes,
    BeforeValidator(lambda value: b64decode(value) if isinstance(value, str) else value),
    PlainSerializer(lambda data: b64encode(data).decode()),
]
