"""Scanning, `add`, `add --list`, `link` and `check` agree on what is a skill."""

import json
import os

import pytest
from support import commit, git, listed, script, skill, sks, write
from support.changing import add, do

from sks import Library
from sks.author.link import link_skills
from sks.install.choose_skills import list_installable

HEADER = "---\nname: other\ndescription: Something else\n---\n"
COMMENT = "".join(f"# {line}\n" for line in HEADER.splitlines())
POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"


@pytest.fixture
def source(tmp_path):
    """A folder with one skill, `main`."""
    skill("main", "Canonical", root=tmp_path / "source/skills")
    return tmp_path / "source"


def listing(source):
    """Return the description of each skill on offer by its name, and all that was said."""
    said = []
    library = Library()
    library.notify = said.append
    found = list_installable(library, str(source))
    return {candidate.name: candidate.description for candidate in found}, "\n".join(said)


NO_SKILLS = {
    "agents/other.md": HEADER,
    "plugin/commands/git/other.md": HEADER,
    ".github/prompts/other.md": HEADER,
    "other.instructions.md": HEADER,
    "CLAUDE.md": HEADER,
    "other.mdc": HEADER,
    "other.md": HEADER.replace("name:", "tools: Read\nname:"),
    "main/references/other.md": HEADER,
    "main/tests/fixtures/other/SKILL.md": HEADER,
    "main/tests/broken/SKILL.md": "---\nname: [\n",
    "main/Examples/SKILL.md": HEADER,
    "main/examples/other.py": COMMENT,
    "main/.claude/skills/other/SKILL.md": HEADER,
    "a.js": f"const a = `{HEADER}`;\nconst b = `{HEADER}`;\n",
    "b.js": f"write(\n  path,\n  `{HEADER}`,\n);\n",
    "c.ts": f"const c = {{\n  text: dedent`Title\n{HEADER}`}};\n",
    "a.py": f'TEXT = """{HEADER}"""\nMORE = """{HEADER}"""\n',
    "b.py": f'def f():\n    return """\\\n{COMMENT}"""\n',
    "a.rs": f'let text = r#"\n{HEADER}"#;\n',
    "a.rb": f"text = <<~TEXT\n{HEADER}TEXT\n",
    "a.sh": f"text='\n{HEADER}'\n",
    "a.lua": f"local text = [[\n{HEADER}]]\n",
}


@pytest.mark.parametrize("path", NO_SKILLS)
def test_a_non_skill_is_neither_scanned_nor_installable(path, own):
    skill("main", root=own)
    write(own / path, NO_SKILLS[path])
    assert listed() == ["main"]
    assert not Library().problems()
    assert list(listing(own)[0]) == ["main"]


@pytest.mark.parametrize("name", ["tests", "examples", "agents"])
@pytest.mark.parametrize("place", ["", "skills", "skills/main"])
def test_a_skill_may_have_the_name_of_such_a_folder(source, name, place):
    skill(name, root=source / place)
    add(source)
    assert listed() == list(listing(source)[0]) == sorted(["main", name])


@pytest.mark.needs_symlinks
@pytest.mark.parametrize("take", [add, lambda source: do(link_skills, Library(), str(source))])
def test_add_list_shows_exactly_what_gets_installed(source, take):
    skill("inner", root=source / "skills/main")
    script("helper", root=source / "skills/main/scripts")
    skill("fixture", root=source / "skills/main/tests")
    skill("demo", root=source / "examples")
    skill("upkeep", root=source / ".claude/skills")
    take(source)
    assert listed() == list(listing(source)[0]) == ["helper", "inner", "main", "upkeep"]


@pytest.mark.needs_symlinks
def test_a_bundled_example_counts_once_it_is_linked_or_alone(source, own):
    demo = skill("zeta", root=source / "skills/main/examples")
    do(link_skills, Library(), str(source))
    do(link_skills, Library(), str(demo.parent))
    assert listed() == ["main", "zeta"]
    (own / "zeta").unlink()
    assert [found.name for found in Library().skills()] == ["main"]
    (source / "skills/main/SKILL.md").unlink()
    assert listed() == ["zeta"]


@pytest.mark.parametrize("place", ["examples", "tests", ".claude/skills", "dist", "docs/ja/skills"])
def test_the_canonical_copy_wins_and_the_other_is_reported(source, place):
    skill("main", "Copy", root=source / place)
    offers, said = listing(source)
    assert offers == {"main": "Canonical"}
    assert f"--subdir {place}/main --as" in said


@pytest.mark.parametrize("place", ["examples", ".claude/skills"])
def test_a_sources_only_skills_are_installed_wherever_they_are(tmp_path, place):
    skill("only", root=tmp_path / "source" / place)
    assert listing(tmp_path / "source") == ({"only": "Does a thing"}, "")


@pytest.mark.needs_symlinks
def test_identical_copies_and_symlinks_give_no_warning(source):
    skill("main", "Canonical", root=source / ".claude/skills")
    (source / "alias").symlink_to("skills/main")
    assert listing(source) == ({"main": "Canonical"}, "")


def test_a_manifest_says_which_copy_is_meant(source):
    skill("main", "Declared", root=source / "examples/kit")
    plugins = [{"name": "kit", "source": "./examples", "skills": ["./kit/main"]}]
    plugins.append({"name": "far", "source": {"source": "github", "repo": "o/far"}})
    write(source / ".claude-plugin/marketplace.json", "\ufeff" + json.dumps({"plugins": plugins}))
    offers, said = listing(source)
    assert offers == {"main": "Declared"}
    assert "sks add o/far" in said


@pytest.mark.parametrize("lock", ["", "skills-lock.json", "skillscripts.lock"])
def test_internal_and_third_party_skills_are_installed_only_when_named(source, lock):
    more = "" if lock else "metadata:\n  internal: true\n"
    held = skill("held", more=more, root=source / ".agents/skills")
    script("helper", root=held.parent / "scripts")
    if lock:
        write(source / lock, json.dumps({"skills": {"held": {"source": "o/r"}, "main": {}}}))
    offers, said = listing(source)
    assert list(offers) == ["main"]
    assert "--skill held" in said
    sks("add", source, "--skill", "held")
    assert listed() == ["held", "helper"]


@pytest.mark.needs_symlinks
def test_what_cannot_be_installed_is_reported(source):
    skill("big", body="x" * 2_000_000, root=source / "skills")
    write(source / "skills/pointer/SKILL.md", POINTER)
    write(source / "skills/main/model.bin", POINTER)
    (source / "skills/dead").symlink_to("gone")
    (source / "skills/out").symlink_to(skill("out", root=source.parent / "private").parent)
    offers, said = listing(source)
    assert list(offers) == ["main"]
    for words in (
        "big/SKILL.md",
        "pointer/SKILL.md",
        "model.bin",
        "broken symlink",
        "out is a symlink out",
    ):
        assert words in said


def test_a_submodule_is_named_with_its_url(source):
    write(source / ".gitmodules", '[submodule "t"]\n\tpath = team\n\turl = https://u:p@host/t\n')
    commit(source)
    head = git(source, "rev-parse", "HEAD")
    git(source, "update-index", "--add", "--cacheinfo", f"160000,{head},team")
    (source / "team").mkdir()
    commit(source)
    assert "`sks add https://host/t`" in listing(source.as_uri())[1]


@pytest.mark.needs_symlinks
def test_a_symlink_inside_the_source_is_offered(source):
    write(source / "docs/guide.md", HEADER)
    (source / "skills/other").mkdir()
    (source / "skills/other/SKILL.md").symlink_to("../../docs/guide.md")
    skill("demo", root=source / "examples")
    (source / "skills/demo").symlink_to("../examples/demo")
    offers, said = listing(source)
    assert (list(offers), said) == (["demo", "main", "other"], "")


def test_many_omissions_are_counted(source):
    for number in range(25):
        skill(f"demo{number}", root=source / "examples")
    assert "5 more tests and examples" in listing(source)[1]


def test_a_registry_id_finds_its_skill(source, own):
    skill("Node.js Patterns", root=source / "skills", folder="node")
    sks("add", source, "--skill", "nodejs-patterns")
    assert os.listdir(own) == ["node.js-patterns"]


def test_check_explains_each_verdict():
    skill("main")
    fixture = skill("fixture", root="skills/main/tests")
    agent = write("skills/agents/other.md", HEADER)
    held = skill("held", more="metadata:\n  internal: true\n")
    assert "part of the skill" in sks("check", fixture, code=1).stdout
    assert "subagent" in sks("check", agent, code=1).stdout
    assert "marked as internal" in sks("check", held).stdout
    assert "fixture" not in sks("check", "skills/main").stdout
