"""Projects share the index of the user's skills, and rank as they would without sharing."""

import os
import random
import time
from pathlib import Path

import pytest
from support import found, skill, write

from sks import Library
from sks.search.index import scan, segments

WORDS = "audio chart deploy image merge query report table video".split()


@pytest.fixture(autouse=True)
def library_of_the_user(own, monkeypatch):
    monkeypatch.setattr(segments, "_MIN_SKILLS_TO_SHARD", 20)
    generator = random.Random(0)
    for number in range(60):
        description = " ".join(generator.choices(WORDS, k=2))
        skill(f"{generator.choice(WORDS)}-{number}", description, root=own)
    skill("twin", "merge audio", root=own)
    skill("rival", "merge audio", root=own)


def enter(folder, **skills):
    (folder / ".git").mkdir(parents=True, exist_ok=True)
    os.chdir(folder)
    for name, description in skills.items():
        skill(name, description)
    time.sleep(0.05)  # a file that is newer than a tick of its clock is read again
    return Library().sync()


def files_of(snapshot):
    return {path.stat().st_ino for path in Path(snapshot.folder).glob("*.idx")}


def answers():
    library = Library()
    hits = [library.search(query, limit) for query in [*WORDS, "twin", "rival"] for limit in (1, 4)]
    ranked = [[(hit.skill.path, hit.score, hit.has_name_conflict) for hit in some] for some in hits]
    return ranked, [one.to_row() for one in library.skills()]


def test_a_new_project_reads_and_writes_only_its_own_skill(tmp_path, own):
    first = files_of(enter(tmp_path / "first", otters="Counts otters"))
    second = enter(tmp_path / "second", seals="Counts seals")
    assert (second.state.files_read, len(files_of(second) - first)) == (1, 1)
    assert [hit.skill.name for hit in Library().search("counts")] == ["seals"]
    skill("newcomer", root=own)
    second = files_of(enter(tmp_path / "second"))
    assert len(files_of(enter(tmp_path / "first")) - second) == 1


def test_rankings_equal_those_of_a_fresh_unsharded_index(tmp_path, monkeypatch):
    projects = [
        {"zebra": "merge audio", "aardvark": "image table"},
        {"twin": "merge audio", "rival": "chart"},
        {},
    ]
    shared = []
    for number, skills in enumerate(projects):
        enter(tmp_path / str(number), **skills)
        shared.append(answers())
    monkeypatch.setattr(segments, "_MIN_SKILLS_TO_SHARD", 1000)
    for number, expected in enumerate(shared):
        os.chdir(tmp_path / str(number))
        Library().sync(rebuild=True)
        assert answers() == expected


def test_a_projects_override_hides_a_skill_in_no_other_project(tmp_path, home):
    skill("otters", root=home / ".claude/skills")
    for name in ("first", "second", "first"):
        enter(tmp_path / name)
        assert found("otters") == ["otters"]
    settings = write(".claude/settings.local.json", '{"skillOverrides": {"otters": "off"}}')
    for name, expected in [("first", []), ("second", ["otters"])] * 2:
        enter(tmp_path / name)
        assert found("otters") == expected
    settings.unlink()
    os.chdir(tmp_path / "first")
    assert found("otters") == ["otters"]


def test_a_project_edit_is_found_even_when_the_library_is_too_large_to_recheck(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(scan, "MAX_WATCHED", 10)
    enter(tmp_path / "first", otters="Counts otters")
    skill("otters", "Counts okapi by video")
    assert found("okapi video")[0] == "otters"
