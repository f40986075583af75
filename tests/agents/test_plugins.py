import json

import pytest
from support import listed, skill, write

from sks import Library


@pytest.fixture
def install(home):
    """Register and enable the plugin `p`, and return its folder."""

    def register(enabled=True, **more):
        folder = home / ".claude/plugins/cache/market/p/1.0.0"
        entry = {"scope": "user", "installPath": str(folder), **more}
        plugins = {"version": 2, "plugins": {"p@market": [entry]}}
        write(home / ".claude/plugins/installed_plugins.json", json.dumps(plugins))
        switches = {} if enabled is None else {"p@market": enabled}
        write(home / ".claude/settings.json", json.dumps({"enabledPlugins": switches}))
        return folder

    return register


@pytest.mark.parametrize("enabled", [False, None])
def test_only_an_enabled_plugin_counts(install, enabled):
    skill("pdf", root=install() / "skills")
    assert Library().get("p:pdf").scope == "plugin"
    install(enabled)
    assert listed() == []


def test_only_the_registered_version_counts(install):
    folder = install()
    skill("current", root=folder / "skills")
    skill("stale", root=folder.parent / "2.0.0/skills")
    assert listed() == ["current"]


def test_a_projects_plugin_counts_only_there(install, project, tmp_path):
    skill("pdf", root=install(scope="project", projectPath=str(project)) / "skills")
    assert listed() == ["pdf"]
    install(scope="project", projectPath=str(tmp_path / "other"))
    assert listed() == []


def test_a_manifest_adds_folders_inside_the_plugin(install):
    folder = install()
    skill("usual", root=folder / "skills")
    skill("extra", root=folder / "more")
    skill("outside", root=folder.parent / "beside")
    write(folder / ".claude-plugin/plugin.json", '{"skills": ["./more", "../beside", 3]}')
    assert listed() == ["extra", "usual"]


def test_a_marketplace_entry_selects_its_plugins_skills(install):
    folder = install()
    for name in ("pdf", "art"):
        skill(name, root=folder / "skills")
    listing = {"name": "p", "source": "./", "skills": ["./skills/pdf"]}
    write(folder / ".claude-plugin/marketplace.json", json.dumps({"plugins": [listing]}))
    assert listed() == ["pdf"]


def test_a_plugin_may_be_one_skill(install):
    folder = install()
    skill("lone", root=folder.parent, folder=folder.name)
    assert listed() == ["lone"]


def test_without_a_registry_the_newest_live_version_counts(home):
    plugin = home / ".claude/plugins/cache/market/p"
    for name, version in (("old", "1.9.0"), ("new", "1.10.0"), ("orphan", "2.0.0")):
        skill(name, root=plugin / version / "skills")
    write(plugin / "2.0.0/.orphaned_at", "1")
    assert listed() == ["new"]


def test_a_plugin_of_codex_counts_while_its_config_has_it_enabled(home):
    folder = home / ".codex/plugins/cache/market/kit/1.0.0"
    skill("usual", root=folder / "skills")
    skill("declared", root=folder / "more")
    assert listed() == []
    write(home / ".codex/config.toml", '[plugins."kit@market"]\nenabled = true\n')
    assert listed() == ["usual"]
    write(folder / ".codex-plugin/plugin.json", '{"skills": "./more"}')
    assert listed() == ["declared"]
    write(home / ".codex/config.toml", '[plugins."kit@market"]\nenabled = false\n')
    assert listed() == []


def test_an_extension_of_gemini_counts_where_it_is_enabled(home, project, tmp_path):
    extensions = home / ".gemini/extensions"
    write(extensions / "kit/gemini-extension.json", '{"name": "kit"}')
    skill("copied", root=extensions / "kit/skills")
    install = {"type": "link", "source": str(tmp_path / "work")}
    write(extensions / "linked/.gemini-extension-install.json", json.dumps(install))
    write(tmp_path / "work/gemini-extension.json", '{"name": "linked"}')
    skill("elsewhere", root=tmp_path / "work/skills")
    assert listed() == ["copied", "elsewhere"]
    above, here = (folder.as_posix().lstrip("/") for folder in (tmp_path, project))
    rules = {"kit": {"overrides": [f"/{above}/*", f"!/{here}/*"]}}
    write(extensions / "extension-enablement.json", json.dumps(rules))
    assert listed() == ["elsewhere"]
