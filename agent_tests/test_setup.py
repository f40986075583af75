"""What the real agents send before `sks setup`, after it, and after `--undo`.

The model is a stand-in, so these tests show what a model is told and not what it would choose.
Starting an agent is slow, so one fixture holds every conversation and the tests read the requests.
"""

import json
import re
from pathlib import Path
from typing import NamedTuple

import made_up_skills
import pytest
from made_up_skills import DESCRIPTIONS, FITTING_PROMPT, WANTED
from workstation import AGENTS, Request, Workstation, workstation

BRIDGE_SKILL = "search-my-skills-before-any-task"
SMALL_TALK = "Good morning, how are you today?"
BYTES_IN_A_TOKEN = 4
FOLDERS = {
    "claude-code": [".claude/skills"],
    "codex": [".agents/skills", ".codex/skills", ".codex/skills/.system"],
    "gemini": [".agents/skills", ".gemini/skills"],
}
ENTRY = re.compile(
    r"^- (?P<line>[\w-]+)(?::.*)?\n"
    r"|^ *<skill>\s*<name>(?P<element>[\w-]+)</name>(?s:.*?)</skill>\n",
    re.MULTILINE,
)

each_agent = pytest.mark.parametrize("agent", AGENTS)


class Stage(NamedTuple):
    """Each agent's request for small talk, and its row in `sks status` at that time."""

    requests: dict[str, Request]
    status: dict[str, dict]
    installed: dict[str, set[str]]
    """The names of the skills in each agent's folders."""


class Observed(NamedTuple):
    before: Stage
    after: Stage
    undone: Stage
    fitting: dict[str, Request]
    slash_command: Request
    home: Path


@pytest.fixture(scope="module")
def observed(tmp_path_factory):
    skills = tmp_path_factory.mktemp("skills")
    made_up_skills.write_to(skills)
    with workstation() as station:
        station.install_skills(skills)
        before = stage_of(station)
        station.sks("setup", "--yes")
        after = stage_of(station)
        fitting = {agent: station.first_request(agent, FITTING_PROMPT) for agent in AGENTS}
        slash_command = station.first_request("claude-code", f"/{WANTED} the north row")
        station.sks("setup", "--undo", "--yes")
        return Observed(before, after, stage_of(station), fitting, slash_command, station.home)


def stage_of(station: Workstation) -> Stage:
    requests = {agent: station.first_request(agent, SMALL_TALK) for agent in AGENTS}
    rows = json.loads(station.sks("status", "--json"))["agents"]
    installed = {
        agent: {path.name for folder in folders for path in (station.home / folder).glob("*")}
        for agent, folders in FOLDERS.items()
    }
    return Stage(requests, {row["agent"]: row for row in rows}, installed)


def entries_in(request: Request) -> dict[str, str]:
    """Return the text of each item in the request's lists, by the name that it starts with."""
    return {entry["line"] or entry["element"]: entry[0] for entry in ENTRY.finditer(request.text)}


def described_in(request: Request) -> set[str]:
    """Return the skills whose description starts anywhere in the request."""
    return {name for name, text in DESCRIPTIONS.items() if text[:50] in request.text}


@each_agent
def test_every_skill_is_listed_before_setup(observed, agent):
    assert entries_in(observed.before.requests[agent]).keys() >= DESCRIPTIONS.keys()


@pytest.mark.parametrize("agent", ["claude-code", "gemini"])
def test_most_descriptions_are_sent_before_setup(observed, agent):
    assert len(described_in(observed.before.requests[agent])) > len(DESCRIPTIONS) / 2


@each_agent
def test_small_talk_gets_no_description_and_no_suggestion(observed, agent):
    assert described_in(observed.after.requests[agent]) == set()


@pytest.mark.parametrize("agent", ["codex", "gemini"])
def test_the_names_go_too_where_the_switch_hides_a_whole_skill(observed, agent):
    assert [name for name in DESCRIPTIONS if name in observed.after.requests[agent].text] == []


@each_agent
def test_a_fitting_prompt_gets_the_suggestion(observed, agent):
    assert described_in(observed.fitting[agent]) == {WANTED}


@each_agent
def test_the_agent_still_sees_a_way_to_search(observed, agent):
    assert BRIDGE_SKILL in entries_in(observed.after.requests[agent])


def test_a_slash_command_still_gets_its_arguments_and_its_folder(observed):
    folder = observed.home / ".claude/skills" / WANTED
    assert f"Work on <the north row> with the forms in <{folder}>." in observed.slash_command.text


@each_agent
def test_undo_brings_the_listing_back(observed, agent):
    before, undone = observed.before.requests[agent], observed.undone.requests[agent]
    assert entries_in(undone).keys() == entries_in(before).keys()
    assert len(described_in(undone)) >= len(described_in(before))


@each_agent
@pytest.mark.parametrize("when", ["before", "after"])
def test_status_is_within_a_quarter_of_the_cost(observed, agent, when):
    stage = getattr(observed, when)
    entries = entries_in(stage.requests[agent])
    sent = "".join(text for name, text in entries.items() if name in stage.installed[agent])
    measured = len(sent.encode()) / BYTES_IN_A_TOKEN
    assert stage.status[agent]["tokens"] == pytest.approx(measured, rel=0.25)


@each_agent
def test_status_is_within_a_quarter_of_the_dropped_descriptions(observed, agent):
    dropped = DESCRIPTIONS.keys() - described_in(observed.before.requests[agent])
    reported = observed.before.status[agent]["dropped_descriptions"]
    assert reported == pytest.approx(len(dropped), rel=0.25)


@each_agent
def test_status_knows_of_the_connection_and_the_hook(observed, agent):
    before, after = observed.before.status[agent], observed.after.status[agent]
    assert (before["connected"], before["hook"], before["hook_fired"]) == (False, "missing", None)
    assert (after["connected"], after["hook"]) == (True, "installed")
    assert after["hook_fired"] is not None
