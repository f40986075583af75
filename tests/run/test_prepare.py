import pytest
from support import script, skill, write

from sks import Library, SksError
from sks.base.platforms import IS_WINDOWS
from sks.run.prepare import prepare_run

ARGS = """\
args:
  text: {type: string, required: true, description: Some text}
  max_count: {type: integer, default: 3}
  loud: {type: boolean}
"""


def passed(*words):
    """Return what the script named a would be given."""
    _interpreter, _script, *arguments = prepare_run(Library(), "a", list(words)).argv
    return arguments


def test_values_are_passed_as_options_without_a_template():
    script("a", more=ARGS)
    words = passed("--loud", "--text=--x", "--", "--help", "b c")
    assert words == ["--text", "--x", "--max_count", "3", "--loud", "true", "--help", "b c"]


@pytest.mark.parametrize("word", ["--help", "-h"])
def test_help_lists_the_arguments(word):
    script("a", more=ARGS)
    assert prepare_run(Library(), "a", [word]).arguments[0].description == "Some text"


@pytest.mark.parametrize("value", ["a b", "$(touch x); 'q\"", "{filepath}", "", "--timeout"])
def test_a_value_stays_one_literal_argument(value):
    template = "command_template: python3 {filepath} {text} n={max_count} --loud {loud}\n"
    script("a", "", template + ARGS, root="skills/with space")
    assert passed("--text", value, "--max-count", "7") == [value, "n=7"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "--text is required"),
        (["--text", "x", "--max_count", "1.5"], "must be an integer"),
        (["--txet", "x"], r"Did you mean text\?"),
        (["--text"], "needs a value"),
        (["--json"], "put it before the skill"),
        (["stray"], "after `--`"),
    ],
)
def test_arguments_are_checked_before_anything_starts(words, message):
    script("a", more=ARGS)
    with pytest.raises(SksError, match=message) as refusal:
        passed(*words)
    assert refusal.value.exit_code == 2


@pytest.mark.parametrize(
    "template",
    [
        "sh -c 'echo {text}'",
        "bash -euo pipefail -c -- 'echo {text}'",
        "echo {text}|cat",
        "echo {txet}",
    ],
)
def test_a_template_cannot_hand_a_value_to_a_shell(template):
    script("a", more=f"command_template: {template}\n{ARGS}")
    with pytest.raises(SksError) as refusal:
        passed("--text", "$(touch ran)")
    assert refusal.value.code == "not_runnable"


def test_a_missing_value_never_shifts_the_others():
    args = "args: {a: string, b: string, c: string}"
    script("a", "", f"command_template: python3 {{filepath}} -c {{b}} {{a}} {{b}} {{c}}\n{args}")
    assert passed("--b", "x y") == ["-c", "x y", "", "x y"]


def test_only_an_exact_name_runs():
    script("deploy")
    with pytest.raises(SksError) as refusal:
        prepare_run(Library(), "deplo", [])
    assert refusal.value.code == "skill_not_found"


def test_a_skill_that_shadows_the_users_runs_only_by_its_path(own):
    path = script("deploy")
    script("deploy", root=own / "mine")
    write("skillscripts.yaml", "scan_paths: skills\nignore_patterns: mine")
    with pytest.raises(SksError, match="same name as one of your skills"):
        prepare_run(Library(), "deploy", [])
    program, *arguments = prepare_run(Library(), str(path), []).argv
    assert arguments == [str(path)]
    assert program == "python3" or IS_WINDOWS


def test_instructions_do_not_run():
    skill("prose")
    with pytest.raises(SksError, match="no script to run"):
        prepare_run(Library(), "prose", [])


def test_a_script_that_declares_no_arguments_takes_any():
    script("a")
    words = ["one", "--json", "-x", "--", "--help", ""]
    assert passed(*words) == passed("--", *words) == words
    assert prepare_run(Library(), "a", ["--help"]).arguments == []


def test_dry_run_is_passed_only_to_a_script_that_declares_it():
    script("a")
    with pytest.raises(SksError, match="put it before the skill"):
        passed("--dry-run")
    script("a", "parser.add_argument('--dry-run')")
    assert passed("--dry-run") == ["--dry-run"]
