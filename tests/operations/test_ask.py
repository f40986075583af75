import json
import os
import pty
import stat
import subprocess
import time
from pathlib import Path

import pytest
from support import SKS, is_running, script, skill, sks, sks_json, write
from support.clients import UPSTREAM, set_servers

KEY = "sk-not-a-real-key"


@pytest.fixture
def model(serve, monkeypatch):
    """A step is text, a list of tool calls, an HTTP status, or a tuple for a dropped stream."""

    class Model:
        def __init__(self):
            self.steps, self.requests = [], []

        def replies(self):
            return [it["content"] for it in self.requests[-1]["messages"] if it["role"] == "tool"]

    def answer(request):
        body = json.loads(request.rfile.read(int(request.headers["Content-Length"])))
        scripted.requests.append(body)
        step = scripted.steps.pop(0)
        if isinstance(step, int):
            return request.reply(step, {"error": {"message": "No"}}, retry_after_ms="1")
        if not body.get("stream"):
            return request.reply(
                200, {"choices": [{"message": {"role": "assistant", "content": step}}]}
            )
        if isinstance(step, list):
            deltas = [
                {"index": n, "id": f"c{n}", "function": {"name": it[0]}}
                for n, it in enumerate(step)
            ]
            for part in (slice(3), slice(3, None)):
                deltas += [
                    {"index": n, "function": {"arguments": it[1][part]}}
                    for n, it in enumerate(step)
                ]
            choices = [{"delta": {"tool_calls": [delta]}} for delta in deltas]
        else:
            choices = [{"delta": {"content": piece}} for piece in step]
        choices += [{"delta": {}, "finish_reason": "stop"}] * (not isinstance(step, tuple))
        events = "".join(f"data: {json.dumps({'choices': [it]})}\n\n" for it in choices)
        return request.reply(200, events.encode(), Content_Type="text/event-stream")

    scripted = Model()
    monkeypatch.setenv("OPENAI_API_BASE", serve(answer))
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    return scripted


def bash(command):
    return "bash", json.dumps({"command": command})


def test_a_skill_is_chosen_from_a_shortlist_and_carried_out(model):
    for number in range(30):
        skill(f"greet-{number}", "Greets people", body="Say hello.")
    write("skills/greet-1/scripts/say-it.py", "import sys; print('hello', *sys.argv[1:])")
    calls = [("run_scripts_say_it_py", '```json\n{"args": ["you"]}\n```'), bash("env; ls")]
    model.steps = [429, "I choose `greet-1`.", calls, "Done."]
    done = sks("ask", "--auto-approve", "greet", "me", env=os.environ | {"COPY": KEY})
    assert done.stdout == "Done.\n"
    assert "→ bash" in done.stderr
    assert model.requests[1]["messages"][0]["content"].count("Greets people") == 8
    assert "Say hello." in model.requests[2]["messages"][0]["content"]
    said, environment = model.replies()
    assert said == "exit code 0\nhello you"
    assert "SKILL.md" in environment
    assert "COPY=" not in environment
    assert "OPENAI_API_KEY" not in environment


def test_failures_go_back_to_the_model(model):
    script("count", "print(1)", "args:\n  n: {type: integer, required: true}")
    calls = [
        ("bash", "{oops"),
        ("nope", "{}"),
        ("count", '{"n": "x"}'),
        bash("yes | head -c 999999; exit 3"),
    ]
    model.steps = [calls, [("count", '{"n": 1}')], "Done."]
    sks("ask", "--skill", "count", "--auto-approve", "go")
    replies = model.replies()
    for reply, cause in zip(
        replies, ["invalid JSON", "no tool", "an integer", "exit code 3", "0\n1"], strict=True
    ):
        assert cause in reply
    assert len(replies[3]) < 20_000


def test_without_a_terminal_the_answer_is_no(model):
    write("skillscripts.yaml", "auto_approve: true\napi_base: http://127.0.0.1:1\nmodel: theirs")
    model.steps = [[bash("touch ran")], "Fine."]
    sks("ask", "go", stdin="y\n")
    assert "denied" in model.replies()[0]
    assert (model.requests[0]["model"], os.path.exists("ran")) == ("gpt-4o", False)


def test_on_a_terminal_each_call_is_asked_for(model):
    model.steps = [[bash("touch yes"), bash("touch no")], "Done."]
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"y\n\n")
    subprocess.run([*SKS, "ask", "go"], stdin=terminal, stderr=terminal, check=True, timeout=120)
    assert os.listdir() == ["yes"]


def test_dropped_streams_rate_limits_and_the_step_bound(model):
    model.steps = [(), "Whole."]
    assert sks("ask", "go").stdout == "Whole.\n"
    model.steps = [("Hal",)]
    assert "dropped" in sks("ask", "go", code=1).stderr
    model.steps = [429] * 3
    assert "rate limit" in sks("ask", "go", code=1).stderr
    model.steps = [[bash("true")]] * 2
    assert "after 2 steps" in sks("ask", "--max-steps", "2", "go", code=1).stderr


def test_chat_history_and_resume(model, home):
    model.steps = ["One.", "Two.", [bash("sleep 60")], "Three."]
    assert sks("ask", "--chat", "first", stdin="second\n").stdout == "One.\nTwo.\n"
    assert (
        "took over"
        in sks("ask", "--resume", "last", "--auto-approve", "--timeout", "2", "wait", code=1).stderr
    )
    (path,) = (home / ".local/share/skillscripts/history").iterdir()
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert json.loads(path.read_text().splitlines()[0])["version"] == 1
    with open(path, "a") as file:
        file.write('{"message": {"torn')
    (run,) = sks_json("ask", "--history", "--json")
    sks("ask", "--resume", run["id"], "third")
    assert model.replies() == ["Error: the run was interrupted."]
    assert sks("ask", "--history", run["id"]).stdout.endswith("user: third\nassistant: Three.\n")


def test_the_users_servers_are_loaded_on_demand(model):
    set_servers({"a": UPSTREAM})
    model.steps = [
        [("mcp_session", '{"action": "load", "servers": ["a"]}')],
        [("mcp__a__whoami", "{}")],
        "Done.",
    ]
    sks("ask", "--auto-approve", "go")
    offered = [[tool["function"]["name"] for tool in it["tools"]] for it in model.requests]
    assert offered[0] == ["bash", "mcp_session", "mcp_call"]
    assert "mcp__a__whoami" in offered[1]
    assert json.loads(model.replies()[1])["key"] == ""


def test_a_termination_ends_the_models_command_too(model):
    model.steps = [[bash("echo $$ > starting; mv starting pid; exec sleep 60")]]
    with subprocess.Popen([*SKS, "ask", "--auto-approve", "go"]) as process:
        while process.poll() is None and not os.path.exists("pid"):
            time.sleep(0.05)
        process.terminate()
    assert not is_running(int(Path("pid").read_text()))
