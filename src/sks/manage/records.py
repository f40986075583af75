"""The versioned JSON files in which `sks` keeps what can't be rebuilt."""

import json
import os
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from sks import files, textfile
from sks.errors import SksError

_MAX_BYTES = 64 << 20


class Record(BaseModel):
    """Keys that this release does not know are kept."""

    model_config = ConfigDict(extra="allow")


class Versioned(Record):
    version: int = 1


V = TypeVar("V", bound=Versioned)


def load(path: str, kind: type[V]) -> V:
    """A missing file is an empty record. A damaged or newer one is refused, and left as it is."""
    if not os.path.lexists(path):
        return kind()
    try:
        raw = json.loads(textfile.read(path, _MAX_BYTES))
        version = raw.get("version") if isinstance(raw, dict) else None
        if isinstance(version, int) and version > kind().version:
            raise SksError(f"{path} has format {version}. Upgrade sks to read it.", "newer_format")
        return kind.model_validate(raw)
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    except (ValueError, RecursionError) as error:
        cause = str(error)
    raise SksError(f"{path} is damaged ({cause}). Mend it, or move it away.", "damaged_file")


def save(path: str, record: Versioned) -> None:
    text = json.dumps(record.model_dump(exclude_none=True), indent=2, sort_keys=True)
    files.write(path, f"{text}\n".encode())
