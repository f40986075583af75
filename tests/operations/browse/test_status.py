import json

from support import skill, sks, sks_json, write

from sks import Library
from sks.operations.browse.status import status


def test_an_agents_heaviest_skills_come_first(home):
    for name, words in (("light", 1), ("heavy", 50)):
        skill(name, "Word " * words, root=home / ".claude/skills")
    record = status(Library()).record()
    costs = {cost["agent"]: cost for cost in record["agents"]}
    assert [cost["name"] for cost in costs["claude-code"]["heaviest"]] == ["heavy", "light"]
    assert record["skills"] == 2
    assert record["index"].keys() == {"path", "age_seconds", "bytes"}
    assert record["roots"][0].keys() == {"path", "scope", "owner", "exists", "skills"}


def agents_by_name():
    return {agent["agent"]: agent for agent in status(Library()).record()["agents"]}


def test_only_installed_agents_and_existing_folders_are_shown(home, monkeypatch):
    monkeypatch.setenv("PATH", "")
    skill("one", root=home / ".claude/skills")
    (home / ".gemini").mkdir()
    assert agents_by_name().keys() == {"claude-code", "gemini"}
    assert [root.path for root in status(Library()).roots] == [str(home / ".claude/skills")]


def test_an_error_that_only_check_finds_is_counted():
    skill("Not_Valid")
    assert Library().problems() == []
    found = sks_json("check", "--json", code=1)
    errors = len([finding for finding in found if finding["severity"] == "error"])
    assert status(Library()).errors == errors > 0
    assert f"1 skill, {errors} error" in sks("status").stdout


def test_the_connection_and_the_hook_are_followed_from_missing_to_switched_off(home):
    skill("one", root=home / ".claude/skills")
    claude = agents_by_name()["claude-code"]
    assert (claude["connected"], claude["hook"], claude["hook_fired"]) == (False, "missing", None)

    sks("connect", "claude-code", "--global")
    sks("connect", "claude-code", "--global", "--hook")
    assert agents_by_name()["claude-code"]["connected"] is True
    assert "never fired" in sks("status").stdout

    sks("hook", "claude-code", stdin=json.dumps({"prompt": "Hello", "session_id": "1"}))
    assert "fired just now" in sks("status").stdout

    write(".claude/settings.json", json.dumps({"disableAllHooks": True}))
    assert agents_by_name()["claude-code"]["hook"] == "switched_off"


def test_what_sks_cannot_set_up_in_an_agent_is_null(home):
    (home / ".cursor").mkdir()
    cursor = agents_by_name()["cursor"]
    assert (cursor["connected"], cursor["hook"], cursor["hook_fired"]) == (False, None, None)
