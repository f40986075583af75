"""`sks ask`, which consumes the stream in a terminal."""

import json
import os
import signal
import socketserver
import subprocess
import threading
from pathlib import Path

import pytest
from support import SKS, is_running, open_terminal, sks, sks_json, write
from support.clients import wait_until
from support.model import Dropped, bash


def test_without_a_terminal_the_answer_is_no_whatever_the_project_says(model, serve):
    theirs = serve(lambda request: request.reply(400, {}))
    write("skillscripts.yaml", f"auto_approve: true\napi_base: {theirs}\nmodel: theirs")
    model.steps = [[bash("touch ran")], "Fine."]
    done = sks("ask", "go", stdin="y\n")
    assert done.stdout == "Fine.\n"
    assert "→ bash" in done.stderr
    assert "denied" in model.tool_results()[0]
    assert model.requests[0]["model"] == "gpt-4o"
    assert not os.path.exists("ran")


def test_on_a_terminal_each_call_needs_approval(model):
    model.steps = [[bash("touch yes"), bash("touch no")], "Done."]
    keyboard, terminal = open_terminal()
    os.write(keyboard, b"y\n\n")
    subprocess.run([*SKS, "ask", "go"], stdin=terminal, stderr=terminal, check=True, timeout=120)
    assert os.listdir() == ["yes"]


def test_what_is_piped_in_is_sent_after_the_request(model):
    model.steps = ["A crash."]
    sks("ask", "explain this", stdin="line 1\nSegmentation fault\n")
    (request,) = model.said()
    assert request.startswith("explain this")
    assert "line 1\nSegmentation fault" in request


def test_unreadable_stdin_is_treated_as_empty(model):
    model.steps = ["Hello."]
    with open(os.devnull, "w") as as_nohup_leaves_it:
        subprocess.run([*SKS, "ask", "hi"], stdin=as_nohup_leaves_it, check=True)
    assert model.said() == ["hi"]


class NoProxy(socketserver.BaseRequestHandler):
    def handle(self):
        self.request.recv(100)
        self.request.sendall(b"What?")


@pytest.mark.parametrize("command", [["ask", "go"], ["find", "pdf"]])
def test_a_socks_proxy_that_fails_gives_a_message(model, monkeypatch, command):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("SKILLS_API_URL", os.environ["OPENAI_API_BASE"])
    with socketserver.TCPServer(("127.0.0.1", 0), NoProxy) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.02], daemon=True).start()
        monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{proxy.server_address[1]}")
        done = sks(*command, code=1)
        proxy.shutdown()
    assert "Traceback" not in done.stderr


@pytest.mark.needs_posix
def test_json_is_one_event_a_line(model):
    model.steps = [[bash("echo hi")], "Ok"]
    printed = sks("ask", "--json", "--auto-approve", "go").stdout
    records = [json.loads(line) for line in printed.splitlines()]
    conversation = records[0]["conversation"]
    call = {"id": "c0", "name": "bash"}
    assert records == [
        {"event": "skill", "conversation": conversation, "name": None, "path": None},
        {"event": "tool_call", **call, "arguments": {"command": "echo hi"}},
        {"event": "tool_result", **call, "content": "exit code 0\nhi", "failure": None},
        {"event": "text", "text": "O"},
        {"event": "text", "text": "k"},
        {"event": "end", "conversation": conversation},
    ]


def test_a_failure_exits_with_1_and_says_how_to_go_on(model):
    model.steps = [Dropped("Hal")]
    done = sks("ask", "go", code=1)
    assert "dropped" in done.stderr
    assert "--resume" in done.stderr


def test_a_chat_can_be_listed_resumed_and_replayed(model):
    model.steps = ["One.", "Two.", "Three."]
    assert sks("ask", "--chat", "first", stdin="second\n").stdout == "One.\nTwo.\n"
    (listed,) = sks_json("ask", "--history", "--json")
    sks("ask", "--resume", listed["id"], "third")
    replay = sks("ask", "--history", listed["id"]).stdout
    assert replay.endswith("user: third\nassistant: Three.\n")


@pytest.mark.needs_posix
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_also_stops_the_models_command(model, ending):
    model.steps = [[bash("echo $$ > starting; mv starting pid; exec sleep 60")]]
    command = [*SKS, "ask", "--auto-approve", "go"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        wait_until(Path("pid").exists)
        process.send_signal(ending)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 130
    assert not is_running(int(Path("pid").read_text()))


@pytest.mark.parametrize(
    ("step", "prompt", "ending"),
    [
        ([bash("touch ran")], b"[y/N] ", signal.SIGINT),
        ([bash("touch ran")], b"[y/N] ", signal.SIGTERM),
        ("Done.", b"> ", signal.SIGINT),
    ],
)
def test_a_signal_at_a_prompt_ends_it_cleanly(model, home, step, prompt, ending):
    model.steps = [step]
    screen, terminal = open_terminal()
    with subprocess.Popen(
        [*SKS, "ask", "--chat", "go"], stdin=terminal, stderr=terminal
    ) as process:
        read_until(screen, prompt)
        process.send_signal(ending)
    os.write(terminal, b"THE END")
    assert b"Traceback" not in read_until(screen, b"THE END")
    assert process.returncode == 130
    assert not os.path.exists("ran")
    assert not list(home.rglob("*.jsonl.lock"))


def read_until(screen, text):
    shown = b""
    while text not in shown:
        shown += os.read(screen, 4096)
    return shown


def test_a_rejected_request_is_sent_again_only_by_a_retry(model):
    model.steps = ["Hello.", 413, 400, "Fine.", [bash("echo much")], 413, "Done."]
    sks("ask", "First")
    sks("ask", "--resume", "last", "Too long", code=1)
    sks("ask", "--resume", "last", code=1)
    assert model.said()[-1] == "Too long"
    sks("ask", "--resume", "last", "Second")
    sks("ask", "--resume", "last", "Too much output", "--auto-approve", code=1)
    sks("ask", "--resume", "last", "Third")
    assert model.said() == ["First", "Hello.", "Second", "Fine.", "Third"]


def test_commands_that_ran_are_not_forgotten_after_another_kind_of_rejection(model):
    model.steps = [[bash("echo once")], 400, "Done."]
    sks("ask", "Work", "--auto-approve", code=1)
    sks("ask", "--resume", "last", "Go on")
    assert model.said() == ["Work", "", "exit code 0\nonce", "Go on"]
