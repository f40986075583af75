import json
import os
import shutil
import subprocess

import pytest
from support import DATA, SKS, commit, open_terminal, skill, sks, sks_json, tree_of, write

AGENTS = (".agents", ".claude", ".gemini")


@pytest.fixture
def copies(home):
    """The folders of three identical copies, the one in `.agents` first."""
    folders = [skill("pdf", root=home / agent / "skills").parent for agent in AGENTS]
    for folder in folders:
        write(folder / "scripts/merge.sh", "echo merged\n")
    return folders


def agents_files(home):
    return {path: content for agent in AGENTS for path, content in tree_of(home / agent).items()}


@pytest.mark.needs_symlinks
def test_copies_become_symlinks_and_one_restore_undoes_the_run(home, own, copies):
    (home / ".claude/skills/broken").symlink_to("gone")
    (home / ".codex/skills").mkdir(parents=True)
    (home / ".codex/skills/pdf").symlink_to(copies[1])
    before = agents_files(home)
    assert all("sks tidy" in done.stdout + done.stderr for done in (sks("status"), sks("check")))
    result = sks_json("tidy", "--yes", "--json")
    assert [folder.is_symlink() for folder in copies] == [False, True, True]
    for link in (*copies[1:], home / ".codex/skills/pdf"):
        assert os.readlink(link) == "../../.agents/skills/pdf"
    assert result["removed"] == [str(home / ".claude/skills/broken")]
    assert not own.parent.exists()
    assert "sks tidy" not in sks("status").stdout
    assert sks("tidy").stdout == "Nothing to change.\n"
    assert [entry["id"] for entry in sks_json("restore", "--json")] == [result["trash_id"]]
    sks("restore", "tidy")
    assert agents_files(home) == before
    assert sks_json("restore", "--json") == []


def test_without_consent_it_shows_the_plan_and_names_what_it_would_leave(home, copies):
    for agent in AGENTS[:2]:
        skill("style", body=f"As in {agent}", root=home / agent / "skills")
    write(home / ".claude/skills/notes/SKILL.md", "---\nname: notes\n")
    before = agents_files(home)
    said = sks("tidy", code=1).stderr
    for text in ("Replace ~/.claude/skills/pdf", "The copies of style differ", "notes/SKILL.md"):
        assert text in said.replace(os.sep, "/")
    assert agents_files(home) == before


@pytest.mark.needs_symlinks
@pytest.mark.parametrize(
    "make_different",
    [
        lambda folder: write(folder / "scripts/merge.sh", "echo merged\r\n"),
        lambda folder: (folder / "scripts/merge.sh").chmod(0o755),
        lambda folder: write(folder / ".env", "KEY=secret"),
        lambda folder: write(folder / "notes.txt", ""),
    ],
)
def test_a_copy_that_differs_in_any_way_stays(copies, make_different):
    make_different(copies[1])
    [differing] = sks_json("tidy", "--yes", "--json")["differing"]
    assert differing["versions"] == [[str(copies[0]), str(copies[2])], [str(copies[1])]]
    assert [folder.is_symlink() for folder in copies] == [False, False, True]


@pytest.mark.needs_symlinks
def test_a_terminal_shows_the_diff_and_asks_which_to_keep(copies):
    write(copies[1] / "scripts/merge.sh", "echo \x1b[2J better\n")
    write(copies[1] / ".env", "KEY=secret")
    ours, theirs = open_terminal()
    os.write(ours, b"9\n2\ny\n")
    subprocess.run(
        [*SKS, "tidy"], stdin=theirs, stderr=theirs, stdout=theirs, check=True, timeout=60
    )
    shown = os.read(ours, 65536).decode()
    assert "-echo merged" in shown
    assert "+echo <U+001B>[2J better" in shown
    assert "secret" not in shown
    assert [folder.is_symlink() for folder in copies] == [True, False, True]


@pytest.mark.needs_symlinks
def test_keep_chooses_without_a_terminal(copies):
    write(copies[2] / "notes.txt", "Mine")
    sks("tidy", "--keep", copies[0], "--keep", copies[2], code=2)
    sks("tidy", "--keep", copies[2], "--yes")
    assert (copies[0] / "notes.txt").read_text() == "Mine"


@pytest.mark.needs_symlinks
def test_plugins_projects_and_built_in_skills_are_left_alone(home, project):
    plugin = home / ".claude/plugins/cache/market/kit/1.0.0/skills"
    roots = [
        plugin,
        project / ".claude/skills",
        home / ".codex/skills/.system",
        home / ".agents/skills",
    ]
    for root in roots:
        skill("pdf", root=root)
    (project / ".claude/skills/broken").symlink_to("gone")
    assert sks("tidy", "--yes").stdout == "Nothing to change.\n"


@pytest.mark.needs_symlinks
def test_two_folders_that_are_one_have_no_copies(home):
    skill("pdf", root=home / ".claude/skills")
    (home / ".agents").mkdir()
    (home / ".agents/skills").symlink_to(home / ".claude/skills")
    assert sks("tidy", "--yes").stdout == "Nothing to change.\n"


@pytest.mark.needs_symlinks
def test_the_copy_that_has_more_than_its_files_is_the_one_kept(home, own, copies):
    commit(copies[1])
    write(copies[2] / "node_modules/x/index.js", "")
    result = sks_json("tidy", "--yes", "--json")
    assert copies[0].is_symlink()
    assert len(result["left"]) == 1
    assert (copies[1] / ".git").is_dir()
    assert (copies[2] / "node_modules").is_dir()


@pytest.mark.needs_symlinks
def test_an_installed_copy_is_kept_and_still_updates(own, copies, tmp_path):
    shutil.copytree(copies[0], tmp_path / "source/pdf")
    sks("add", tmp_path / "source")
    sks("tidy", "--yes")
    write(tmp_path / "source/pdf/new.txt", "New")
    sks("update")
    assert all((folder / "new.txt").exists() for folder in copies)
    sks("rm", "pdf", "--yes")
    assert not any(map(os.path.lexists, copies))


@pytest.mark.needs_symlinks
def test_a_copy_stays_if_its_agent_would_lose_something(home):
    claude, shared, codex = (home / agent / "skills" for agent in (".claude", ".agents", ".codex"))
    for root in (claude, shared):
        skill("linking", body="[Rules](../rules.md)", root=root)
    write(claude / "rules.md", "Only here")
    for folder in ("twice", "twice-old"):
        skill("twice", root=claude, folder=folder)
    skill("doubled", root=shared)
    switched_off = skill("doubled", root=codex)
    write(
        home / ".codex/config.toml",
        f'[[skills.config]]\npath = "{switched_off}"\nenabled = false\n',
    )
    result = sks_json("tidy", "--yes", "--json")
    assert (result["linked"], len(result["left"])) == ({}, 3)


@pytest.mark.needs_symlinks
def test_restoring_does_not_overwrite_what_took_a_symlinks_place(copies):
    sks("tidy", "--yes")
    copies[1].unlink()
    skill("pdf", "Rewritten", root=copies[1].parent)
    assert sks_json("restore", "tidy", "--json", code=1)["error"] == "skill_exists"
    sks("restore", "tidy", "--force")
    assert [entry["name"] for entry in sks_json("restore", "--json")] == ["pdf"]


@pytest.mark.needs_symlinks
def test_gathering_moves_skills_to_the_store_and_can_be_undone_after_more_changes(
    home, own, copies
):
    only = skill("only", root=home / ".claude/skills").parent
    write(only / ".env", "KEY=secret")
    assert "only/.env may hold secrets" in sks("tidy", "--gather", "--yes").stderr
    assert all(folder.resolve() == own / folder.name for folder in (*copies, only))
    assert sks("tidy", "--gather").stdout == "Nothing to change.\n"
    write(only / "later.txt", "An edit")
    sks("link", "only", "--agent", "codex")
    sks("restore", "tidy")
    assert not any(folder.is_symlink() for folder in (*copies, only))
    assert (home / ".agents/skills/only/later.txt").read_text() == "An edit"
    assert list(own.iterdir()) == []


@pytest.mark.needs_symlinks
def test_gathering_keeps_links_between_skills_working(home):
    root = home / ".claude/skills"
    write(root / "shared/rules.md", "Rules")
    skill("a", body="[b](../b/SKILL.md)", root=root)
    skill("b", body="[Rules](../shared/rules.md)", root=root)
    skill("c", body="[d](../d/SKILL.md)", root=root)
    skill("d", root=root)
    moved = sks_json("tidy", "--gather", "--yes", "--json")["moved"]
    assert sorted(map(os.path.basename, moved)) == ["c", "d"]


@pytest.mark.needs_symlinks
def test_an_imported_skill_is_still_managed_after_gathering_and_after_undoing(home, own, tmp_path):
    source = skill("pdf", root=tmp_path / "source").parent
    shutil.copytree(source, home / ".agents/skills/pdf")
    entry = {"source": str(tmp_path / "source"), "sourceType": "local"}
    write(home / ".agents/.skill-lock.json", json.dumps({"version": 3, "skills": {"pdf": entry}}))
    sks("import", "--yes")
    for step, command in enumerate([("tidy", "--gather", "--yes"), ("restore", "tidy")]):
        sks(*command)
        assert (own / "pdf").is_dir() == (step == 0)
        write(source / f"{step}.txt", "New")
        sks("update")
        assert (home / f".agents/skills/pdf/{step}.txt").exists()
        sks("install", "--global", "--check")


@pytest.mark.needs_posix
@pytest.mark.parametrize("flags", [(), ("--gather",)])
def test_a_script_keeps_the_files_beside_its_skill(home, flags):
    for agent in (".agents", ".claude"):
        folder = skill("pdf", root=home / agent / "skills").parent
        write(folder / "bin/run.sh", '. "$(dirname "$0")/../../_shared/lib.sh"')
        write(folder.parent / "_shared/lib.sh", f"echo {agent}")
    sks("tidy", "--yes", *flags)
    for agent in (".agents", ".claude"):
        assert (
            subprocess.check_output(["sh", home / agent / "skills/pdf/bin/run.sh"], text=True)
            == f"{agent}\n"
        )


@pytest.mark.needs_symlinks
def test_the_chosen_copy_takes_the_place_of_the_one_in_the_store(home, own, copies):
    skill("pdf", "The store's", root=own)
    before = agents_files(home) | tree_of(own)
    sks("tidy", "--keep", copies[1], "--yes")
    assert all(folder.resolve() == own / "pdf" for folder in copies)
    assert (own / "pdf/scripts/merge.sh").exists()
    sks("restore", "tidy")
    assert agents_files(home) | tree_of(own) == before


@pytest.mark.needs_symlinks
def test_gathering_is_undone_when_one_folder_is_a_symlink_to_another(home):
    skill("a", root=home / ".agents/skills/docs")
    skill("b", root=home / ".agents/skills")
    skill("docs", root=home / ".gemini/skills")
    (home / ".claude").mkdir()
    (home / ".claude/skills").symlink_to("../.agents/skills")
    before = agents_files(home)
    assert "is taken" in sks("tidy", "--gather", "--yes").stderr
    sks("restore", "tidy")
    assert agents_files(home) == before


@pytest.mark.needs_symlinks
def test_version_1_of_a_runs_records_loads(home, own):
    stored = DATA / "stored/tidy"
    entry = home / ".local/share/skillscripts/trash/20270102-120000-000000"
    write(
        entry / "entry.json", (stored / "entry.json").read_text().replace("/home/user", str(home))
    )
    write(own.parent / "skillscripts.lock", (stored / "skillscripts.lock").read_text())
    skill("pdf", root=entry / ".sks-items", folder="0-pdf")
    skill("pdf", more="disable-model-invocation: true\n", root=own)
    (home / ".codex").mkdir()
    sks("install", "--global")
    assert "enabled = false" in (home / ".codex/config.toml").read_text()
    sks("restore", "tidy")
    assert all((home / agent / "skills/pdf").resolve().parent != own for agent in AGENTS[:2])
    assert all((home / agent / "skills/pdf/SKILL.md").exists() for agent in AGENTS[:2])
