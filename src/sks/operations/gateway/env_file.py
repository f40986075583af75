"""Reads the file of variables that an entry names as its `envFile`."""

import io
import os

from dotenv.parser import parse_stream

from sks.base import textfile
from sks.base.errors import SksError


def read_env_file(path: str) -> dict[str, str]:
    """Return the file's variables. An error names a line by number, as it may hold a secret."""
    if not os.path.isabs(path):
        raise SksError("its envFile is a relative path. Make it absolute", "server_error")
    if not os.path.isfile(path):
        raise SksError(f"its envFile {path} does not exist", "server_error")
    values = {}
    for line in parse_stream(io.StringIO(textfile.read(path))):
        if line.error or (line.key and line.value is None):
            raise SksError(f"line {line.original.line} of {path} is not KEY=VALUE", "server_error")
        if line.key and line.value is not None:
            values[line.key] = line.value
    return values
