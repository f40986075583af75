import json
import sys
from contextlib import closing

import pytest
from support import write
from support.web import admitted_client, running_ui

SECRET = "hunter2-Zq9"


@pytest.fixture
def client():
    with running_ui() as address, closing(admitted_client(address)) as admitted:
        yield admitted


def test_secrets_are_never_sent_back_and_survive_an_edit(client, home, serve):
    echo = serve(lambda request: request.reply(500, {"error": request.path}))
    complain = f"import sys; sys.exit('bad key {SECRET}')"
    servers = {
        "local": {"command": sys.executable, "args": ["-c", complain], "env": {"KEY": SECRET}},
        "query": {"url": f"{echo}/mcp?key={SECRET}"},
        "login": {"url": echo.replace("//", f"//me:{SECRET}@")},
        "header": {"url": echo, "headers": {"Authorization": f"Bearer {SECRET}"}},
    }
    answers = [client.post("/servers/paste", json={"text": json.dumps(servers)})]
    for name, entry in servers.items():
        form = {"name": name, "transport": "http" if "url" in entry else "stdio"}
        answers.append(client.post("/servers/edit", json=form | {"description": "New"}))
        answers.append(client.post("/servers/test", json={"name": name}))
    answers.append(client.get("/servers"))
    assert {answer.status_code for answer in answers} == {200}
    assert answers[-1].text.count("The last test failed") == len(servers)

    local = {"name": "local", "transport": "stdio"}
    refused = [
        ("edit", local | {"env": SECRET}),
        ("edit", local | {"env": [SECRET]}),
        ("edit", local | {"command": f"run '{SECRET}"}),
        ("edit", local | {"transport": "http"}),
        ("add", {"name": "new", "transport": "http", "url": f"ftp://me:{SECRET}@127.0.0.1"}),
        ("paste", {"text": f'{{"new": {{"env": {{"KEY": {SECRET}'}),
    ]
    for verb, form in refused:
        answers.append(client.post(f"/servers/{verb}", json=form))
        assert answers[-1].status_code == 400, form

    assert [answer.text for answer in answers if SECRET in answer.text] == []
    saved = json.loads((home / ".config/skillscripts/mcp.json").read_text())
    assert saved == {name: entry | {"description": "New"} for name, entry in servers.items()}


def test_one_secret_is_replaced_or_removed_and_the_others_stay(client, home):
    entry = {"command": "notes", "env": {"A": "first", "B": "second", "C": "third"}}
    path = write(home / ".config/skillscripts/mcp.json", json.dumps({"notes": entry}))
    form = {"name": "notes", "transport": "stdio", "env": "A=x=y\r\n\r\n", "removed_env": ["B"]}
    client.post("/servers/edit", json=form)
    assert json.loads(path.read_text())["notes"]["env"] == {"A": "x=y", "C": "third"}


def test_of_a_url_only_the_host_is_shown(client):
    url = "http://token123:x-oauth-basic@127.0.0.1:1/?a=Qk1x+Zm9v/YmFy==&b=Qk1x%2fYmFy"
    client.post("/servers/add", json={"name": "notes", "transport": "http", "url": url})
    assert ">127.0.0.1:1<" in client.get("/servers").text


def test_quotes_around_a_pasted_value_are_no_part_of_it(client, home):
    lines = ['A="a b"', "export B='a b'", '"C": "a b",', "D=“a b”", '"E=a b"']
    form = {"name": "notes", "transport": "stdio", "command": "notes", "env": "\n".join(lines)}
    client.post("/servers/add", json=form)
    saved = json.loads((home / ".config/skillscripts/mcp.json").read_text())
    assert saved["notes"]["env"] == dict.fromkeys("ABCDE", "a b")
