"""`search` and `sync`, and a parser for their plain forms: importing Typer costs 15 Python starts.

Typer's commands call the same two functions. Whatever this parser is unsure of goes to them.
"""

from __future__ import annotations

import sys

from sks.base.errors import UsageError
from sks.cli import out
from sks.library import MAX_QUERY_BYTES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_SWITCHES = {
    "search": {
        "--json": "compact", "-j": "compact", "--all": "disabled",
        "--body": "body", "--explain": "explain", "--semantic": "semantic",
    },
    "sync": {"--strict": "strict", "--rebuild": "rebuild"},
}  # fmt: skip
_OPTIONS = {
    "search": {"-l": "limit", "--limit": "limit", "--tag": "tags", "--path": "paths"},
    "sync": {"--path": "paths"},
}


def search(
    words: list[str],
    limit: int | None = None,
    tags: list[str] | None = None,
    compact: bool = False,
    disabled: bool = False,
    body: bool = False,
    explain: bool = False,
    semantic: bool | None = None,
) -> int:
    query = " ".join(words)
    if query == "-":
        from sks.base import textfile

        if sys.stdin is None:
            raise UsageError("There is no standard input to read the query from.")
        query = textfile.decode(sys.stdin.buffer.read(2 * MAX_QUERY_BYTES + 4))
    hits = out.library().search(
        query,
        limit,
        tags=tags or (),
        disabled=disabled,
        body=body,
        explain=explain,
        semantic=semantic,
    )
    out.emit([hit.explained() if explain else hit.skill.record() for hit in hits], compact)
    return 0


def sync(strict: bool = False, rebuild: bool = False) -> int:
    from sks.base.prose import count

    library = out.library()
    snapshot = library.sync(rebuild=rebuild)
    problems = snapshot.problems()
    if strict:
        for problem in problems:
            out.notice(str(problem) + " (An agent's own file: not a failure.)" * problem.foreign)
    elif problems:
        out.notice(f"{count(len(problems), 'problem')}; `sks sync --strict` lists them.")
    out.say(f"Scanned {snapshot.state['scanned']} files, indexed {snapshot.state['count']} skills.")
    if strict and not snapshot.state["count"]:
        from sks.skills.scan.elsewhere import nothing_found

        raise nothing_found(library.config())
    return int(strict and not all(problem.foreign for problem in problems))


def parse(arguments: list[str]) -> dict[str, Any] | None:
    """The keyword arguments for the command that comes first, or None to leave it to Typer."""
    if not arguments or (command := arguments[0]) not in _SWITCHES:
        return None
    found: dict[str, Any] = {}
    words: list[str] = []
    rest = iter(arguments[1:])
    for word in rest:
        name, equals, value = word.partition("=") if word.startswith("--") else (word, "", "")
        if word == "--":
            words += rest
        elif word == "-" or not word.startswith("-") or len(name.split()) > 1:
            words.append(word)  # no option's name has a space, as "- fix a bug" does
        elif word in _SWITCHES[command]:
            found[_SWITCHES[command][word]] = True
        elif (key := _OPTIONS[command].get(name)) and (
            value := value if equals else next(rest, "")
        ):
            if key != "limit":
                found.setdefault(key, []).append(value)
            elif value.isascii() and value.isdigit() and len(value) < 10 and int(value):
                found[key] = int(value)
            else:
                return None
        else:
            return None
    if command == "search":
        return found | {"words": words} if words else None
    return None if words else found
