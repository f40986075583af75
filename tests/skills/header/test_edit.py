import os
import stat

import pytest
import skills_ref
from hypothesis import given
from hypothesis import strategies as st
from support import found, global_config, script, skill, sks, sks_json, tree_of, write

from sks import SksError
from sks.base import textfile
from sks.skills import header
from sks.skills.header import edit


def retag(lines, tags, path="a/SKILL.md"):
    before = f"---\nname: a\n{lines}description: b\n---\n"
    after = edit.set_tags(before.encode(), path, tags).decode()
    return (
        after.removeprefix("---\nname: a\n").replace("description: b\n", "").removesuffix("---\n")
    )


@pytest.mark.parametrize(
    ("before", "tags", "after"),
    [
        ("Tags: [x, y]  # why\n", ["y", "no"], 'Tags: [y, "no"]  # why\n'),
        ("tags: x, y\n", ["x", "y", "z"], 'tags: "x, y, z"\n'),
        ("tags:\n- x # one\n# gap\n- 'y' # two\n", ["y", "z"], "tags:\n# gap\n- 'y' # two\n- z\n"),
        ("metadata:\n    a: b\n", ["x"], "metadata:\n    a: b\n    tags: x\n"),
        ("metadata:\n  h:\n    tags: [x]\n", ["z"], "metadata:\n  h:\n    tags: [z]\n"),
        ("metadata: {a: b}\n", ["x"], "metadata: {a: b}\ntags: [x]\n"),
        ("", ["x"], "metadata:\n  tags: x\n"),
        ("metadata:\n  tags: x\n", [], ""),
        ("tags:\n", ["x"], "tags: [x]\n"),
    ],
)
def test_tags_stay_where_and_as_they_are_written(before, tags, after):
    assert retag(before, tags) == after


@pytest.mark.parametrize(
    "text",
    ["---\n{name: a, description: b}\n---\n", "---\nname: a\ndescription: b\n", "# No header\n"],
)
def test_a_header_that_cannot_be_edited_safely_is_refused(text):
    with pytest.raises(SksError):
        edit.set_disabled(text.encode(), "a/SKILL.md", True)


ENTRIES = [
    ["# a comment"], [""], ["version: 1.10  # pinned"], ["notes: |", "  one", "", "  two"],
    ["broken: a: b"], ["args:", "  tags:", "    type: string"], ["metadata:", "  owner: é"],
]  # fmt: skip


@given(
    entries=st.permutations([*ENTRIES, ["name: a"], ["description: b"]]),
    marker=st.sampled_from(["", "# ", "#", "//! ", " * ", "REM "]),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    tail=st.sampled_from(["", "\n", "\nbody é\r\n---\n"]),
    tags=st.lists(
        st.text("abé:#[]' ", min_size=1).filter(lambda tag: tag == tag.strip(" '")), unique=True
    ),
)
def test_an_edit_and_its_reverse_restore_every_byte(entries, marker, end, encoding, tail, tags):
    lines = ["---", *(line for entry in entries for line in entry), "---"]
    data = (end.join(marker + line for line in lines) + tail).encode(encoding)
    disabled = edit.set_disabled(data, "x.md", True)
    tagged = edit.set_tags(disabled, "x.md", tags)
    read, _ = header.parse_header(textfile.decode(tagged), "x.md")
    assert (read.disabled, read.tags) == (True, tags)
    assert edit.set_disabled(edit.set_tags(tagged, "x.md", []), "x.md", False) == data


@pytest.mark.needs_symlinks
def test_mode_and_symlinks_survive(tmp_path):
    real = script("a", root=tmp_path / "elsewhere")
    real.chmod(0o750)
    os.link(real, hard := tmp_path / "hard")
    os.makedirs("skills")
    os.symlink(real, "skills/a.py")
    sks("trust", "--yes")
    sks("disable", "a")
    assert os.path.islink("skills/a.py")
    assert stat.S_IMODE(real.stat().st_mode) == 0o750
    assert "disable-model-invocation: true" in hard.read_text()
    assert found("a") == []
    assert sks_json("enable", "a", "--json")["changed"]
    assert found("a") == ["a"]


@pytest.fixture
def taggable(tmp_path):
    global_config("allowed_tags: tags.md")
    write(tmp_path / "home/.config/skillscripts/tags.md", "- ops\n- disk\n")
    return skill("a")


def test_a_refused_tag_and_a_dry_run_change_nothing(taggable, tmp_path):
    before = tree_of(tmp_path)
    assert "odd" in sks("tag", "a", "--add", "odd", code=1).stderr
    sks("tag", "a", "--add", "ops", "--dry-run")
    assert tree_of(tmp_path) == before


def test_tagging_keeps_a_skill_valid(taggable):
    assert sks_json("tag", "a", "--add", "ops,disk", "--json")["tags"] == ["ops", "disk"]
    assert sks_json("tag", "a", "--remove", "OPS", "--json")["tags"] == ["disk"]
    assert skills_ref.validate(taggable.parent) == []


@pytest.mark.needs_posix
def test_edit_opens_the_editor_and_reports_what_broke():
    skill("a")
    editor = write("editor.sh", 'printf -- "---\\nname: a\\n---\\n" > "$1"')
    done = sks("edit", "a", env=os.environ | {"EDITOR": f"sh {editor}"})
    assert "missing-description" in done.stderr
