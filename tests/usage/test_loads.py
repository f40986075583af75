"""What is a load, and of which skill. `agent_tests` has the real agents write the rows."""

import json
import shutil

import pytest
from support import DATA, commit, git, script, skill, sks, sks_json, write
from support.transcripts import Claude, Codex, Gemini, loads

from sks.cli.app import build_root_command
from sks.usage.transcripts.calls import SKS_OPTIONS_WITH_VALUE

each_agent = pytest.mark.parametrize("agent", [Claude, Codex, Gemini])
HEADER = "---\nname: a\ndescription: Does a thing\n---\n"

LOADING = [
    "cat {file}",
    "sleep 4; cat '{file}' 2>/dev/null | head -200",
    "sed -n '1,220p' \"{file}\"",
    "cd ~/.agents/skills/{name} && cat SKILL.md",
    "# Let's read it\ncat $HOME/.agents/skills/{name}/SKILL.md",
    "cat ${{AGENTS_HOME}}/skills/{name}/SKILL.md",
    "cat ../home/.agents/skills/{name}/SKILL.md",
    "tail -n +1 {file}",
    "bash -c 'cat < {file}'",
    "cat > notes <<'END'\nIt's a note\nEND\ncat {file}",
    "Get-Content -Raw {file}",
    "D=~/.agents/skills/{name}; cat $D/*.md",
    "pushd ~/.agents/skills/{name} && nl -ba SKILL.md | sed -n 1,220p",
    "uvx --from skillscripts sks show {name}",
    "sks show {name} --agent codex",
    "/opt/bin/sks show --section summary {name} 2>&1",
    "A=1 timeout 5 python3 -m sks show \\\n  {name}",
    "sks show ~/.agents/skills/{name}",
    "sks run --timeout 5 {name} --dry-run > log",
]
NOT_LOADING = [
    "ls -l {file}",
    "grep -n description {file}",
    "echo cat {file}",
    "echo 'first; sks show {name}'",
    "# sks show {name}",
    "git commit -m 'Fix\ncat {file}'",
    "cat > {file} <<END\nsks show {name}\nEND",
    "cat {file} > copy",
    "sed -i s/a/b/ {file}",
    "sed -n '220,400p' {file}",
    "head -3 ~/.agents/skills/*/SKILL.md",
    "cat ~/.agents/skills/{name}/references/more.md",
    "nl -ba {file} | sed -n '220,400p'",
    "cat {file} | grep -c description",
    "sks search {name}",
    "sks check {name}",
    "sks show {name} --file references/more.md",
    "sks show --remote {name}",
    "sks run --dry-run {name}",
]


@each_agent
def test_a_command_is_a_load_only_if_it_prints_or_runs_the_skill(agent, home):
    conversation = agent()
    for number, command in enumerate(LOADING + NOT_LOADING):
        file = skill(f"s{number}", root=home / ".agents/skills")
        write(file.parent / "references/more.md", "More")
        conversation.shell(command.format(file=file, name=f"s{number}"))
    assert loads() == {f"s{number}": 1 for number in range(len(LOADING))}


@each_agent
def test_a_failed_command_counts_if_the_skill_was_printed_or_run(agent):
    for name in ("printed", "missing"):
        skill(name)
    for name in ("ran", "unstarted"):
        script(name)
    conversation = agent()
    conversation.shell("cat skills/printed/SKILL.md; false", HEADER, code=1)
    conversation.shell("cat skills/missing/SKILL.md", "No such file", code=1)
    conversation.shell("sks run ran", "3 findings", code=3)
    conversation.shell("sks run unstarted", "bash: sks: command not found", code=127)
    assert loads() == {"printed": 1, "ran": 1}


@each_agent
def test_a_script_counts_by_its_path_whichever_project_reads_the_transcript(agent, tmp_path):
    script("tidy")
    agent().shell("cat skills/tidy.py").shell("python3 skills/tidy.py x").shell("rm skills/tidy.py")
    sks("usage", cwd=tmp_path / "tmp")
    assert loads() == {"tidy": 2}


@each_agent
def test_parts_and_pages_of_a_skill_are_one_load(agent):
    for name in ("followed", "glanced", "twice", "searched"):
        skill(name)
    script("ran")
    conversation = agent().mcp("search_skills", query="searched")
    conversation.mcp("get_skill_details", skill_id="followed")
    assert loads() == {"followed": 1}
    for offset in (0, 8000):
        arguments = {"skill_id": "skills:followed/SKILL.md", "section": "full", "offset": offset}
        conversation.mcp("get_skill_details", **arguments)
    conversation.mcp("read_skill_file", skill_id="followed", path="references/more.md")
    for section in ("summary", "Examples"):
        conversation.mcp("get_skill_details", skill_id="glanced", section=section)
        conversation.mcp("get_skill_details", skill_id="twice", section="full")
    conversation.mcp("run_skill", skill_id="skills:ran.py")
    assert loads() == {"followed": 1, "glanced": 1, "twice": 2, "ran": 1}


def test_a_mention_or_a_refused_call_is_not_a_load():
    file = skill("a").absolute()
    claude = Claude().say("user", f"Base directory for this skill: {file.parent}")
    claude.say("user", "<command-name>/a</command-name>")
    claude.call("Skill", {"skill": "a"}, "Blocked by permission rules", failed=True)
    claude.call("Bash", {"command": "sks run a"}, "This command requires approval", failed=True)
    claude.call("Edit", {"file_path": str(file)}).call(
        "mcp__x__get_skill_details", {"skill_id": "a"}
    )
    claude.say(
        "assistant", [{"type": "tool_use", "id": "1", "name": "Skill", "input": {"skill": "a"}}]
    )
    claude.add(
        type="api-request-blob", message={"content": [{"type": "tool_use", "name": "Skill"}]}
    )
    Codex().item(type="CommandExecution", command=["sks", "run", "a"], status="declined")
    Gemini().call("activate_skill", {"name": "a"}, status="cancelled")
    assert loads() == {}


@pytest.mark.parametrize(
    ("name", "place", "counts"),
    [
        ("claude-code", Claude.place, {"invoice-pdf": (1, 1), "zebra-census": (1, 0)}),
        ("codex", Codex.place, {"invoice-pdf": (2, 1)}),
        ("gemini", Gemini.place, {"invoice-pdf": (2, 1)}),
    ],
)
def test_real_rows_count_once_however_they_arrive(name, place, counts, home):
    skill("invoice-pdf", root=home / ".agents/skills")
    skill("zebra-census", root=home / ".agents/skills")
    text = (DATA / f"transcripts/{name}.jsonl").read_bytes()

    def found():
        done = sks("usage", "--json")
        assert "could not parse" not in done.stderr
        rows = [row for row in json.loads(done.stdout) if row["loads"]]
        return {row["name"]: (row["by_model"], row["by_user"]) for row in rows}

    for end in range(1500, len(text), 1100):
        write(home / place.format(id="growing"), text[:end])
        found()
    write(home / place.format(id="growing"), text)
    assert found() == counts
    write(home / place.format(id="copied"), b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n\r\n") * 2)
    assert found() == counts
    sks("usage", "--forget")
    assert found() == counts


def test_the_calls_of_an_earlier_codex_count():
    for name in "abcde":
        skill(name)
    done, failed = "Process exited with code 0\nOutput:", "Process exited with code 1\nOutput:"
    codex = Codex().earlier_call("exec_command", {"cmd": "cat skills/a/SKILL.md"}, done)
    codex.earlier_call("exec_command", {"cmd": "cat skills/b/SKILL.md"}, failed)
    arguments = {"command": ["cat", "SKILL.md"], "workdir": "skills/c"}
    codex.earlier_call("shell", arguments, '{"output":"","metadata":{"exit_code":0}}')
    codex.earlier_call("mcp__sks__get_skill_details", {"skill_id": "d"}, '{"ok":true}')
    codex.earlier_call("shell_command", {"command": "sks run e"}, "rejected by user")
    assert loads() == {"a": 1, "c": 1, "d": 1}


def by_path():
    return {row["path"]: row["loads"] for row in sks_json("usage", "--json") if row["loads"]}


def test_same_named_skills_get_their_own_loads(home, project, tmp_path):
    claudes = skill("deploy", "Claude's", root=home / ".claude/skills")
    geminis = skill("deploy", "Gemini's", root=home / ".gemini/skills")
    ours = skill("deploy", "This project's", root=project / "skills")
    other, plain = tmp_path / "other", tmp_path / "tmp"
    theirs = skill("deploy", "Another project's", root=other / ".claude/skills")
    Claude().skill("deploy", claudes).shell("sks show deploy")
    Claude().mcp("get_skill_details", skill_id="~/.claude/skills:deploy/SKILL.md")
    Claude(folder=other).slash(theirs).shell("sks show deploy")
    Gemini(folder=plain).call("activate_skill", {"name": "deploy"})
    assert by_path() == {claudes.as_posix(): 2, geminis.as_posix(): 1, ours.as_posix(): 1}
    shutil.rmtree(other / ".claude")
    assert by_path()[geminis.as_posix()] == 1


@pytest.mark.needs_symlinks
def test_loads_follow_symlinks_worktrees_moves_and_a_plugins_versions(home, project, tmp_path):
    linked = skill("linked", root=home / ".agents/skills")
    (home / ".claude/skills").mkdir(parents=True)
    (home / ".claude/skills/linked").symlink_to(linked.parent)
    moved = skill("moved", root=home / ".agents/skills")
    versions = home / ".claude/plugins/cache/market/kit"
    old, new = (skill("pdf", root=versions / version / "skills") for version in ("1.0.0", "1.1.0"))
    skill("pdf", root=home / ".agents/skills")
    ours = skill("team", root=project / ".claude/skills")
    git(project, "init")
    commit(project)
    git(project, "worktree", "add", tmp_path / "branch")

    claude = Claude().skill("linked", home / ".claude/skills/linked/SKILL.md")
    claude.slash(home / ".claude/skills/moved/SKILL.md").skill("kit:pdf", old).skill("kit:pdf")
    in_branch = Claude(folder=tmp_path / "branch").shell("sks show team")
    in_branch.slash(tmp_path / "branch/.claude/skills/team/SKILL.md")
    wanted = {"linked": 1, "moved": 1, "pdf": 2, "team": 2}
    assert loads() == wanted
    assert {str(moved), str(new), str(ours)} < by_path().keys()
    git(project, "worktree", "remove", tmp_path / "branch")
    shutil.rmtree(versions / "1.0.0")
    assert (loads(), by_path()[str(new)]) == (wanted, 2)


def test_a_file_that_the_user_attaches_in_claude_code_counts_as_the_users_load():
    skill("a")
    claude = Claude().say("user", "Follow @skills/a/SKILL.md, but not skills/a/SKILL.md")
    claude.say("user", "<bash-input>cat skills/a/SKILL.md</bash-input>")
    claude.say("user", "The user said @skills/a/SKILL.md", isCompactSummary=True)
    assert [(row["loads"], row["by_user"]) for row in sks_json("usage", "--json")] == [(2, 2)]


def test_a_name_is_looked_up_where_the_command_ran(project, home):
    skill("team")
    Claude(folder=home).shell(f"cd {project} && sks show team")
    sks("usage", cwd=home)
    assert loads() == {"team": 1}


def test_the_options_of_sks_that_take_a_value_are_known():
    commands = [build_root_command().commands[name] for name in ("show", "run")]
    options = [one for command in commands for one in command.params if one.opts[0][0] == "-"]
    with_value = {name for option in options if not option.is_flag for name in option.opts}
    assert with_value == set(SKS_OPTIONS_WITH_VALUE)
