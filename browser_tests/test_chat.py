"""The chat, against a scripted endpoint."""

import io
import wave

from support import skill
from support.model import bash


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


def silence():
    data = io.BytesIO()
    with wave.open(data, "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(16000))
    return data.getvalue()


def test_pictures_sound_and_pdf_are_shown_in_place_and_can_be_downloaded(model, page, look):
    def attach(name, data):
        page.set_input_files("#attachments", {"name": name, "mimeType": "x/y", "buffer": data})
        page.get_by_text(f"Attached: {name}").wait_for()

    page.set_content("<h1>A paper</h1>")
    paper = page.pdf()
    page.goto("/chat")
    attach("图.svg", b'<svg xmlns="http://www.w3.org/2000/svg" width="40" height="40"/>')
    assert page.locator("#preview img").evaluate("one => one.decode().then(() => one.width)") == 40
    attach("sound.wav", silence())
    page.locator("audio").evaluate("audio => audio.play()")
    with page.expect_response(lambda response: "paper.pdf?changed" in response.url) as shown:
        attach("paper.pdf", paper)
    assert shown.value.headers["content-type"] == "application/pdf"
    with page.expect_download() as download:
        page.get_by_label("Download paper.pdf").click()
    assert download.value.path().read_bytes() == paper
    look("chat-pdf")
    page.get_by_role("link", name="图.svg", exact=True).click()
    page.locator("#preview img").wait_for()
