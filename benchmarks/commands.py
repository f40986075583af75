"""Times every command and every page of `sks ui`, once each, and lists the slowest first.

The skills are copied into Claude Code's folder. A command or page that has no line here is run
without arguments, so a new one is covered at once. If it needs arguments, this script fails.
"""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import httpx2
from harness import find_sks, median_seconds, run, running_ui, scratch_project
from starlette.routing import Route

from sks import Library
from sks.agent_view.skill_ids import SkillIds
from sks.cli.app import build_root_command
from sks.web.app import create_app

SOURCE_SKILLS = 100
LINES = """
    sync
    check
    check --all
    check kiln
    check ~/.claude/skills
    search pottery
    suggest fire my pottery
    show kiln --section summary
    list --table
    tree
    status kiln
    triggers list
    setup claude-code --yes
    hook claude-code
    status
    new mug -d "Throws a mug on the wheel"
    tag kiln --add clay
    disable kiln
    enable kiln
    edit kiln
    link kiln --agent codex
    annotate ../tools --yes
    run greet
    add SOURCE --yes
    update --check
    update --yes
    install --global
    import --dry-run
    disable --tag sourced --local
    enable --only --tag clay --local
    enable --all --local
    rm --tag sourced --yes
    rm mug --yes
    restore mug
    tidy --dry-run
    tidy --gather --dry-run
    usage --prune --dry-run
    eval ~/.claude/skills/kiln
    trust --list
    init --local --dry-run
    connect codex --global --yes
    adopt --agent claude-code --dry-run
    export --format prompt
    export --format menu --agent codex
    mcp --offline
    triggers add kiln bake my mugs
    triggers import ../triggers.jsonl
    triggers remove kiln bake my mugs
    triggers clear --yes
    servers add own -- SKS mcp --offline
    servers test own
    servers edit own -d Itself
    servers disable own
    servers enable own
    servers rm own --yes
"""
NOT_TIMED = {
    "ask": "It waits for a model.",
    "find": "It waits for the registry.",
    "pick": "interactive.py times it.",
    "triggers generate": "It waits for a model.",
    "ui": "Its pages are timed.",
}
PAGES = {
    "/skill": "/skill?id={id}",
    "/skill/file": "/skill/file?id={id}&path=evals/trigger-queries.json",
    "/skills/results": "/skills/results?q=pottery",
}
STDIN = {
    "hook": {"hook_event_name": "SessionStart"},
    "mcp": {
        "jsonrpc": "2.0",
        "id": 0,
        "method": "initialize",
        "params": {
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "clientInfo": {"name": "benchmark", "version": "1"},
        },
    },
}


def write(path: str, text: str) -> None:
    file = Path.home() / path
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, encoding="utf-8")


def prepare_home() -> None:
    """Move the skills to Claude Code's folder, and add what the lines refer to."""
    folder = Path.home() / ".claude/skills"
    folder.mkdir(parents=True)
    for file in sorted(Path("skills").rglob("SKILL.md")):
        if file.exists() and not (folder / file.parent.name).exists():
            file.parent.rename(folder / file.parent.name)
    shutil.rmtree("skills")
    header = "---\nname: {}\ndescription: Fires pottery in a kiln, to cone {}\n{}---\n# Steps\n"
    write(".claude/skills/kiln/SKILL.md", header.format("kiln", "six", ""))
    query = {"query": "fire my pottery in the kiln", "should_trigger": True}
    write(".claude/skills/kiln/evals/trigger-queries.json", json.dumps([query]))
    for number in range(SOURCE_SKILLS):
        text = header.format(f"cone-{number}", number, "tags: [sourced]\n")
        write(f"source/skills/cone-{number}/SKILL.md", text)
    identity = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid"]
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Add skills"]):
        run("git", "-C", str(Path.home() / "source"), *identity, *arguments)
    run("git", "init")
    write(".agents/.skill-lock.json", json.dumps({"version": 3, "skills": {}}))
    write("tools/greet.py", '"""Greets the potter."""\nprint("Hello")\n')
    write("triggers.jsonl", json.dumps({"name": "kiln", "triggers": ["glaze a bowl"]}))
    os.environ["EDITOR"] = "true"
    time.sleep(2)  # lets file times settle


def list_command_names(group, prefix: str = "") -> Iterator[str]:
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from list_command_names(command, f"{name} ")
        else:
            yield prefix + name


def time_commands(sks: str) -> Iterator[tuple[str, float]]:
    lines = [line.strip() for line in LINES.strip().split("\n")]
    for name in list_command_names(build_root_command()):
        if name not in NOT_TIMED and not any(f"{line} ".startswith(f"{name} ") for line in lines):
            lines.append(name)
    values = {"SKS": sks, "SOURCE": (Path.home() / "source").as_uri()}
    for line in lines:
        words = [values.get(word) or os.path.expanduser(word) for word in shlex.split(line)]
        stdin = json.dumps(STDIN.get(words[0], "")) + "\n"
        start = time.perf_counter()
        done = subprocess.run([sks, *words], input=stdin, capture_output=True, encoding="utf-8")
        seconds = time.perf_counter() - start
        if done.returncode > (1 if words[0] == "check" else 0):
            sys.exit(f"`sks {line}` failed: {done.stderr}")
        yield line, seconds
        run(sks, "sync")  # so that the next command doesn't pay for this one's changes


def time_pages(sks: str) -> Iterator[tuple[str, float]]:
    routes = [route for route in create_app(Library()).routes if isinstance(route, Route)]
    paths = [route.path for route in routes if "GET" in route.methods and "{" not in route.path]
    library = Library()
    skill_id = SkillIds(library).get_id(library.get("kiln"))
    with running_ui(sks) as address, httpx2.Client(timeout=600, trust_env=False) as client:
        client.get(f"{address}static/missing")  # waits until it serves
        for path in paths:
            start = time.perf_counter()
            client.get(address + PAGES.get(path, path)[1:].format(id=skill_id)).raise_for_status()
            yield f"page {path}", time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("skills", type=Path, help="a folder of skills")
    parser.add_argument("--sks", help="the executable, in a virtual environment")
    parser.add_argument("--agnix", help="that linter's executable, to time it beside `check`")
    options = parser.parse_args()
    sks, agnix = find_sks(options.sks), options.agnix and os.path.abspath(options.agnix)
    with scratch_project(options.skills, sks):
        prepare_home()
        start = median_seconds(str(Path(sks).with_name("python")), "-c", "pass")
        times = [("agnix", run(agnix, str(Path.home() / ".claude")).seconds)] if agnix else []
        times += [*time_commands(sks), *time_pages(sks)]
    print(f"A bare Python start takes {start * 1000:.1f} ms.")
    for what, seconds in sorted(times, key=lambda item: -item[1]):
        print(f"{seconds / start:7.0f} starts  {seconds:6.2f} s  {what}")


if __name__ == "__main__":
    main()
