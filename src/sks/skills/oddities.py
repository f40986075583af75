"""The ways in which a `SKILL.md` can differ from a plain one. sks reads it anyway; agents may not.

Each agent's class lists the ones that it is known to skip, in `skips`.
"""

import codecs
import os
import re

from sks.base.message import Message
from sks.base.platforms import is_symlink
from sks.skills import spec
from sks.skills.header import Header
from sks.skills.problem import Problem

CAUSES = {
    "bom": Message("it starts with a byte order mark"),
    "utf-16": Message("it is saved as UTF-16"),
    "encoding": Message("it is not valid UTF-8"),
    "no-header": Message("it does not start with a header between two `---` lines"),
    "invalid-yaml": Message("its header is not valid YAML"),
    "no-name": Message("its header has no name"),
    "no-description": Message("its header has no description"),
    "key-case": Message("a key in its header has capital letters"),
    "long-name": Message("its name is over 64 characters"),
    "odd-name": Message(
        "its name has characters other than letters, digits, hyphens and underscores"
    ),
    "long-description": Message("its description is over 1,024 characters"),
    "metadata": Message("its metadata is not a map"),
    "not-text": Message("its description or argument-hint needs quotes to be read as text"),
    "wrong-type": Message("a flag in its header is not true or false, or allowed-tools is a map"),
    # These depend on the path by which an agent reaches it.
    "file-name": Message("it is not named SKILL.md"),
    "symlink": Message("its SKILL.md is itself a symlink"),
    "hidden": Message("it is in a hidden folder"),
    "nested": Message("it is too many folders deep"),
}
_PLAIN_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]*")
_FLAGS = ("user-invocable", "disable-model-invocation")
_NOT_TEXT = re.compile(r"description:\s*(?:[-+.\d]+|true|false)\s*", re.IGNORECASE)


def find_in_file(
    data: bytes, text: str, header: Header, problems: list[Problem]
) -> tuple[str, ...]:
    """`text` is `data`, decoded."""
    block = header.block
    lines = block.lines if block else []
    is_fenced = block and block.closed and text[: block.end].rstrip().endswith("---")
    found = {
        "bom": data.startswith(codecs.BOM_UTF8),
        "utf-16": data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)),
        "encoding": text.count("\ufffd") > data.count("\ufffd".encode()),
        "no-header": not (is_fenced and text.startswith("---")),
        "invalid-yaml": any(problem.rule == "invalid-yaml" for problem in problems),
        "no-name": not header.text("name"),
        "no-description": not header.text("description"),
        "key-case": any(
            line.startswith(("Name:", "NAME:", "Description:", "DESCRIPTION:")) for line in lines
        ),
        "long-name": len(header.name) > spec.MAX_NAME,
        "odd-name": not _PLAIN_NAME.fullmatch(header.name),
        "long-description": len(header.description) > spec.MAX_DESCRIPTION,
        "wrong-type": isinstance(header.values.get("allowed-tools"), dict)
        or any(
            str(header.values.get(flag, "true")).lower() not in ("true", "false") for flag in _FLAGS
        ),
        "metadata": not isinstance(header.values.get("metadata") or {}, dict),
        "not-text": not isinstance(header.values.get("argument-hint", ""), str)
        or any(map(_NOT_TEXT.fullmatch, lines)),
    }
    return tuple(name for name, applies in found.items() if applies)


def find_in_path(path: str, relative: str, max_depth: int) -> list[str]:
    """`relative` is the path below the agent's folder, such as `ops/deploy/SKILL.md`."""
    *folders, file_name = relative.split(os.sep)
    found = {
        "file-name": file_name != "SKILL.md",
        "symlink": is_symlink(path),
        "hidden": any(folder.startswith(".") and folder != ".system" for folder in folders),
        "nested": len(folders) > max_depth,
    }
    return [name for name, applies in found.items() if applies]
