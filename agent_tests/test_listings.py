"""Compares what each real agent lists, plus the menu, with the library."""

import json
import re
import subprocess

import awkward_skills
import pytest
from workstation import AGENTS, workstation

from sks import agents

ALL_AGENTS = (*AGENTS, "copilot")
PLACES = ("top", "subfolder", "worktree")
SMALL_TALK = "Good morning, how are you today?"
LISTED = re.compile(r"^- ([\w-]+)(?::| \(|$)|<name>([\w-]+)</name>", re.MULTILINE)
MENU_LINE = re.compile(r"(?:From this project's files|The user's own, .*? when they fit): (.*)")


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


@pytest.fixture(scope="module")
def station():
    with workstation() as station:
        top = station.project
        for prefix, folder in (("cc", ".claude"), ("ag", ".agents")):
            awkward_skills.write_to(station.home / folder / "skills", prefix)
        for level, place in (("top", top), ("sub", top / "apps/web")):
            for owner in ("claude", "agents", "gemini", "github"):
                path = place / f".{owner}/skills/{level}-{owner}/SKILL.md"
                path.parent.mkdir(parents=True)
                path.write_text(f"---\nname: {level}-{owner}\ndescription: Does a job\n---\n")
        git(top, "init")
        git(top, "add", "--all")
        git(top, "commit", "--message=Add skills")
        git(top, "worktree", "add", "../worktree")
        # The main checkout's file, which Claude Code also obeys in the worktree.
        (top / ".claude/settings.local.json").write_text('{"skillOverrides": {"cc-crlf": "off"}}')
        trusted = {str(top.parent): "TRUST_FOLDER"}
        (station.home / ".gemini/trustedFolders.json").write_text(json.dumps(trusted))
        (station.home / ".copilot").mkdir()
        station.set_up()
        station.places = dict(
            zip(PLACES, (top, top / "apps/web", top.parent / "worktree"), strict=True)
        )
        yield station


def read_request(station, agent, place):
    """Return the names in the agent's own list, and those in the menu."""
    station.project = station.places[place]
    station.sks("sync")
    text = station.first_request(agent, SMALL_TALK).text
    listed = {line or element for line, element in LISTED.findall(text)}
    return listed, set(re.findall(r"[\w-]+", " ".join(MENU_LINE.findall(text))))


def list_library(station):
    skills = json.loads(station.sks("list"))
    return [skill for skill in skills if "/.system/" not in skill["path"]]


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("agent", ALL_AGENTS)
def test_no_skill_is_missing_from_both_the_list_and_the_menu(station, agent, place):
    listed, in_menu = read_request(station, agent, place)
    skills = list_library(station)
    assert len(skills) > 80
    missing = {
        skill["name"]
        for skill in skills
        if (listed | in_menu).isdisjoint({skill["name"], skill["path"].split("/")[-2]})
    }
    assert missing == {"cc-crlf"}  # turned off in the only agent that has it
    plain = "cc-plain" if agent == "claude-code" else "ag-plain"
    assert (plain in listed, plain in in_menu) == (True, False)


@pytest.mark.parametrize("agent", ALL_AGENTS)
def test_each_file_that_check_says_an_agent_skips_is_skipped(station, agent):
    listed, _ = read_request(station, agent, "top")
    findings = json.loads(station.sks("check", "--json", code=1))
    title = agents.get_by_name(agent).title
    skipped = {
        one["file"]
        for one in findings
        if one["rule"] == "skipped-by-agent" and title in one["cause"]
    }
    names = {skill["name"] for skill in list_library(station) if skill["path"] in skipped}
    assert len(names) > 3
    assert names.isdisjoint(listed)


def test_copilot_gets_a_suggestion(station):
    text = station.first_request("copilot", "use the cc-plain skill").text
    assert "These skills may fit this request" in text
