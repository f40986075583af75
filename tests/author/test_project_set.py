import json

import pytest
from support import DATA, commit, found, git, skill, sks, sks_json, tree_of, write
from support.clients import call, in_process

from sks import Library

CLAUDE, GEMINI = ".claude/settings.local.json", ".gemini/settings.json"
ONLY_WEB = ("enable", "--tag", "web", "--only", "--local")


@pytest.fixture(autouse=True)
def skills(home, own, project):
    for agent in (".claude", ".agents"):
        skill("css", "Styles a page", "tags: [web]\n", root=home / agent / "skills")
        skill("deploy", "Deploys the service", root=home / agent / "skills")
    skill("invoices", "Writes invoices", root=own)
    skill("seed", "Seeds the database", root=".claude/skills")
    (home / ".gemini").mkdir()
    (home / ".codex").mkdir()
    commit(project)


def enabled(start=None):
    return sorted({one.name for one in Library(start).skills() if not one.disabled})


def read(path):
    with open(path) as file:
        return json.load(file)


def test_a_set_reaches_agents_edits_no_skill_and_is_undone_exactly(home, project, tmp_path):
    skills_before, project_before = tree_of(home / ".claude"), tree_of(project)
    said = sks(*ONLY_WEB).stderr
    assert "Codex still lists 1 " in said
    assert enabled() == ["css", "seed"]
    assert enabled(tmp_path / "tmp") == ["css", "deploy", "invoices"]
    assert read(CLAUDE) == {"skillOverrides": {"deploy": "user-invocable-only"}}
    assert read(GEMINI) == {"skills": {"disabled": ["deploy"]}}
    assert tree_of(home / ".claude") == skills_before
    assert git(project, "status", "--porcelain") == ""
    project_before[str(project / ".git/index")] = (project / ".git/index").read_bytes()
    sks("enable", "--all", "--local")
    assert enabled() == ["css", "deploy", "invoices", "seed"]
    assert tree_of(project) == project_before


@pytest.mark.anyio
async def test_search_the_menu_the_hook_and_mcp_leave_out_the_rest(project):
    def hook():
        event = {"prompt": "use the invoices skill", "cwd": str(project)}
        return sks("sync") and sks("hook", "claude-code", stdin=json.dumps(event)).stdout

    assert "invoices" in hook()
    sks(*ONLY_WEB)
    assert "invoices" not in hook()
    assert found("invoices") == []
    assert "invoices" not in sks("export", "--format", "menu").stdout
    assert "--local" in sks("show", "invoices", "--agent", "codex", code=1).stderr
    async with in_process() as client:
        assert "invoices" not in json.dumps(await call(client, "search_skills"))


def test_status_says_when_only_is_due_and_repeating_it_keeps_later_choices(home):
    sks(*ONLY_WEB)
    sks("enable", "invoices", "--local")
    sks("disable", "css", "--local")
    assert not sks_json("status", "--json")["project_set"]["due"]
    skill("later", root=home / ".claude/skills")
    sks("tag", home / ".claude/skills/deploy", "--add", "web")
    assert sks_json("status", "--json")["project_set"]["pending"] == ["deploy", "later"]
    assert "sks enable --only --local" in sks("status").stdout
    sks("enable", "--only", "--local")
    assert enabled() == ["deploy", "invoices", "seed"]
    assert "--only" not in sks("status").stdout


def test_a_tracked_settings_file_changes_only_with_consent(project):
    team = write(GEMINI, '{"theme": "dark"}\n')
    commit(project)
    assert "git tracks" in sks("disable", "deploy", "--local").stderr
    assert team.read_text() == '{"theme": "dark"}\n'
    assert "deploy" in read(CLAUDE)["skillOverrides"]
    sks("disable", "deploy", "--local", "--yes")
    assert read(GEMINI)["skills"] == {"disabled": ["deploy"]}
    assert "git tracks" in sks("enable", "deploy", "--local").stderr
    sks("enable", "deploy", "--local", "--yes")
    assert team.read_text() == '{"theme": "dark"}\n'


def test_a_projects_skill_is_not_hidden_along_with_the_users_of_that_name():
    skill("deploy", "Deploys this project", root=".claude/skills")
    assert "would also hide another skill" in sks(*ONLY_WEB).stderr
    assert [hit.skill.scope for hit in Library().search("deploy")] == ["project"]
    assert "deploy" not in sks("status", "--json").stderr
    sks("disable", "seed", "--local")
    assert read(CLAUDE) == {"skillOverrides": {"seed": "user-invocable-only"}}


def test_the_users_own_overrides_stay(home):
    write(home / ".claude/settings.json", '{"skillOverrides": {"css": "off"}}')
    mine = write(CLAUDE, '{"skillOverrides": {"deploy": "name-only"}}')
    assert "keeps your own setting" in sks("disable", "css", "deploy", "--local").stderr
    assert mine.read_text() == '{"skillOverrides": {"deploy": "name-only"}}'


def test_worktrees_share_the_set(project, tmp_path):
    git(project, "worktree", "add", tmp_path / "tree")
    sks(*ONLY_WEB, cwd=tmp_path / "tree")
    assert enabled() == enabled(tmp_path / "tree") == ["css", "seed"]
    assert "deploy" in read(CLAUDE)["skillOverrides"]
    assert sks_json("status", "--json")["project_set"][
        "due"
    ]  # Gemini CLI reads each one's own file
    sks("enable", "--all", "--local")
    assert not (tmp_path / "tree" / GEMINI).exists()


def test_each_kind_of_disabling_names_the_other(own):
    sks("disable", "invoices", "--local")
    assert "--local" in sks("enable", "invoices", code=1).stderr
    sks("disable", "invoices")
    assert "sks enable invoices`" in sks("enable", "invoices", "--local", code=1).stderr


@pytest.mark.needs_symlinks
def test_settings_are_never_written_outside_the_project(home, project):
    (project / ".gemini").symlink_to(home / ".gemini")
    assert "outside the project" in sks(*ONLY_WEB).stderr
    assert "not a project" in sks(*ONLY_WEB, cwd=home, code=2).stderr
    assert not (home / GEMINI).exists()


@pytest.mark.parametrize(
    ("command", "code"),
    [
        ("enable --tag wbe --only --local", 1),
        ("enable --only --local", 2),
        ("enable --tag web --only", 2),
        ("enable --all", 2),
        ("enable css --all --local", 2),
        ("disable --local", 2),
    ],
)
def test_a_mistake_changes_nothing(command, code):
    sks(*command.split(), code=code)
    assert enabled() == ["css", "deploy", "invoices", "seed"]


def test_a_damaged_file_hides_nothing_and_is_kept(home):
    path = write(home / ".local/share/skillscripts/project_sets.json", "{")
    assert found("invoices") == ["invoices"]
    assert "project_sets.json" in sks("check", "--all").stdout
    assert sks_json(*ONLY_WEB, "--json", code=1)["error"] == "damaged_file"
    assert path.read_text() == "{"


def test_version_1_of_the_sets_loads(home, project):
    text = (DATA / "stored/project_sets/project_sets.json").read_text()
    write(
        home / ".local/share/skillscripts/project_sets.json",
        text.replace('"/project"', json.dumps(str(project))),
    )
    assert enabled() == ["css", "invoices"]


@pytest.mark.needs_symlinks
def test_a_symlink_in_a_clone_cannot_direct_a_write_into_git(project):
    (project / CLAUDE).symlink_to("../.git/commondir")
    (project / ".mcp.json").symlink_to(".git/commondir")
    sks(*ONLY_WEB)
    sks("connect", "claude-code", code=1)
    assert not (project / ".git/commondir").exists()


@pytest.mark.needs_symlinks
def test_a_project_that_holds_the_users_settings_does_not_change_them(home, project):
    (home / ".gemini").rename(project / ".gemini")
    (home / ".gemini").symlink_to(project / ".gemini")
    assert "symlink" in sks(*ONLY_WEB).stderr
    assert not (home / GEMINI).exists()


def test_git_sees_a_settings_file_again_once_only_the_users_values_are_left(project):
    sks(*ONLY_WEB)
    write(GEMINI, json.dumps(read(GEMINI) | {"theme": "dark"}))
    sks("enable", "--all", "--local")
    assert git(project, "status", "--porcelain") == "?? .gemini/"
