"""`sks run`, which starts the command that was prepared."""

import os
import signal
import subprocess

import pytest
from support import SKS, is_running, script, sks, sks_json


@pytest.mark.needs_posix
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


@pytest.mark.needs_posix
def test_a_timeout_kills_the_whole_process_group():
    script("a", "(trap '' TERM; exec sleep 60) & echo $!; wait", extension="sh")
    assert not is_running(int(sks("run", "--timeout", "0.5", "a", code=124).stdout))


def test_a_value_reaches_the_script_as_it_was_given():
    path = script("a", "import sys; print(sys.argv[2])", "args: {text: string}")
    assert sks("run", path, "--text", "$(touch ran); 'x").stdout == "$(touch ran); 'x\n"
    assert not os.path.exists("ran")


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_a_dry_run_prints_the_argument_list(options):
    path = script("a", "open('ran', 'w')")
    program, argument = sks_json("run", "--dry-run", *options, "a")
    assert ("python" in program, argument) == (True, str(path))
    assert not os.path.exists("ran")


def test_help_shows_the_skills_arguments():
    script("a", more="args: {text: Some text}")
    assert "Some text" in sks("run", "a", "--help").stdout
    described = sks_json("run", "--json", "a", "--help")
    assert described["input_schema"]["properties"]["text"]["description"] == "Some text"


@pytest.mark.needs_posix
def test_json_captures_a_run_in_the_users_environment(monkeypatch):
    monkeypatch.setenv("PRIVATE", "mine")
    script("a", 'cat; echo "$PRIVATE" >&2; exit 7', extension="sh")
    assert sks_json("run", "--json", "a", stdin="in", code=7) == {
        "exit_code": 7,
        "stdout": "in",
        "stderr": "mine\n",
        "timed_out": False,
        "truncated": False,
    }


@pytest.mark.needs_posix
def test_json_reports_a_timeout():
    script("a", "sleep 60", extension="sh")
    assert sks_json("run", "--json", "--timeout", "0.2", "a", code=124)["timed_out"]


@pytest.mark.needs_posix
def test_json_passes_a_signal_on_as_a_shell_would():
    script("a", "kill -TERM $$", extension="sh")
    assert sks_json("run", "--json", "a", code=143)["exit_code"] == -signal.SIGTERM
