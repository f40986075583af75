"""What the real agents list in a project with a set, after `sks tidy`, and on a second machine."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from workstation import AGENTS, workstation

NAMES = {"css-layout", "ledger-entries", "tide-tables"}
SMALL_TALK = "Good morning, how are you today?"


@pytest.fixture
def station():
    with workstation() as station:
        for folder in (".claude", ".agents", ".gemini"):
            for name in NAMES:
                path = station.home / folder / "skills" / name / "SKILL.md"
                path.parent.mkdir(parents=True)
                path.write_text(
                    f"---\nname: {name}\ndescription: Does a job\n---\nBody of {name}.\n"
                )
        subprocess.run(["git", "init", "--quiet", station.project], check=True)
        yield station


def missing_names(station):
    return {agent: station.first_request(agent, SMALL_TALK).lacks(NAMES) for agent in AGENTS}


def test_one_project_lists_only_its_set_while_another_lists_all(station):
    station.sks("tidy", "--yes")
    station.set_up()
    station.sks("tag", "css-layout", "--add", "frontend")
    station.sks("enable", "--tag", "frontend", "--only", "--local")
    others = NAMES - {"css-layout"}
    assert missing_names(station) == {"claude-code": others, "codex": set(), "gemini": others}
    assert "Body of tide-tables." in station.first_request("claude-code", "/tide-tables now").text

    with_set, station.project = station.project, station.project.with_name("other")
    station.project.mkdir()
    trusted = {str(folder): "TRUST_FOLDER" for folder in (with_set, station.project)}
    (station.home / ".gemini/trustedFolders.json").write_text(json.dumps(trusted))
    assert not any(missing_names(station).values())

    station.project = with_set
    station.sks("enable", "--all", "--local")
    assert not any(missing_names(station).values())


def test_a_second_machine_lists_the_same_skills_and_runs_the_hook_and_server(station):
    program = station.home / ".local/bin/sks"
    program.parent.mkdir(parents=True)
    program.symlink_to(Path(sys.executable).with_name("sks"))
    station.sks("tidy", "--gather", "--yes")
    station.sks("new", "only-in-the-menu", "--description", "Ties a knot")
    station.sks("setup", "--yes")
    station.sks("disable", "tide-tables")

    station.home = station.home.rename(station.home.with_name("another user"))
    for folder in (".claude/skills", ".agents/skills", ".gemini/skills", ".local/share", ".cache"):
        shutil.rmtree(station.home / folder)
    station.sks("install", "--global")
    assert missing_names(station) == {agent: {"tide-tables"} for agent in AGENTS}
    for agent in ("claude-code", "gemini"):
        request = station.first_request(agent, SMALL_TALK)
        assert "only-in-the-menu" in request.text
        assert "search_skills" in request.text
