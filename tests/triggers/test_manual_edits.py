"""`sks triggers add` and `remove`."""

import pytest
import yaml
from support import DATA, read_sample, skill, sks, sks_json, tree_of, write
from support.changing import do

from sks import Library
from sks.triggers import manual_edits

LIBRARY = yaml.safe_load((DATA / "ranking/library.yaml").read_text())
PROMPTS = yaml.safe_load((DATA / "ranking/prompts.yaml").read_text())
TRIGGER = "make the thing go live for everyone"


def suggested(prompt, start=None):
    return [hit.skill.name for hit in Library(start).suggest(prompt, threshold=0.8)]


@pytest.mark.parametrize("local", [[], ["--local"]])
def test_an_added_trigger_finds_its_skill_until_it_is_removed(local):
    skill("deploy", "Ships the app")
    skill("other")
    assert suggested(TRIGGER) == []
    assert len(sks_json("triggers", "add", "deploy", TRIGGER, "--json", *local)["files"]) == 1
    assert sks_json("triggers", "add", "deploy", TRIGGER.upper(), "--json", *local)["files"] == []
    for typed in (TRIGGER, f"{TRIGGER.title()}!", "make the thing go live, evryone"):
        assert suggested(typed) == ["deploy"]
    sks("triggers", "remove", "deploy", f"{TRIGGER}.")
    assert suggested(TRIGGER) == []
    assert "no such trigger" in sks("triggers", "remove", "deploy", TRIGGER, code=2).stderr


def test_a_trigger_of_everyday_words_finds_itself():
    skill("deploy", "Ships the app")
    sks("triggers", "add", "deploy", "do it again")
    assert suggested("Do it again.") == ["deploy"]


def test_an_added_trigger_survives_a_changed_description_and_an_import(own):
    skill("deploy", "Ships the app", root=own)
    sks("triggers", "add", "deploy", TRIGGER)
    skill("deploy", "Quite another wording", root=own)
    sks("triggers", "import", "-", stdin='{"name": "deploy", "triggers": ["release"]}')
    assert suggested(TRIGGER) == ["deploy"]


def test_a_trigger_is_added_to_copies_in_two_agents_folders(home):
    for folder in (".claude", ".agents"):
        skill("deploy", root=home / folder / "skills")
    sks("triggers", "add", "deploy", TRIGGER)
    assert [list(one.triggers) for one in Library().skills()] == [[TRIGGER], [TRIGGER]]


def test_a_same_named_skill_in_another_project_does_not_get_the_trigger(tmp_path):
    skill("deploy", "Ships the app")
    skill("deploy", "Places troops", root=tmp_path / "other/skills")
    sks("triggers", "add", "deploy", TRIGGER)
    assert suggested(TRIGGER, tmp_path / "other") == []


def test_bad_text_and_a_dry_run_write_nothing(tmp_path):
    skill("deploy", more="triggers: [from the header]\n")
    before = tree_of(tmp_path)
    for text in (" ", "x" * 301, "a\x1b[2J"):
        sks("triggers", "add", "deploy", text, code=2)
    sks("triggers", "add", "deploy", TRIGGER, "--dry-run")
    assert tree_of(tmp_path) == before
    assert "header" in sks("triggers", "remove", "deploy", "from the header", code=1).stderr


def test_no_trigger_lowers_the_confidence_of_another_prompt():
    for name, (description, body) in LIBRARY.items():
        skill(name, description, body=body)
    library = Library()

    def confidence(prompt, name):
        hits = library.suggest(prompt, 10, threshold=0)
        return next(hit.confidence for hit in hits if hit.skill.name == name)

    for prompt, name in PROMPTS.items():
        first_word = prompt.split()[0]
        for trigger in (TRIGGER, f"{first_word} and a great many unrelated words") if name else ():
            before = confidence(prompt, name)
            do(manual_edits.add_trigger, library, library.find_one(name), trigger)
            assert confidence(prompt, name) >= before


def test_the_stored_samples_of_added_triggers_load(home, own, project):
    samples = DATA / "stored/taught"
    text = read_sample("taught/triggers.json")
    write(home / ".local/share/skillscripts/triggers.json", text)
    write("skillscripts.triggers.json", (samples / "skillscripts.triggers.json").read_bytes())
    skill("deploy")
    skill("notes", root=own)
    triggers = [sorted(one.triggers) for one in Library().skills()]
    assert triggers == [["put it live", "ship it"], ["jot this down"]]
