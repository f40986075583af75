import hashlib
import json
import os
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest
from PIL import Image
from support import REPOSITORY, SKS, commit, is_running, script, skill, sks, sks_json, write

from sks import Library

ARGS = """\
args:
  text: {type: string, required: true, description: Some text}
  max_count: {type: integer, default: 3}
  loud: {type: boolean}
"""
ECHO = "import json, sys; print(json.dumps(sys.argv[1:]))"


def test_values_are_passed_as_options_without_a_template():
    script("a", ECHO, ARGS)
    words = sks_json("run", "a", "--loud", "--text=--x", "--", "--help", "b c")
    assert words == ["--text", "--x", "--max_count", "3", "--loud", "true", "--help", "b c"]
    assert "Some text" in sks("run", "a", "--help").stdout


@pytest.mark.parametrize("value", ["a b", "$(touch x); 'q\"", "{filepath}", "", "--timeout"])
def test_a_value_stays_one_literal_argument(value):
    template = "command_template: python3 {filepath} {text} n={max_count} --loud {loud}\n"
    script("a", ECHO, template + ARGS, root="skills/with space")
    assert sks_json("run", "a", "--text", value, "--max-count", "7") == [value, "n=7"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "--text is required"),
        (["--text", "x", "--max_count", "1.5"], "must be an integer"),
        (["--txet", "x"], "Did you mean text?"),
        (["--text"], "needs a value"),
        (["stray"], "after `--`"),
    ],
)
def test_arguments_are_checked_before_anything_starts(words, message):
    script("a", "open('ran', 'w')", ARGS)
    assert message in sks("run", "a", *words, code=2).stderr
    assert not os.path.exists("ran")


@pytest.mark.parametrize(
    "template",
    [
        "sh -c 'echo {text}'",
        "bash -euo pipefail -c -- 'echo {text}'",
        "echo {text}|cat",
        "echo {txet}",
    ],
)
def test_a_template_can_not_hand_a_value_to_a_shell(template):
    script("a", more=f"command_template: {template}\n{ARGS}")
    assert sks("run", "a", "--text", "$(touch ran)", code=1).stdout == ""
    assert not os.path.exists("ran")


def test_a_missing_value_never_shifts_the_others():
    args = "args: {a: string, b: string, c: string}"
    script("a", ECHO, f"command_template: python3 {{filepath}} -c {{b}} {{a}} {{b}} {{c}}\n{args}")
    assert sks_json("run", "a", "--b", "x y") == ["-c", "x y", "", "x y"]


@pytest.mark.parametrize("options", [[], ["--timeout", "60"]])
def test_streams_exit_codes_and_signals_pass_through(options):
    script("a", "cat; echo oops >&2; exit 7", extension="sh")
    done = sks("run", *options, "a", stdin="in", code=7)
    assert (done.stdout, done.stderr.endswith("oops\n")) == ("in", True)
    script("b", "import time; print(flush=True); time.sleep(60)")
    with subprocess.Popen([*SKS, "run", *options, "b"], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.terminate()
    assert process.returncode == -signal.SIGTERM


def test_a_timeout_ends_the_whole_group():
    script("a", "(trap '' TERM; exec sleep 60) & echo $!; wait", extension="sh")
    assert not is_running(int(sks("run", "--timeout", "0.5", "a", code=124).stdout))


def test_only_an_exact_and_unshadowing_name_runs(own):
    path = script("deploy", "open('ran', 'w')")
    assert sks_json("run", "--dry-run", "deploy") == ["python3", str(path)]
    sks("run", "deplo", code=1)
    script("deploy", root=own / "mine")
    write("skillscripts.yaml", "scan_paths: skills\nignore_patterns: mine")
    assert "shadows yours" in sks("run", "deploy", code=1).stderr
    assert not os.path.exists("ran")
    sks("run", path)
    assert os.path.exists("ran")
    skill("prose")
    assert "not a script" in sks("run", "prose", code=1).stderr


EXAMPLES = {
    "image_resize": ("python3", "--input in.png --output out.png --width 8", "out.png: 8x4"),
    "image_info": ("node", "--file in.png", "png 16x8"),
    "disk_check": ("sh", "", "GB free"),
    "git_log": ("git", "--count 1", " Change"),
    "json_format": ("node", "--sort --indent 0", '{"a":2,"b":1}'),
    "csv_summary": ("python3", "--file in.csv", "n: 1 to 3, mean 2"),
    "port_check": ("python3", "--port PORT", "is open"),
    "file_hash": (
        "python3",
        "--file in.csv --algorithm md5",
        hashlib.md5(b"n\n1\n3\n").hexdigest(),
    ),
    "word_count": ("lua", "--file in.csv", "3 lines, 3 words"),
    "base_convert": ("rustc", "--number 0xff", "255 0xff 0o377 0b11111111"),
}


def test_every_runnable_example_is_in_the_table():
    skills = Library(paths=[REPOSITORY / "examples/skills"]).skills()
    assert {it.name for it in skills if not it.folder} == EXAMPLES.keys()


@pytest.mark.parametrize("name", EXAMPLES)
def test_examples_work(name):
    program, arguments, expected = EXAMPLES[name]
    if not shutil.which(program):
        pytest.skip(f"needs {program}")
    picture = Image.frombytes("RGB", (16, 8), bytes(n * n % 251 for n in range(384)))
    picture.save("in.png")
    write("in.csv", "n\n1\n3\n")
    commit(".")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        words = arguments.replace("PORT", str(listener.getsockname()[1])).split()
        done = sks(
            "run",
            "--path",
            REPOSITORY / "examples",
            name,
            *words,
            stdin=json.dumps({"b": 1, "a": 2}),
        )
    assert expected in done.stdout
    if Path("out.png").exists():
        assert Image.open("out.png").getpixel((3, 2)) == picture.getpixel((6, 4))


def test_the_release_notes_script_lists_commits():
    commit(".")
    path = REPOSITORY / "examples/skills/release-notes/scripts/commits.sh"
    assert subprocess.check_output(["sh", path], text=True) == "- Change\n"
