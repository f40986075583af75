import subprocess

from support import (
    SKS,
    skill,
    sks,
    sks_json,
    write,
)
from support.changing import do

from sks import Library
from sks.author.tags import parse_tags, replace_tags

ODD_TAGS = '["x, y", x, y, "two  spaces", Twin, twin, "a,b"]'


def test_concurrent_edits_are_all_kept():
    skill("a")
    quiet = subprocess.DEVNULL
    running = [
        subprocess.Popen([*SKS, "tag", "a", "--add", tag], stdout=quiet, stderr=quiet)
        for tag in "vwxyz"
    ]
    assert [process.wait() for process in running] == [0] * 5
    assert sorted(Library().get("a").tags) == list("vwxyz")


def test_setting_a_skills_own_tags_again_changes_nothing():
    write("skillscripts.yaml", "scan_paths: [skills]\nallowed_tags: [other]")
    path = skill("a", more=f"tags: {ODD_TAGS}\n")
    before = path.read_bytes()
    library = Library()
    found = library.get("a")
    do(replace_tags, library, found, found.tags[::-1])
    do(replace_tags, library, found, parse_tags(", ".join(found.tags), found.tags))
    sks("tag", "a", *(f"--add={tag}" for tag in found.tags))
    assert path.read_bytes() == before


def test_one_tag_can_be_added_or_removed_at_a_time():
    skill("a", more=f"tags: {ODD_TAGS}\n")
    library = Library()
    own = library.get("a").tags
    assert parse_tags(", ".join([*own, "new"]), own) == [*own, "new"]
    assert sks_json("tag", "a", "--remove", "x, y", "--json")["tags"] == own[1:]
    assert do(replace_tags, library, library.get("a"), ["twin", "p, q"]) == ["twin", "p, q"]
