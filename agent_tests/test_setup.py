"""What the real agents send before `sks setup`, after it, with `sks` gone, and after `--undo`.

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

UNLISTED = "tide-tables"
ADDED_LATER = "knot-guide"
TEAMS_DESCRIPTION = "Says how this team names its branches"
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
    gone: dict[str, Request]
    fitting: dict[str, Request]
    called: dict[tuple[str, str], Request]
    """The request after a skill was called by its name, for each agent and skill."""
    home: Path


@pytest.fixture(scope="module")
def observed(tmp_path_factory):
    skills = tmp_path_factory.mktemp("skills")
    made_up_skills.write_to(skills)
    with workstation() as station:
        station.install_skills(skills)
        station.sks("new", UNLISTED, "--description", "Looks up the tide")
        before = stage_of(station)
        station.set_up()
        note = station.home / "knots.md"
        note.write_text("Pull it tight.")
        station.sks("new", ADDED_LATER, "--description", "Ties a knot", "--from", str(note))
        station.sks("new", "branches", "-d", TEAMS_DESCRIPTION, "--local", "--agent", "claude-code")
        after = stage_of(station)
        fitting = {agent: station.first_request(agent, FITTING_PROMPT) for agent in AGENTS}
        called = {
            (agent, name): station.first_request(agent, f"{sign}{name} the north row")
            for agent, sign in (("claude-code", "/"), ("codex", "$"))
            for name in (WANTED, ADDED_LATER)
        }
        with station.without_sks():
            gone = {agent: station.first_request(agent, SMALL_TALK) for agent in AGENTS}
        station.sks("setup", "--undo", "--yes")
        return Observed(before, after, stage_of(station), gone, fitting, called, station.home)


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
def test_every_name_is_in_the_first_request(observed, agent):
    names = [*DESCRIPTIONS, UNLISTED, ADDED_LATER]
    assert observed.before.requests[agent].lacks(names) == {UNLISTED, ADDED_LATER}
    assert observed.after.requests[agent].lacks(names) == set()


@each_agent
def test_the_menu_comes_once(observed, agent):
    assert observed.after.requests[agent].text.count(UNLISTED) == 1


@pytest.mark.parametrize(
    ("agent", "most_growth"), [("claude-code", -15_000), ("codex", 5000), ("gemini", 5000)]
)
def test_the_request_shrinks_or_hardly_grows(observed, agent, most_growth):
    before, after = observed.before.requests[agent], observed.after.requests[agent]
    assert after.characters - before.characters <= most_growth


def test_the_description_of_a_projects_skill_gets_past_the_budget(observed):
    assert TEAMS_DESCRIPTION in observed.after.requests["claude-code"].text


@each_agent
def test_a_fitting_prompt_gets_a_suggestion_and_small_talk_gets_none(observed, agent):
    assert f'- "{WANTED}": "Records' in observed.fitting[agent].text
    assert "may fit this request" not in observed.after.requests[agent].text


def test_a_slash_command_still_gets_its_arguments_and_its_folder(observed):
    folder = observed.home / ".claude/skills" / WANTED
    expanded = f"Work on <the north row> with the forms in <{folder}>."
    assert expanded in observed.called["claude-code", WANTED].text


def test_codex_still_loads_a_skill_by_its_name(observed):
    assert "with the forms in" in observed.called["codex", WANTED].text


@pytest.mark.parametrize("agent", ["claude-code", "codex"])
def test_a_skill_that_was_added_later_can_be_called_by_its_name(observed, agent):
    assert "Pull it tight." in observed.called[agent, ADDED_LATER].text


@each_agent
def test_with_sks_gone_the_agent_still_lists_its_skills(observed, agent):
    assert entries_in(observed.gone[agent]).keys() >= {*DESCRIPTIONS, ADDED_LATER}
    assert UNLISTED not in observed.gone[agent].text


@each_agent
def test_undo_brings_the_listing_back(observed, agent):
    before, undone = observed.before.requests[agent], observed.undone.requests[agent]
    assert entries_in(undone).keys() >= entries_in(before).keys()
    assert len(described_in(undone)) >= len(described_in(before)) - 1  # two skills are new


@each_agent
@pytest.mark.parametrize("when", ["before", "after"])
def test_status_is_within_a_quarter_of_the_cost(observed, agent, when):
    stage = getattr(observed, when)
    entries = entries_in(stage.requests[agent])
    sent = "".join(text for name, text in entries.items() if name in stage.installed[agent])
    measured = len(sent.encode()) / BYTES_IN_A_TOKEN
    assert stage.status[agent]["tokens"] == pytest.approx(measured, rel=0.25)


@each_agent
def test_status_knows_which_agent_lists_names_alone(observed, agent):
    has_none = not described_in(observed.before.requests[agent])
    assert observed.before.status[agent]["names_only"] == has_none


@pytest.mark.parametrize("agent", ["claude-code", "gemini"])
def test_status_is_within_a_quarter_of_the_dropped_descriptions(observed, agent):
    dropped = DESCRIPTIONS.keys() - described_in(observed.before.requests[agent])
    reported = observed.before.status[agent]["dropped_descriptions"]
    assert reported == pytest.approx(len(dropped), rel=0.25)


@each_agent
def test_status_knows_of_the_connection_and_the_hook(observed, agent):
    before, after = observed.before.status[agent], observed.after.status[agent]
    assert (before["connected"], before["hook"], before["hook_fired"]) == (False, "missing", None)
    assert (after["connected"], after["hook"], after["faults"]) == (True, "installed", [])
    assert after["hook_fired"] is not None
