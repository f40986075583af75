import os

import pytest
from support import global_config, listed, skill, sks, sks_json, write

from sks import Library, SksError


def test_lists_are_joined_and_local_scalars_win_even_when_default(project, home):
    global_config("scan_paths: [~/a, b]\nsearch_limit: 9\nignore_patterns: '*.bak'\n")
    write("skillscripts.yaml", "scan_paths: [c, ~/a]\nsearch_limit: 5\n")
    layers = sks_json("config", "--json")
    paths = [home / "a", home / ".config/skillscripts/b", project / "c"]
    assert layers["effective"]["scan_paths"] == list(map(str, paths))
    assert (layers["global"]["search_limit"], layers["effective"]["search_limit"]) == (9, 5)
    assert layers["effective"]["ignore_patterns"] == ["*.bak"]
    done = sks("config")
    assert "=== LOCAL CONFIG (CURRENT DIRECTORY) ===" in done.stdout
    assert f"{project / 'c'} does not exist" in done.stderr


@pytest.mark.parametrize(
    ("line", "value"),
    [
        ("max_file_size: 2 kb", 2048),
        ("max_file_size: 1.5M", 1572864),
        ("max_file_size: 77", 77),
        ("cache_ttl_seconds: 500MS", 0.5),
        ("cache_ttl_seconds: 2 d", 172800),
        ("discover_agents: No", False),
    ],
)
def test_size_and_duration_units(line, value):
    write("skillscripts.yaml", f"\r\n{line}\r\n".encode("utf-8-sig"))
    assert getattr(Library().config(), line.partition(":")[0]) == value


@pytest.mark.parametrize(
    "line",
    ["max_file_size: big", "search_limit: 0", "scan_paths: {a: b}", "discover_agents: maybe"],
)
def test_a_bad_value_names_the_file_the_key_and_what_is_accepted(line):
    path = write("skillscripts.yaml", line)
    assert f"{path}: {line.partition(':')[0]} must be" in sks("search", "x", code=2).stderr


def test_an_unknown_key_warns_each_time():
    write("skillscripts.yaml", "scan_path: [x]\n")
    for _ in range(2):
        assert "Did you mean scan_paths?" in sks("search", "x").stderr


def test_a_project_may_set_only_harmless_keys():
    write(
        "skillscripts.yaml",
        "semantic: true\nsemantic_model: x/y\nmodel: m\napi_base: http://127.0.0.1:1\n"
        "disabled_rules: [risk-invisible, long-body]\nallowed_tags: tags.md\n",
    )
    config = Library().config()
    assert (config.semantic, config.model, config.api_base) == (False, "", "")
    assert config.disabled_rules == ["long-body"]
    assert len(config.warnings) == 5


@pytest.mark.needs_symlinks
def test_a_projects_list_of_tags_must_be_inside_it(tmp_path):
    write("skillscripts.yaml", "allowed_tags: tags.md\n")
    os.symlink(write(tmp_path / "private.md", "secret\n"), "tags.md")
    done = sks("check", code=2)
    assert "inside the project" in done.stderr
    assert "secret" not in done.stderr


def test_the_project_is_found_no_higher_than_the_git_root(project):
    write("skillscripts.yaml", "")
    write("repo/.git/HEAD", "")
    for folder in ("plain/deep", "repo/deep"):
        os.makedirs(folder)
    assert Library("plain/deep").project == str(project)
    assert Library("repo/deep").project == str(project / "repo")


def test_without_config_it_scans_the_usual_folders_and_no_others(home, own):
    plugin = home / ".claude/plugins/cache/market/tool"
    roots = {
        "a": own, "b": ".skills", "c": "skills", "d": ".github/skills",
        "e": home / ".agents/skills", "new": plugin / "1.10.0/skills",
        "old": plugin / "1.9.0/skills", "stray": "docs",
    }  # fmt: skip
    for name, root in roots.items():
        skill(name, root=root)
    assert listed() == ["a", "b", "c", "d", "e", "new"]
    global_config("discover_agents: false")
    assert listed() == ["a", "b", "c"]


def test_path_option_and_sks_paths_replace_every_root(own, monkeypatch):
    for name, root in (("mine", own), ("a", "x"), ("b", "y")):
        skill(name, root=root)
    assert [row["name"] for row in sks_json("list", "--path", "x", "--path", "y")] == ["a", "b"]
    assert [row["name"] for row in sks_json("--path", "x", "list")] == ["a"]
    monkeypatch.setenv("SKS_PATHS", "y")
    assert listed() == ["b"]


def test_xdg_variables_move_config_and_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "c"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "k"))
    assert sks("init").stdout == f"Created {tmp_path / 'c/skillscripts/skillscripts.yaml'}\n"
    assert (tmp_path / "c/skillscripts/skills").is_dir()
    assert Library().get_snapshot().folder.startswith(str(tmp_path / "k"))


@pytest.mark.parametrize("text", ["search_limit: [broken", "- a", "search_limit: 0"])
def test_a_broken_config_has_its_own_error_code(text):
    write("skillscripts.yaml", text)
    with pytest.raises(SksError) as raised:
        Library().config()
    assert (raised.value.code, raised.value.exit_code) == ("invalid_config", 2)


@pytest.mark.parametrize(
    "name",
    [
        "skillscripts.yml",
        pytest.param("SkillScripts.yaml", marks=pytest.mark.needs_case_sensitive_disk),
        ".skillscripts.yaml",
    ],
)
def test_a_misnamed_config_gets_a_notice(name, own):
    for path in (write(name, "search_limit: 1"), write(own.parent / name, "search_limit: 1")):
        assert f"{path} is ignored" in sks("search", "x").stderr
