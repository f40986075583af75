"""The chat, against a scripted endpoint."""

import pytest
from support import skill
from support.model import KEY, Model, bash


@pytest.fixture
def model(serve, monkeypatch):
    scripted = Model()
    monkeypatch.setenv("OPENAI_API_BASE", serve(lambda request: scripted.answer(request)))
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    return scripted


def send(page, text):
    page.locator("#send").wait_for()
    page.get_by_label("Your request").fill(text)
    page.keyboard.press("Enter")


def test_without_an_endpoint_it_says_how_to_set_one(page, look):
    page.goto("/chat")
    assert "OPENAI_API_KEY" in page.inner_text("main")
    look("chat-unset")


def test_a_conversation_outlasts_a_reload_and_shows_its_files(model, page, look):
    skill("report")
    make = "echo '<h1>Sales</h1><script>document.body.remove()</script>' > report.html"
    model.steps = ["report", [bash(make)], "It is **ready**.", [bash("touch no")], [bash("true")]]
    page.goto("/chat")
    look("chat-empty")
    notes = {"name": "notes.md", "mimeType": "text/markdown", "buffer": b"# Notes"}
    page.set_input_files("#attachments", notes)
    page.get_by_text("Attached: notes.md").wait_for()
    assert page.inner_text("#preview h2") == "Notes"
    send(page, "Write a report")
    page.get_by_role("button", name="Allow").wait_for()
    page.reload()
    assert "Skill: report" in page.inner_text("#thread")
    look("chat-approval")
    page.get_by_role("button", name="Allow").click()
    assert page.inner_text("#thread strong") == "ready"
    assert page.frame_locator("#preview iframe").locator("h1").inner_text() == "Sales"
    send(page, "Again")
    page.get_by_role("button", name="Deny").click()
    page.locator(".denied").wait_for()
    page.locator(".waiting").wait_for()
    page.get_by_role("button", name="Stop").click()
    page.get_by_text("The answer was stopped.").wait_for()
    assert page.locator("#files li").count() == 2
    look("chat")
