"""A skill is called unused, and pruned unasked, only on evidence."""

import gc
import json
import os
import shutil
from datetime import date, timedelta
from uuid import uuid4

import pytest
from support import commit, global_config, script, skill, sks, sks_json, write
from support.transcripts import Claude, Codex, Gemini, loads

from sks.agent_view.agent_library import AgentLibrary
from sks.browse import show
from sks.usage.counting import zstd
from sks.usage.verdict import MIN_CONVERSATIONS


@pytest.fixture
def claudes(home):
    for name in ("idle", "lint"):
        skill(name, root=home / ".claude/skills")
    return home / ".claude/skills"


def converse(agent=Claude, first_day=1, **options):
    """Hold enough conversations. They are in the future, since a ctime can't be set back."""
    held = [agent(day=first_day + day, **options) for day in range(MIN_CONVERSATIONS)]
    return held[-1].shell("cat /elsewhere/other/SKILL.md")


def verdicts(*options):
    """Return each skill's verdict, having checked that `--prune` takes just the unused."""
    found = {row["name"]: row["verdict"] for row in sks_json("usage", "--json", *options)}
    pruned = sks_json("usage", "--prune", "--dry-run", "--json", *options)["skills"]
    assert {one["name"] for one in pruned} == {name for name in found if found[name] == "unused"}
    return found


@pytest.mark.parametrize("agent", [Claude, Codex, Gemini])
@pytest.mark.parametrize(
    "command",
    [
        'for n in lint style; do cat "$HOME/.claude/skills/$n/SKILL.md"; done',
        "cat ~/.claude/skills/{style,lint}/SKILL.md",
        "cat ~/.claude/skills/li*/SKILL.md",
        "python3 ~/.claude/skills/l?nt/scripts/go.py",
        "cd ~/.claude/skills\nlint/go.sh",
        r"type C:\Users\me\.claude\skills\lint\notes.txt",
    ],
)
def test_a_call_that_mentions_a_skill_is_possible_use(claudes, agent, command):
    converse()
    agent().shell(command).shell("ls ~/.claude/skills/*").shell("echo idle")
    assert verdicts() == {"idle": "unused", "lint": "possibly_used"}
    assert [row["name"] for row in sks_json("usage", "--unused", "--json")] == ["idle"]


def test_a_mention_counts_in_any_tool_and_scan_path_and_only_within_the_period(home):
    skill("lint", root=home / "prompts")
    global_config("scan_paths: [~/prompts]")
    Claude().call("NewTool", {"where": f"{home}/prompts/lint"})
    converse(first_day=3)
    assert verdicts() == {"lint": "possibly_used"}
    assert verdicts("--since", date.today() + timedelta(2)) == {"lint": "unused"}


@pytest.mark.needs_symlinks
def test_a_typed_command_that_names_a_symlinks_target_is_possible_use(home, claudes):
    os.symlink(skill("moon", root=home / "dev", folder="lunar").parent, claudes / "moon")
    converse().say("user", "<bash-input>python3 ~/dev/lunar/go.py</bash-input>")
    assert verdicts()["moon"] == "possibly_used"


def test_a_mention_is_found_though_usage_first_ran_in_another_project(tmp_path):
    skill("lint", root=".claude/skills")
    converse().shell("for n in lint; do cat .claude/skills/$n/SKILL.md; done")
    sks("usage", cwd=tmp_path / "tmp")
    assert verdicts() == {"lint": "possibly_used"}


def test_a_conversation_that_2_4_read_is_evidence_only_once_it_is_read_again(claudes, home):
    converse()
    sks("usage")
    file = home / ".local/share/skillscripts/usage.json"
    counts = json.loads(file.read_text()) | {"read_by": "2.4.0"}
    for conversation in counts["conversations"].values():
        del conversation["home"]
    file.write_text(json.dumps(counts))
    shutil.move(home / ".claude/projects", home / "expired")
    assert verdicts()["idle"] == "too_little_evidence"
    shutil.move(home / "expired", home / ".claude/projects")
    assert verdicts()["idle"] == "unused"


@pytest.mark.parametrize(
    "load", [lambda: sks("show", "lint"), lambda: show.open_for_model(AgentLibrary(), "lint")]
)
def test_a_load_through_sks_is_possible_use_until_it_is_forgotten(claudes, home, load):
    converse()
    load()
    gc.collect()  # Windows can't delete a file that is mapped
    shutil.rmtree(home / ".cache")
    assert verdicts() == {"idle": "unused", "lint": "possibly_used"}
    assert os.listdir(home / ".local/share/skillscripts/loads") == ["bba49404"]
    sks("usage", "--forget")
    assert verdicts()["lint"] == "unused"


def test_claude_codes_own_counter_is_possible_use(claudes, home):
    converse()
    write(home / ".claude.json", json.dumps({"skillUsage": {"lint": {"lastUsedAt": 10**12}}}))
    assert verdicts() == {"idle": "unused", "lint": "possibly_used"}


def test_another_projects_skill_of_the_same_name_is_possible_use(claudes, tmp_path):
    Claude().skill("lint")
    theirs = skill("lint", root=tmp_path / "tmp/.agents/skills")
    converse(first_day=3, folder=tmp_path / "tmp").slash(theirs)
    assert verdicts("--since", date.today() + timedelta(2))["lint"] == "possibly_used"


def test_a_client_whose_use_cannot_be_seen_protects_the_skills_it_can_reach(claudes):
    converse()
    sks("connect", "claude-desktop", "--yes")
    assert set(verdicts().values()) == {"unseen_client"}
    assert sks_json("usage", "--json", "--agent", "claude")[0]["verdict"] == "unseen_client"
    assert "Claude Desktop" in sks("usage", "--prune", "--yes").stderr


def test_an_agent_that_shows_no_load_at_all_is_not_trusted_as_evidence(claudes):
    for day in range(MIN_CONVERSATIONS):
        Claude(day=1 + day)
    assert set(verdicts().values()) == {"doubtful_transcripts"}


@pytest.mark.needs_symlinks
def test_each_agent_that_lists_a_skill_needs_its_own_period(claudes, home):
    (home / ".agents/skills").mkdir(parents=True)
    os.symlink(claudes / "lint", home / ".agents/skills/lint")
    converse()
    Codex(day=-200)
    assert verdicts() == {"idle": "unused", "lint": "too_little_evidence"}
    converse(Codex)
    assert verdicts()["lint"] == "unused"


def test_a_plugin_that_only_this_project_enables_is_judged_here(home, tmp_path):
    skill("logo", root=home / ".claude/plugins/cache/market/kit/1.0/skills")
    write(home / ".claude/settings.json", '{"enabledPlugins": {"kit@market": false}}')
    write(".claude/settings.json", '{"enabledPlugins": {"kit@market": true}}')
    converse(folder=tmp_path / "tmp")
    assert verdicts() == {"logo": "too_little_evidence"}
    converse()
    assert verdicts() == {"logo": "unused"}


def test_skills_that_git_tracks_are_not_pruned_without_asking(home, project):
    skill("ours", root=".claude/skills")
    script("tool")
    sks("add", skill("locked", root=home / "source").parent, "--local")
    write(".gitignore", ".skills\n")
    commit(project)
    skill("mine", root=".claude/skills")
    converse()
    kept = {"ours": "tracked_by_git", "locked": "tracked_by_git", "tool": "exempt"}
    assert verdicts() == kept | {"mine": "unused"}


@pytest.mark.parametrize("second", [".config/claude", ".claude-work"])
def test_a_second_config_folder_gives_loads_but_no_evidence_of_disuse(claudes, home, second):
    converse().skill("lint")
    (home / second).mkdir(parents=True)
    shutil.move(home / ".claude/projects", home / second)
    assert verdicts() == {"idle": "too_little_evidence", "lint": "used"}


def test_a_skill_that_moves_from_a_project_to_the_user_keeps_its_loads(claudes):
    file = skill("deploy", root=".claude/skills")
    Claude().slash(file)
    shutil.move(file.parent, claudes)
    assert loads() == {"deploy": 1}


def test_a_transcript_counts_once_before_and_after_codex_compresses_it():
    path = Codex().shell(f"cat {skill('a')}").path
    packed = zstd.compress(path.read_bytes())
    assert loads() == {"a": 1}
    path.unlink()
    write(f"{path}.zst", packed)
    assert loads() == {"a": 1}
    sks("usage", "--forget")
    assert loads() == {"a": 1}
    write(f"{path}.zst", packed[:-9])
    assert "could not parse 1 transcript" in sks("usage").stderr


def test_a_fork_of_a_codex_conversation_repeats_no_load():
    text = f"<skill>\n<name>a</name>\n<path>{skill('a')}</path>\n</skill>"
    for day, turn in [(-3, "first"), (-2, "first"), (-1, "second")]:
        conversation = Codex(day).add(type="turn_context", payload={"turn_id": turn})
        loads()  # the next run goes on in the middle of the turn
        message = {"type": "message", "role": "user", "content": [{"text": text}]}
        conversation.add(type="response_item", payload=message)
    assert loads() == {"a": 2}


@pytest.mark.parametrize("has_items", [False, True])
def test_a_read_from_codexs_javascript_counts_once(has_items):
    file, conversation = skill("a"), Codex()
    command = f"cat {file.as_posix()}"
    for output in (file.read_text(), "Not allowed"):
        call = {"call_id": str(uuid4()), "name": "exec"}
        code = f"text((await tools.exec_command({{cmd: '{command}', login: false}})).output)"
        conversation.add(payload=call | {"type": "custom_tool_call", "input": code})
        if has_items:
            conversation.shell(command, output, code=int(output == "Not allowed"))
        conversation.add(payload=call | {"type": "custom_tool_call_output", "output": output})
    assert loads() == {"a": 1}
