"""The stream of events, as any front end consumes it."""

import asyncio
import json
import os
import socket
import stat
from contextlib import aclosing
from pathlib import Path

import pytest
from support import is_running, script, skill, write
from support.clients import UPSTREAM, eventually, set_servers
from support.model import KEY, Dropped, bash, load_skill

from sks import Library, SksError
from sks.ask import history
from sks.ask.conversation import AskOptions, Conversation
from sks.ask.events import (
    CONTINUE_PROMPT,
    AnswerEnd,
    Notice,
    SkillChosen,
    TextDelta,
    ToolCall,
    ToolResult,
)
from sks.llm.endpoint import Endpoint

pytestmark = pytest.mark.anyio
SLEEP = bash("echo $$ > starting; mv starting pid; exec sleep 60")


async def allow(_call):
    return True


def conversation(approve=allow, folder=".", **options):
    return Conversation(Library(), folder, approve, AskOptions(**options))


async def collect(stream):
    return [event async for event in stream]


async def ask(request="go", **options):
    async with conversation(**options) as talk:
        return await collect(talk.ask(request))


def answer_in(events):
    return "".join(event.text for event in events if isinstance(event, TextDelta))


@pytest.mark.needs_posix
async def test_events_come_in_the_order_in_which_things_happen(model):
    skill("greet")
    model.steps = [[bash("echo hi")], "Ok"]
    chosen, *rest = await ask(skill="greet")
    assert (type(chosen), chosen.skill.name) == (SkillChosen, "greet")
    assert rest == [
        ToolCall("c0", "bash", {"command": "echo hi"}),
        ToolResult("c0", "bash", "exit code 0\nhi"),
        TextDelta("O"),
        TextDelta("k"),
        AnswerEnd(chosen.conversation),
    ]


@pytest.mark.needs_posix
async def test_approval_is_awaited_for_each_call_after_its_event(model):
    model.steps = [[bash("touch yes"), bash("touch no")], "Done."]
    seen = []

    async def approve(call):
        assert seen[-1] is call
        await asyncio.sleep(0.01)
        return call.id == "c0"

    async with conversation(approve) as talk:
        async for event in talk.ask("go"):
            await asyncio.sleep(0.01)
            seen.append(event)
    allowed, denied = (event for event in seen if isinstance(event, ToolResult))
    assert allowed.failure is None
    assert "denied" in denied.failure
    assert os.listdir() == ["yes"]


@pytest.mark.needs_posix
async def test_commands_start_in_the_conversations_own_folder(model, tmp_path):
    folder = write(tmp_path / "work/attached", "").parent
    model.steps = [[bash("ls")], "Done."]
    await ask(folder=str(folder))
    assert model.tool_results() == ["exit code 0\nattached"]
    assert f"The user is in {folder}." in model.requests[0]["messages"][0]["content"]


@pytest.mark.needs_posix
async def test_cancelling_stops_the_command_and_the_conversation_continues(model):
    model.steps = [[SLEEP], "Again."]
    async with conversation() as talk:
        answering = asyncio.create_task(collect(talk.ask("go")))
        await eventually(Path("pid").exists)
        answering.cancel()
        with pytest.raises(asyncio.CancelledError):
            await answering
        assert not is_running(Path("pid").read_text().strip())
        assert answer_in(await collect(talk.ask("more"))) == "Again."
    assert model.tool_results() == ["Error: the run was interrupted."]


async def test_a_call_does_not_run_once_the_stream_is_closed(model):
    model.steps = [[bash("touch ran")]]
    async with conversation() as talk, aclosing(talk.ask("go")) as events:
        async for event in events:
            if isinstance(event, ToolCall):
                break
    assert not os.path.exists("ran")


async def test_a_conversation_takes_one_request_at_a_time(model):
    model.steps = [[bash("true")]]
    async with conversation() as talk, aclosing(talk.ask("go")) as events:
        await anext(events)
        with pytest.raises(SksError, match="still being answered"):
            await collect(talk.ask("more"))
        with pytest.raises(SksError, match="in use by another") as refusal:
            await ask(resume=talk.id)
    assert refusal.value.code == "busy"


async def test_the_model_chooses_from_the_menu_at_any_turn_and_needs_no_approval(model):
    async def refuse(_call):
        return False

    skill("greet", "Greets people", body="Say hello.")
    skill("count", "Counts sheep")
    write("skills/greet/scripts/wave.py", "print('o/')")
    model.steps = ["Hi.", [("search_skills", '{"query": "sheep"}'), load_skill("greet")], "Hello."]
    async with conversation(refuse) as talk:
        await collect(talk.ask("hi"))
        events = await collect(talk.ask("now do it"))
    briefing = model.requests[0]["messages"][0]["content"]
    assert "count" in briefing
    assert "greet" in briefing
    found, loaded = model.tool_results()
    assert "Counts sheep" in found
    assert "Say hello." in loaded
    assert [event.skill.name for event in events if isinstance(event, SkillChosen)] == ["greet"]
    model.steps = [[("run_scripts_wave_py", "{}")], "Done."]
    await ask("wave", resume="last")
    assert model.tool_results()[-1] == "exit code 0\no/"


async def test_a_model_cannot_load_a_user_invoked_only_skill(model):
    skill("deploy", "Deploys", body="Push it.", more="disable-model-invocation: true\n")
    skill("greet")
    model.steps = [[load_skill("deploy")], "Done."]
    await ask()
    assert "deploy" not in model.requests[0]["messages"][0]["content"]
    assert model.tool_results()[0].startswith("Error: ")


async def test_a_refused_request_is_saved_and_an_empty_one_sends_it_again(model):
    model.steps = [401, "Done."]
    with pytest.raises(SksError, match="Check OPENAI_API_KEY"):
        await ask("the only copy")
    await ask("", resume="last")
    assert model.said() == ["the only copy"]


async def test_the_text_of_a_dropped_answer_is_kept_and_sent_next(model):
    model.steps = [Dropped("One, tw"), "o."]
    with pytest.raises(SksError, match="dropped"):
        await ask("count")
    await ask("", resume="last")
    assert model.said() == ["count", "One, tw", CONTINUE_PROMPT]


@pytest.mark.parametrize(
    "text",
    [
        '<tool_call>{"name": "bash", "arguments": {"command": "ls"}}</tool_call>',
        'I will look.\n```json\n{"name": "bash", "arguments": {"command": "ls"}}\n```',
        "<function=bash><parameter=command>ls</parameter></function>",
    ],
)
async def test_a_tool_call_in_plain_text_is_not_a_success(model, text):
    model.steps = [text]
    with pytest.raises(SksError, match="as plain text"):
        await ask()


@pytest.mark.parametrize(
    "text", ['[{"name": "bash", "version": "5.2"}]', "It uses <tool_call> tags (see its template)"]
)
async def test_an_answer_that_only_looks_like_a_tool_call_is_an_answer(model, text):
    model.steps = [text]
    assert isinstance((await ask())[-1], AnswerEnd)


async def test_a_wrong_url_says_what_to_change(model, serve):
    without_v1 = serve(lambda request: request.reply(404, {}))
    with pytest.raises(SksError, match="end in /v1"):
        await ask(api_base=without_v1)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(SksError, match="Start that server, or change the URL"):
            await ask(api_base=f"http://127.0.0.1:{unused.getsockname()[1]}/v1")


async def test_a_skills_scripts_are_tools(model):
    skill("greet")
    write("skills/greet/scripts/say-it.py", "import sys; print('hello', *sys.argv[1:])")
    model.steps = [[("run_scripts_say_it_py", '```json\n{"args": ["you"]}\n```')], "Done."]
    await ask(skill="greet")
    assert model.tool_results() == ["exit code 0\nhello you"]


@pytest.mark.needs_posix
async def test_commands_are_told_the_skills_folder_and_no_secrets(model, monkeypatch):
    skill("greet")
    monkeypatch.setenv("COPY", KEY)
    model.steps = [[bash('env; ls "$SKILL_DIR"')], "Done."]
    await ask(skill="greet")
    (printed,) = model.tool_results()
    assert "SKILL.md" in printed
    assert "COPY=" not in printed
    assert "OPENAI_API_KEY" not in printed


@pytest.mark.needs_posix
async def test_failures_go_back_to_the_model(model):
    script("count", "print(1)", "args:\n  n: {type: integer, required: true}")
    loud = bash("yes | head -c 999999; exit 3")
    calls = [("bash", "{oops"), ("nope", "{}"), ("count", '{"n": "x"}'), loud]
    model.steps = [calls, [("count", '{"n": 1}')], "Done."]
    await ask(skill="count")
    results = model.tool_results()
    causes = ["invalid JSON", "no tool", "an integer", "exit code 3", "0\n1"]
    for result, cause in zip(results, causes, strict=True):
        assert cause in result
    assert len(results[3]) < 20_000


async def test_a_stream_that_drops_before_any_text_is_retried(model):
    model.steps = [Dropped(""), "Whole."]
    assert answer_in(await ask()) == "Whole."


@pytest.mark.parametrize(
    ("steps", "options", "code", "message"),
    [
        ([Dropped("Hal")], {}, "network", "dropped"),
        ([429] * 3, {}, "rate_limited", "rate limit"),
        ([[bash("true")]] * 2, {"max_steps": 2}, "step_limit", "after 2 steps"),
        ([[SLEEP]], {"seconds": 1}, "timeout", "took over"),
        ([], {"resume": "nope"}, "conversation_not_found", "0 conversations"),
        ([], {"request": "x" * 2_000_000}, "usage", "over 1 MB"),
    ],
)
async def test_a_request_that_fails_raises(model, steps, options, code, message):
    model.steps = list(steps)
    with pytest.raises(SksError, match=message) as failure:
        await ask(**options)
    assert failure.value.code == code


@pytest.mark.needs_posix
async def test_a_transcript_is_private_and_survives_a_half_written_line(model, home):
    model.steps = ["One.", "Two."]
    await ask("first")
    (path,) = (home / ".local/share/skillscripts/history").iterdir()
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert json.loads(path.read_text().splitlines()[0])["version"] == 1
    with open(path, "a") as file:
        file.write('{"message": {"torn')
    await ask("second", resume="last")
    said = [message["content"] for message in history.find_transcript("last").messages[1:]]
    assert said == ["first", "One.", "second", "Two."]


async def test_the_users_servers_are_loaded_on_demand(model):
    set_servers({"a": UPSTREAM})
    load = ("mcp_session", '{"action": "load", "servers": ["a"]}')
    model.steps = [[load], [("mcp__a__whoami", "{}")], "Done."]
    await ask()
    before, after = (request["tools"] for request in model.requests[:2])
    assert [tool["function"]["name"] for tool in before] == ["bash", "mcp_session", "mcp_call"]
    assert "mcp__a__whoami" in [tool["function"]["name"] for tool in after]
    assert json.loads(model.tool_results()[1])["key"] == ""


async def test_a_broken_server_list_gives_a_warning(model):
    set_servers([])
    model.steps = ["Done."]
    notice, *_ = (event for event in await ask() if isinstance(event, Notice))
    assert "not valid JSON" in notice.message


async def test_an_endpoint_returns_a_single_completion(model):
    model.steps = [400, "Yes"]
    endpoint = Endpoint(Library().config(), None, None, None)
    assert await endpoint.complete([{"role": "user", "content": "Well?"}]) == "Yes"
    await endpoint.close()
