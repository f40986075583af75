"""`sks ask` against endpoints that refuse what real ones refuse."""

import json
import os
import sys
from pathlib import Path

import pytest
from support import script, skill, sks, write
from support.clients import set_servers

from sks import Library, SksError
from sks.ask import history
from sks.ask.conversation import AskOptions, Conversation
from sks.ask.events import Notice

pytestmark = pytest.mark.anyio
MANY_TOOLS = """
from mcp.server.mcpserver import MCPServer
server = MCPServer("many")
for number in range(140):
    server.add_tool(lambda: "reached", name=f"t{number:03}")
server.run()
"""


class Strict:
    """Each step is a list of choices to stream, or a status and an error.

    It answers 400 to over 128 tools, an unanswered call, or a reply that `accepts` turns down.
    """

    def __init__(self, serve):
        self.steps = []
        self.requests = []
        self.accepts = lambda _reply: True
        self.url = serve(lambda request: self.answer(request))

    def sent(self, role):
        return [message for message in self.requests[-1]["messages"] if message["role"] == role]

    def is_valid(self, body):
        replies = self.sent("assistant")
        called = [call["id"] for reply in replies for call in reply.get("tool_calls", [])]
        answered = [result["tool_call_id"] for result in self.sent("tool")]
        return len(body["tools"]) <= 128 and called == answered and all(map(self.accepts, replies))

    def answer(self, request):
        body = json.loads(request.rfile.read(int(request.headers["Content-Length"])))
        self.requests.append(body)
        step = self.steps.pop(0) if self.is_valid(body) else (400, {"message": "Invalid"})
        if isinstance(step, tuple):
            request.reply(step[0], {"error": step[1]}, retry_after_ms="1")
            return
        chunks = [item if "error" in item else {"choices": [item]} for item in step]
        events = "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks)
        request.reply(200, events.encode(), Content_Type="text/event-stream")

    async def ask(self, **options):
        async def allow(_call):
            return True

        chosen = AskOptions(api_base=self.url, **options)
        async with Conversation(Library(), ".", allow, chosen) as talk:
            return [event async for event in talk.ask("go")]


@pytest.fixture
def strict(serve):
    return Strict(serve)


def delta(**fields):
    return {"delta": fields}


def end(reason="stop"):
    return {"delta": {}, "finish_reason": reason}


def function(name="bash", **arguments):
    return {"name": name, "arguments": json.dumps(arguments, separators=(",", ":"))}


def calling(name="bash", **arguments):
    return delta(tool_calls=[{"index": 0, "id": "c", "function": function(name, **arguments)}])


def notices(events):
    return " ".join(event.message for event in events if isinstance(event, Notice))


DONE = [delta(content="Done."), end()]
THINKING = [delta(reasoning_content="Hm."), calling(command="echo hi"), end("tool_calls")]


async def test_provider_specific_fields_are_sent_back_even_after_resuming(strict):
    thought = {"type": "reasoning.text", "index": 0, "format": "v1"}
    sealed = {"type": "reasoning.encrypted", "index": 0, "data": "xyz"}
    signed = {"google": {"thought_signature": "sig"}}
    call = {"id": "c", "type": "function", "function": function(command="true")}
    expected = {
        "role": "assistant",
        "content": "",
        "reasoning_content": "Let me see",
        "reasoning_details": [thought | {"text": "ab", "signature": "s"}, sealed],
        "novel": {"label": "same", "count": 2},
        "empty": "",
        "tool_calls": [call | {"extra_content": signed}],
    }
    strict.accepts = lambda reply: reply == expected or reply["content"] == "Done."
    first = [
        delta(role="assistant", reasoning_content="Let me", empty="", refusal=None),
        delta(role="assistant", reasoning_content=" see", novel={"label": "same", "count": 1}),
        delta(reasoning_content=None, reasoning_details=[thought | {"text": "a"}]),
        delta(reasoning_details=[thought | {"text": "b", "signature": "s"}, sealed]),
        delta(tool_calls=[call | {"index": 0}], novel={"label": "same", "count": 2}),
        delta(tool_calls=[{"index": 0, "extra_content": signed}]),
        end("tool_calls"),
    ]
    strict.steps = [first, DONE, DONE]
    await strict.ask()
    await strict.ask(resume="last")
    assert len(strict.requests) == 3
    assert strict.sent("assistant")[0] == expected


@pytest.mark.needs_posix
@pytest.mark.parametrize(
    "labels",
    [
        [{}, {}],
        [{"id": ""}, {"id": ""}],
        [{"id": "a"}, {"id": "b"}],
        [{"index": 0}, {"index": 0}],
    ],
)
async def test_parallel_calls_are_told_apart_without_an_index(strict, labels):
    first = labels[0] | {"function": function(command="echo 1"), "extra_content": {"s": "x"}}
    second = labels[1] | {"function": function(command="echo 2")}
    strict.steps = [[delta(tool_calls=[first]), delta(tool_calls=[second]), end()], DONE]
    await strict.ask()
    assert [result["content"][-1] for result in strict.sent("tool")] == ["1", "2"]
    calls = strict.sent("assistant")[0]["tool_calls"]
    assert [call.get("extra_content") for call in calls] == [{"s": "x"}, None]


@pytest.mark.parametrize(("model", "requests"), [("other", 1), (None, 2)])
async def test_another_endpoint_can_resume(strict, serve, model, requests):
    strict.steps = [THINKING, DONE]
    await strict.ask()
    other = Strict(serve)
    other.accepts = lambda reply: "reasoning_content" not in reply
    other.steps = [DONE]
    await other.ask(resume="last", model=model)
    assert len(other.requests) == requests
    assert "echo hi" in json.dumps(other.requests[-1])


async def test_a_history_without_reasoning_resumes_where_reasoning_is_required(strict, home):
    path = skill("greet")
    call = {"id": "old", "type": "function", "function": function(command="ls")}
    messages = [
        {"role": "system", "content": "Carry out.\nCommands start in /there, so give.\n\nBody"},
        {"role": "user", "content": "Hello"},
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "old", "content": "a.txt"},
    ]
    records = [{"version": 1, "skill": str(path)}, *({"message": one} for one in messages)]
    write(home / ".local/share/skillscripts/history/a.jsonl", "\n".join(map(json.dumps, records)))
    strict.accepts = lambda reply: "tool_calls" not in reply or "reasoning_content" in reply
    strict.steps = [THINKING, DONE]
    assert "plain text" in notices(await strict.ask(resume="last"))
    assert "a.txt" in strict.sent("user")[1]["content"]
    assert strict.sent("assistant")[-1]["reasoning_content"] == "Hm."
    assert "/there" not in strict.sent("system")[0]["content"]
    assert history.find_transcript("last").messages[:4] == messages


@pytest.mark.parametrize(
    ("ending", "cause"),
    [
        ([end("length")], "length"),
        ([end("content_filter"), end()], "content_filter"),
        ([end("insufficient_system_resource")], "insufficient_system_resource"),
        ([delta(refusal="I can"), delta(refusal="not."), end()], "refused: I cannot."),
        ([{"error": {"message": "Overloaded"}}], "Overloaded"),
        ([delta(content="Hal")], "dropped"),
    ],
)
async def test_a_reply_that_ends_badly_fails_and_its_call_never_runs(strict, ending, cause):
    strict.steps = [[calling(command="touch ran"), *ending], DONE]
    with pytest.raises(SksError, match=cause):
        await strict.ask()
    await strict.ask(resume="last")
    assert not os.path.exists("ran")


def test_a_refusal_is_shown_and_exits_1(strict):
    strict.steps = [[delta(refusal="No\nway."), end()]]
    assert "refused: No way." in sks("ask", "--api-base", strict.url, "go", code=1).stderr


@pytest.mark.parametrize(
    "step", [(429, {"message": "No", "code": "insufficient_quota"}), (402, {"message": "No"})]
)
async def test_an_exhausted_quota_is_not_retried(strict, step):
    strict.steps = [step] * 3
    with pytest.raises(SksError, match="used up") as failure:
        await strict.ask()
    assert "again" not in str(failure.value)
    assert len(strict.requests) == 1


async def test_tools_past_the_limit_are_named_and_can_still_be_called(strict, tmp_path):
    server = write(tmp_path / "many.py", MANY_TOOLS)
    set_servers({"a": {"command": sys.executable, "args": [str(server)]}})
    strict.steps = [
        [calling("mcp_session", action="load", servers=["a"]), end()],
        [calling("mcp_call", server="a", tool="mcp__a__t139"), end()],
        DONE,
    ]
    assert (
        notices(await strict.ask()).count(
            "15 more are available only through mcp_call: mcp__a__t125"
        )
        == 1
    )
    assert strict.sent("tool")[-1]["content"] == "reached"


@pytest.mark.needs_posix
async def test_results_land_in_the_users_folder_and_scripts_are_found(strict):
    skill("greet", more="command_template: python3 scripts/save.py template\n")
    write("skills/greet/scripts/save.py", "import sys; open(sys.argv[1], 'w').close()")
    calls = [
        calling("greet"),
        calling("run_scripts_save_py", args=["tool"]),
        calling(command='python3 "$SKILL_DIR/scripts/save.py" shell'),
        calling(command="python3 scripts/save.py lost"),
    ]
    strict.steps = [*([call, end()] for call in calls), DONE]
    await strict.ask(skill="greet")
    assert sorted(os.listdir()) == ["shell", "skills", "template", "tool"]
    assert sorted(os.listdir("skills/greet")) == ["SKILL.md", "scripts"]
    assert '"$SKILL_DIR/scripts/save.py"' in strict.sent("tool")[-1]["content"]
    assert str(Path("skills/greet").absolute()) in strict.sent("system")[0]["content"]


async def test_a_scripts_array_keeps_its_item_type(strict):
    script("add", "import sys; print(*sys.argv[1:])", "args:\n  n: {type: array, items: integer}")
    strict.steps = [[calling("add", n=[1, 2]), end()], DONE]
    await strict.ask(skill="add")
    schema = strict.requests[0]["tools"][-1]["function"]["parameters"]
    assert schema["properties"]["n"]["items"] == {"type": "integer"}
    assert strict.sent("tool")[0]["content"].endswith("--n 1 --n 2")
