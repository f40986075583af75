"""Commands that set a library up and look after it."""

import os
from typing import Annotated, Any, Literal

from typer import Argument, Option

from sks.base import places
from sks.base.display import log_line
from sks.base.errors import SksError
from sks.base.prose import count
from sks.cli import lean, out
from sks.cli.options import Json
from sks.skills.config import DEFAULTS
from sks.skills.problem import Problem

_TEMPLATE = """\
# Folders to scan, from this file's own. `sks config` shows every setting.
scan_paths: [{}]
"""


def sync(
    strict: Annotated[
        bool, Option("--strict", help="List every problem, and fail on any.")
    ] = False,
    rebuild: Annotated[bool, Option("--rebuild", help="Read unchanged files too.")] = False,
) -> int:
    """Bring the index up to date now.

    Example: sks sync --strict
    """
    return lean.sync(strict, rebuild)


def init(
    local: Annotated[bool, Option("--local", help="Write it in the working directory.")] = False,
    force: Annotated[bool, Option("--force", "-f", help="Replace an existing file.")] = False,
) -> None:
    """Write a config file to start from."""
    from sks.base import files, textfile
    from sks.storage import trash, writing

    path = os.path.abspath(places.CONFIG_NAME) if local else places.global_config()
    text = _TEMPLATE.format("." if local else "skills").encode()
    if os.path.lexists(path):
        if not force:
            raise SksError(f"{path} already exists. Pass --force to replace it.", "already_exists")
        if os.path.islink(path) or textfile.read_bytes(path) != text:
            with writing.exclusively():
                trash.put(places.CONFIG_NAME, [path])
            out.notice(f"The old file is in the trash: `sks restore --force {places.CONFIG_NAME}`.")
    files.write(path, text)
    if not local:
        os.makedirs(places.own_skills(), exist_ok=True)
    out.say(f"Created {path}")


def config(as_json: Json = False) -> None:
    """Print the default, global, local and effective settings."""
    settings = out.library().config()
    layers: dict[str, Any] = {
        "default": DEFAULTS,
        "global": settings.layers["global"],
        "local": settings.layers.get("local"),
        "effective": settings.effective() | {"scan_paths": settings.only or settings.scan_paths},
    }
    if as_json:
        out.emit(layers, compact=True)
        return
    import yaml

    for name, values in layers.items():
        out.say(f"=== {name.upper()} CONFIG{' (CURRENT DIRECTORY)' * (name == 'local')} ===")
        if name in settings.files:
            out.say(f"# {settings.files[name]}{' does not exist' * (values is None)}")
        out.document(yaml.safe_dump(values, sort_keys=False, allow_unicode=True) if values else "")


def check(
    paths: Annotated[
        list[str] | None, Argument(help="Files or folders. Without any, the whole library.")
    ] = None,
    strict: Annotated[bool, Option("--strict", help="Fail on warnings too.")] = False,
    output: Annotated[
        Literal["text", "json", "github"], Option("--format", help="github prints annotations.")
    ] = "text",
    as_json: Annotated[bool, Option("--json", "-j", help="The same as --format json.")] = False,
) -> int:
    """Say why a skill doesn't load, and what else is wrong with it.

    Example: sks check skills/deploy/SKILL.md
    """
    from sks.operations import check as checks

    library = out.library()
    problems = checks.check(library, paths)
    if output == "json" or as_json:
        out.emit([problem.record() for problem in problems], compact=as_json)
    for problem in problems if not as_json else ():
        if output == "github":
            out.document(_annotation(problem))
        elif output == "text":
            where = f"{_nearby(problem.path)}:{problem.line}"
            out.say(f"{where}: {problem.severity} [{problem.rule}] {problem.cause}")
            out.say(f"    {problem.remedy}")
    if strict and not paths and not library.skills():
        from sks.skills.scan.elsewhere import nothing_found

        raise nothing_found(library.config())
    totals = (
        count(sum(problem.severity == severity for problem in problems), severity)
        for severity in ("error", "warning", "note")
    )
    out.notice(f"{', '.join(totals)}." if problems else "No problems found.")
    if foreign := sum(problem.foreign for problem in problems):
        out.notice(f"{foreign:,} of them are in agents' user folders, and don't fail the check.")
    return int(checks.fails(problems, strict))


def status(as_json: Json = False) -> None:
    """Show where sks looks, what it found, and what agents' skills cost in context."""
    from sks.operations.browse.status import report

    found = report(out.library())
    if as_json:
        out.emit(found, compact=True)
        return
    from sks.cli import tables

    index = found["index"]
    out.say(f"Project   {found['project']}")
    out.say(f"Library   {count(found['skills'], 'skill')}, {count(found['problems'], 'problem')}")
    size, age = index["bytes"] / (1 << 20), index["age_seconds"]
    out.say(f"Index     {size:.1f} MB, checked {age:,} s ago, in {index['path'] or 'memory'}")
    out.say("")
    there = [root for root in found["roots"] if root["exists"]]
    rows = ((_nearby(it["path"]), it["scope"], it["owner"], it["skills"]) for it in there)
    tables.show(["Folder", "Scope", "Of", "#Skills"], rows)
    if absent := [_nearby(root["path"]) for root in found["roots"] if not root["exists"]]:
        tables.console().print(tables.plain(f"Not there: {', '.join(absent)}", "dim"))
    if found["agents"]:
        costs = (
            (
                it["agent"],
                it["skills"],
                it["tokens"],
                ", ".join(f"{top['name']} ({top['tokens']})" for top in it["heaviest"]),
            )
            for it in found["agents"]
        )
        out.say("")
        title = "What installed skills cost in every conversation (estimated)"
        tables.show(["Agent", "#Skills", "#Tokens", "Heaviest"], costs, title)
        out.say("")
        out.say("`sks adopt --agent NAME` moves them to where they cost nothing.")


def _nearby(path: str) -> str:
    """The path from the working directory, if it is below it."""
    return path.removeprefix(os.path.join(os.getcwd(), ""))


def _annotation(problem: Problem) -> str:
    def escaped(text: str, characters: str) -> str:
        return "".join(f"%{ord(it):02X}" if it in characters else it for it in text)

    level = "notice" if problem.severity == "note" else problem.severity
    top = os.path.join(places.git_root(os.getcwd()) or os.getcwd(), "")
    path = escaped(problem.path.removeprefix(top).replace(os.sep, "/"), "%\r\n:,#")
    message = escaped(log_line(f"{problem.cause} {problem.remedy}"), "%")
    return f"::{level} file={path},line={problem.line},title={problem.rule}::{message}"
