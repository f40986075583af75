import os
import time

import pytest
from support import script, skill, sks, sks_json, write

from sks import Library, SksError
from sks.skills import bundle
from sks.skills.document import SkillDocument

BODY = """\
# Title

Intro.

## Instructions

Step.

```sh
# not a heading
```

### Detail

More.

Examples
--------

Sample.
"""


def section(name, body=BODY):
    skill("a", body=body)
    return SkillDocument.read(Library().get("a")).section(name)


def test_sections_follow_markdown():
    assert section("instructions") == BODY[BODY.index("## Ins") : BODY.index("\n\nExamples")]
    assert section("DETAIL", BODY.replace("\n", "\r\n")) == "### Detail\n\nMore."
    assert section("examples") == "Examples\n--------\n\nSample."
    assert section("instructions", "Do it.\n\n## Example 1\n\nx\n") == "Do it."
    assert "Do it." in section("instructions", "Do it.\n\n## CI instructions\n")
    assert section("examples", "# Example\n# Examples\n# Other") == "# Example\n\n# Examples"
    with pytest.raises(SksError, match="Title, Instructions, Detail, Examples"):
        section("not a heading")


def test_show_prints_text_or_details():
    path = skill("a", more="version: 1.10\n", body=BODY)
    for name in ("scripts/run.py", "scripts/.env", "notes.txt"):
        write(f"skills/a/{name}", "x\n")
    assert sks("show", "a").stdout == sks("show", path.parent).stdout == path.read_text()
    done = sks("show", "a", "--max-lines", "2")
    assert (done.stdout, "were cut" in done.stderr) == ("---\nname: a\n", True)
    details = sks_json("show", "a", "--json")
    assert details["header"]["version"] == "1.10"
    assert (details["files"], details["locations"]) == (["scripts/run.py"], [str(path)])
    assert details["tokens"] > 20
    assert sks("show", "a", "--file", "notes.txt").stdout == "x\n"


@pytest.mark.needs_symlinks
@pytest.mark.parametrize(
    "relative",
    [
        "../b/SKILL.md",
        "out",
        "dir/secret",
        ".env",
        "to-hidden",
        ".git/config",
        "/etc/passwd",
        "a\0",
    ],
)
def test_bundled_files_stay_inside_the_skill(tmp_path, relative):
    skill("a")
    skill("b")
    write("skills/a/.env", "secret")
    write("skills/a/.git/config", "secret")
    os.symlink(write(tmp_path / "outside/secret", "secret"), "skills/a/out")
    os.symlink(tmp_path / "outside", "skills/a/dir")
    os.symlink(".env", "skills/a/to-hidden")
    found = Library().get("a")
    with pytest.raises(SksError, match="not bundled"):
        bundle.read_file(found, relative)
    assert bundle.list_files(found) == ["SKILL.md"]


def test_a_loose_script_bundles_nothing():
    script("a")
    write("skills/notes.txt", "x")
    assert "has no bundled files" in sks("show", "a", "--file", "notes.txt", code=1).stderr


def test_unknown_and_ambiguous_names(own):
    theirs, mine = skill("deploy", "Theirs"), skill("deploy", "Mine", root=own)
    assert "Did you mean deploy?" in sks("show", "deplyo", code=1).stderr
    done = sks("show", "deploy")
    assert "Theirs" in done.stdout
    assert f"shadows {mine}" in done.stderr
    for command in (["disable"], ["rm", "--yes"], ["run"], ["tag", "--add", "x"]):
        refusal = sks(*command, "deploy", code=1).stderr
        assert str(theirs) in refusal
        assert str(mine) in refusal


def test_a_skill_md_at_the_top_of_a_project_does_not_bundle_the_project():
    write("skillscripts.yaml", "scan_paths: [.]")
    write("SKILL.md", "---\nname: top\ndescription: x\n---\n")
    for name in ("credentials.json", "scripts/run.sh"):
        write(name, "x")
    assert bundle.list_files(Library().get("top")) == ["SKILL.md", "scripts/run.sh"]
    sks("show", "top", "--file", "credentials.json", code=1)


@pytest.mark.parametrize("suffix", ["md", "markdown", "MDX"])
def test_every_markdown_extension_is_treated_as_markdown_by_every_command(suffix):
    write(f"skills/a.{suffix}", "---\nname: a\ndescription: b\n---\n# Steps\n\nGo.\n")
    assert SkillDocument.read(Library().get("a")).section("steps") == "# Steps\n\nGo."
    assert sks_json("export", "--format", "mcp") == []


@pytest.mark.needs_symlinks
@pytest.mark.parametrize("linked", ["references/r.md", "references"])
def test_a_skill_symlinked_by_stow_has_all_its_files(home, linked):
    real = skill("a", root=home / "dotfiles").parent
    write(real / "references/r.md", "Reference\n")
    stowed = home / ".claude/skills/a"
    for name in ("SKILL.md", linked):
        (stowed / name).parent.mkdir(parents=True, exist_ok=True)
        (stowed / name).symlink_to(real / name)
    (stowed / "other").symlink_to(write(home / "dotfiles/secret", "x"))
    assert sks("show", "a", "--file", "references/r.md").stdout == "Reference\n"
    assert bundle.list_files(Library().get("a")) == ["SKILL.md", "references/r.md"]


def test_a_name_typed_in_nfc_finds_its_nfd_form():
    typed, stored = "caf\u00e9", "cafe\u0301"
    skill(stored, more=f"tags: [{stored}]\n", body=f"# {stored}\n", root=f"skills/{stored}")
    write(f"skills/{stored}/{stored}/{stored}.md", "Menu\n")
    assert sks("show", typed, "--section", typed).stdout == f"# {stored}\n"
    assert sks("show", typed.upper(), "--file", f"{typed}.md").stdout == "Menu\n"
    assert len(sks_json("search", typed, "--tag", typed)) == 1
    assert sks_json("tree", typed, "--json")["count"] == 1


def test_paths_accepts_a_single_path(tmp_path):
    path = skill("a", root=tmp_path / "srv")
    for paths in (str(tmp_path / "srv"), tmp_path / "srv"):
        assert Library(paths=paths).paths == [str(tmp_path / "srv")]
    assert Library().get(path).name == "a"


def test_the_summary_names_arguments_that_are_declared_as_a_list():
    script("a", more="args: [width, {name: height, type: integer}]")
    assert "Arguments: width, height" in sks("show", "a", "--section", "summary").stdout


def test_a_cached_summary_follows_edits_to_the_file():
    for title in ("One", "Two"):
        skill("notes", more=f"license: {title}\n", body=f"# {title}\n")
        time.sleep(0.05)
        for _ in range(2):
            shown = sks_json("show", "notes", "--section", "summary", "--json")
            assert shown["content"].endswith(f"Sections: {title}")
            assert shown["header"]["license"] == title
