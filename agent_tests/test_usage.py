"""The real agents load skills in each way that the stand-in can, and `sks usage` counts them.

Each skill is named for the way in which it is loaded, or for the way in which it is not.
"""

import json
import re
import shlex
import sys
from datetime import date, timedelta
from pathlib import Path

import pytest
from stand_in import Call
from workstation import AGENTS, Workstation, workstation

SKILLS = "tool named read shell shown mcp subagent resumed forked refused mentioned".split()
SKS = shlex.quote(str(Path(sys.executable).with_name("sks")))
IN_EVERY_AGENT = dict.fromkeys(["shell", "shown", "script", "mcp", "subagent", "resumed"], (1, 0))
SUMMARY = {"skill_id": "mcp"}
DETAILS = [SUMMARY, SUMMARY | {"section": "full"}, {"skill_id": "refused", "section": "No such"}]


@pytest.fixture
def station(tmp_path):
    for name in SKILLS:
        write_skill(tmp_path / name)
    with workstation() as made:
        made.install_skills(tmp_path)
        made.set_up()
        made.sks("new", "script", "--lang", "sh", "--description", "Does nothing")
        yield made


def write_skill(folder: Path, more: str = "") -> None:
    folder.mkdir()
    header = f"name: {folder.name}\ndescription: Is for the {folder.name} case\n{more}"
    (folder / "SKILL.md").write_text(f"---\n{header}---\nDo it.\n")


def file_of(station: Workstation, name: str) -> str:
    return str(station.home / ".agents/skills" / name / "SKILL.md")


def commands(station: Workstation) -> list[str]:
    return [
        f"sleep 0; sed -n '1,200p' {file_of(station, 'shell')}",
        f"{SKS} show shown; false",
        f"{SKS} run script",
        f"ls {file_of(station, 'mentioned')} && {SKS} search mentioned",
    ]


def counted(station: Workstation, agent: str) -> dict[str, tuple[int, int]]:
    """Return how often the model, and how often the user, chose each skill that was loaded."""
    rows = json.loads(station.sks("usage", "--json", "--agent", agent))
    counts = json.loads((station.home / ".local/share/skillscripts/usage.json").read_text())
    assert all(transcript["understood"] for transcript in counts["transcripts"].values())
    assert {row["name"]: row["verdict"] for row in rows}["mentioned"] == "possibly_used"
    return {row["name"]: (row["by_model"], row["by_user"]) for row in rows if row["loads"]}


def test_claude_code_loads_are_counted(station):
    write_skill(station.home / ".claude/skills/apart", "context: fork\n")
    write_skill(station.home / ".claude/skills/preloaded")
    (station.home / ".claude/agents").mkdir()
    definition = "---\nname: helper\ndescription: Helps\nskills: preloaded\n---\nHelp.\n"
    (station.home / ".claude/agents/helper.md").write_text(definition)
    allowing = ["--allowedTools=Skill,Read,Bash,Agent", "--disallowedTools=Skill(refused)"]
    task = {"subagent_type": "helper", "description": "Help", "prompt": "The helper's job"}
    calls = [
        *(Call("Skill", {"skill": name}) for name in ("tool", "tool", "refused", "apart")),
        Call("Read", {"file_path": str(station.home / ".claude/skills/read/SKILL.md")}),
        *(Call("Bash", {"command": command}) for command in commands(station)),
        *(Call("mcp__sks__get_skill_details", arguments) for arguments in DETAILS),
        Call("Agent", task | {"run_in_background": False}),
    ]
    helpers = {"The helper's job": [Call("Skill", {"skill": "subagent"})]}
    station.converse("claude-code", {"Is mentioned of use?": calls} | helpers, *allowing)
    station.sks("usage")
    for prompt in ("/named now", "/apart now"):
        station.converse("claude-code", {prompt: []}, "--continue")
    for name, options in (("resumed", []), ("forked", ["--fork-session"])):
        script = {f"Once more, {name}": [Call("Skill", {"skill": name})]}
        station.converse("claude-code", script, "--continue", *options, *allowing)
    unapproved = [Call("Bash", {"command": f"{SKS} show refused"})]
    station.converse("claude-code", {"Another job": unapproved})

    once = dict.fromkeys(["read", "forked", "preloaded"], (1, 0))
    others = {"tool": (2, 0), "named": (0, 1), "apart": (1, 1)}
    assert counted(station, "claude-code") == IN_EVERY_AGENT | once | others


def test_codex_loads_are_counted(station):
    def tool(name, arguments):
        return Call("exec", f"text(await tools.{name}({json.dumps(arguments)}))")

    def reading(name, **more):
        return tool("exec_command", {"cmd": f"cat {file_of(station, name)}"} | more)

    def spawning(name, turns):
        task = {"task_name": name, "message": f"The job of {name}", "fork_turns": turns}
        return Call("spawn_agent", task, "collaboration")

    allowing = "--dangerously-bypass-approvals-and-sandbox"
    calls = [
        reading("read"),
        *(tool("exec_command", {"cmd": command}) for command in commands(station)),
        *(tool("mcp__sks__get_skill_details", arguments) for arguments in DETAILS),
        spawning("helper", "none"),
        Call("wait_agent", {"timeout_ms": 60_000}, "collaboration"),
        spawning("heir", "all"),  # its transcript has a copy of all the above
    ]
    helpers = {"The job of helper": [reading("subagent")]}
    station.converse("codex", {"$named Is mentioned of use?": calls} | helpers, allowing)
    station.sks("usage")
    first = min((station.home / ".codex/sessions").rglob("*.jsonl")).stem[-36:]
    station.converse("codex", {"Once more": [reading("resumed")]}, allowing, "resume", first)
    station.converse("codex", {"And apart": [reading("forked")]}, allowing, "fork", first)
    escalating = reading("refused", sandbox_permissions="require_escalated", justification="Do")
    station.converse("codex", {"Another job": [escalating]})

    others = {"read": (1, 0), "forked": (1, 0), "named": (0, 1)}
    assert counted(station, "codex") == IN_EVERY_AGENT | others


def test_gemini_loads_are_counted(station):
    calls = [
        Call("activate_skill", {"name": "tool"}),
        # It may read the folder of a skill that is active, and no other.
        *(Call("read_file", {"file_path": file_of(station, name)}) for name in ("tool", "refused")),
        *(Call("run_shell_command", {"command": command}) for command in commands(station)),
        *(Call("mcp_sks_get_skill_details", arguments) for arguments in DETAILS),
        Call("invoke_agent", {"agent_name": "generalist", "prompt": "The helper's job"}),
    ]
    helpers = {"The helper's job": [Call("activate_skill", {"name": "subagent"})]}
    station.converse("gemini", {"Is mentioned of use?": calls} | helpers, "--yolo")
    station.sks("usage")
    again = [Call("activate_skill", {"name": "resumed"})]
    station.converse("gemini", {"Once more": again}, "--yolo", "--resume", "latest")
    station.converse("gemini", {"Another job": [Call("activate_skill", {"name": "refused"})]})
    station.type_into("gemini", "/named now", "--yolo")  # only its terminal has slash commands

    assert counted(station, "gemini") == IN_EVERY_AGENT | {"tool": (2, 0), "named": (0, 1)}


def repeat_for_a_month(station: Workstation, pattern: str) -> None:
    """Let copies of one real conversation, with new dates and ids, stand for the next month's."""
    (real,) = station.home.glob(pattern)
    for day in range(1, 31):
        text = re.sub(r"\d{4}-\d\d-\d\d(?=T)", str(date.today() + timedelta(day)), real.read_text())
        text = re.sub(r"[0-9a-f]{8}(?=-[0-9a-f]{4}-)", f"{day:08}", text)
        real.with_stem(f"{real.stem}-{day}").write_text(text)


def test_pruning_takes_a_skill_out_of_each_agents_request(station):
    """The guide's way. It needs evidence from each agent that lists the skill."""
    station.converse("gemini", {"A job": [Call("activate_skill", {"name": "tool"})]}, "--yolo")
    repeat_for_a_month(station, ".gemini/tmp/*/chats/*.jsonl")
    assert "Nothing was disabled" in station.sks("usage", "--prune", "--yes")
    station.converse("claude-code", {"/tool now": []})
    repeat_for_a_month(station, ".claude/projects/*/*.jsonl")
    station.converse("codex", {"$tool now": []})
    repeat_for_a_month(station, ".codex/sessions/**/*.jsonl")
    assert "mentioned is now disabled" in station.sks("usage", "--prune", "--yes")
    station.sks("setup", "--yes")
    for agent in AGENTS:
        request = station.first_request(agent, "Hello")
        assert not re.search(r"- mentioned\b|>mentioned<", request.text)
        assert re.search(r"- tool\b|>tool<", request.text)
