"""The chat, against a scripted endpoint."""

import io
import select
import socket
import subprocess
import wave
from datetime import datetime
from zoneinfo import ZoneInfo

from playwright.sync_api import expect
from support import SKS, skill
from support.model import Dropped, Stalled, bash, load_skill

SVG = b'<svg xmlns="http://www.w3.org/2000/svg" width="40" height="40"/>'


def send(page, text):
    page.locator("#send").wait_for()
    page.get_by_label("Your request").fill(text)
    page.keyboard.press("Enter")


def test_without_an_endpoint_it_says_how_to_set_one(page, look):
    page.goto("chat")
    assert "OPENAI_API_KEY" in page.inner_text("main")
    look("chat-unset")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def attach(page, name, data):
    page.set_input_files("#attachments", {"name": name, "mimeType": "x/y", "buffer": data})
    page.get_by_role("button", name=f"Remove {name}").wait_for()


def test_a_conversation_survives_a_reload_and_shows_its_files(model, page, look):
    skill("report")
    model.steps = [
        [load_skill("report")],
        [bash("echo '<h1>Sales</h1>' > report.html")],
        "It is **ready**.",
        [bash("touch no")],
        [bash("no-such-program")],
        [bash("true")],
    ]
    page.goto("chat")
    look("chat-empty")
    attach(page, "notes.md", b"# Notes")
    assert page.inner_text("#preview h2") == "Notes"
    send(page, "Write a report")
    page.get_by_role("button", name="Allow").wait_for()
    page.reload()
    assert "Skill: report" in page.inner_text("#thread")
    expect(page.locator("#history")).to_contain_text("Needs your approval")
    look("chat-approval")
    press(page, "Allow")
    expect(page.locator("#thread strong")).to_have_text("ready")
    expect(page.frame_locator("#preview iframe").locator("h1")).to_have_text("Sales")
    send(page, "Again")
    press(page, "Deny")
    page.locator(".waiting", has_text="no-such-program").wait_for()
    press(page, "Allow")
    expect(page.locator(".failed .badge.bad")).to_have_text("Exit code 127")
    page.locator(".waiting").wait_for()
    press(page, "Stop")
    page.get_by_text("The answer was stopped.").wait_for()
    assert page.locator("#files li").count() == 2
    look("chat")


def test_a_refused_request_is_saved_with_its_attachment_and_can_be_retried(model, page, look):
    model.steps = [401, Dropped("The sum is"), " three."]
    page.goto("chat")
    page.get_by_label("Your request").fill("Add them up")
    attach(page, "data.csv", b"1,2")
    attach(page, "wrong.csv", b"0")
    press(page, "Remove wrong.csv")
    page.get_by_text("wrong.csv is in the trash.").wait_for()
    page.reload()
    expect(page.get_by_label("Your request")).to_have_value("Add them up")
    press(page, "Send")
    page.get_by_text("Start sks ui again with the right OPENAI_API_KEY").wait_for()
    look("chat-refused")
    press(page, "Retry")
    page.get_by_text("The connection dropped").wait_for()
    page.reload()
    expect(page.get_by_label("Your request")).to_have_value("")
    press(page, "Retry")
    page.get_by_text("three.").wait_for()
    request, so_far, _ = model.said()
    assert request == "Add them up\n\nAttached, in the working folder: data.csv"
    assert so_far == "The sum is"
    expect(page.get_by_role("button", name="Retry")).to_have_count(0)


def test_a_stopped_answer_keeps_its_text_in_the_replay(model, page):
    model.steps = [Stalled("Once upon"), "Fine."]
    page.goto("chat")
    send(page, "Tell a story")
    page.get_by_text("Once upon").wait_for()
    press(page, "Stop")
    page.get_by_text("The answer was stopped.").wait_for()
    subprocess.run([*SKS, "ask", "--resume", "last", "Shorter"], check=True, input="", text=True)
    page.reload()
    expect(page.locator(".entry")).to_contain_text(
        ["story", "Once upon", "not finished", "Shorter"]
    )
    assert model.said() == ["Tell a story", "Once upon", "Shorter"]


def test_the_page_catches_up_after_a_network_cut_and_so_does_a_second_tab(model, page):
    model.steps = [[bash("true")], "Done.", "And more."]
    page.goto("chat")
    send(page, "Go")
    page.locator(".waiting").wait_for()
    page.context.set_offline(True)
    page.get_by_text("sks is not responding").wait_for()
    page.context.set_offline(False)
    press(page, "Allow")
    page.get_by_text("Done.").wait_for()
    expect(page.locator(".waiting, .toast.failure")).to_have_count(0)
    other = page.context.new_page()
    other.goto(page.url)
    send(page, "More")
    other.get_by_text("And more.").wait_for()


def test_a_conversation_is_dated_locally_renamed_deleted_and_restored(model, browser, address):
    model.steps = ["Hello."]
    zone = "Pacific/Kiritimati"
    page = browser.new_page(base_url=address, timezone_id=zone, locale="en")
    page.goto("chat")
    attach(page, "notes.md", b"Mine")
    send(page, "Hi")
    time = page.locator("#history time")
    local = datetime.fromisoformat(time.get_attribute("datetime")).astimezone(ZoneInfo(zone))
    expect(time).to_contain_text(f"{local.day}, {local.year}, {local:%-I:%M}")
    press(page, "Rename")
    page.get_by_role("dialog").get_by_label("Name").fill("Greetings")
    press(page, "Save")
    expect(page.locator("#history")).to_contain_text("Greetings")
    press(page, "Delete")
    press(page, "Confirm")
    page.get_by_text("The conversation is in the trash.").wait_for()
    expect(page.locator("#history li")).to_have_count(0)
    page.goto("trash")
    press(page, "Restore Greetings")
    page.get_by_text("Restored.").wait_for()
    page.goto("chat")
    page.get_by_role("link", name="Greetings").click()
    expect(page.locator("#thread")).to_contain_text("Hello.")
    expect(page.locator("#preview")).to_contain_text("Mine")
    page.close()


def test_a_markdown_preview_has_its_lists_and_pictures_and_can_be_enlarged(model, page, look):
    page.goto("chat")
    attach(page, "chart.svg", SVG)
    attach(page, "report.md", b"1. **Revenue** rose to **$4.2M**\n\n![chart](chart.svg)")
    assert (
        page.locator("#preview li").evaluate("one => getComputedStyle(one).display") == "list-item"
    )
    assert page.locator("#preview img").evaluate("one => one.decode().then(() => one.width)") == 40
    press(page, "Enlarge")
    assert page.locator("#preview").bounding_box()["width"] > 1100
    look("chat-enlarged")
    page.keyboard.press("Escape")
    attach(page, "newer.txt", b"Newer")
    expect(page.locator("#preview")).to_contain_text("Revenue")


DECK = """<h1>1</h1><button>Next</button><script type="module" src="deck.js"></script>"""
SLIDES = """
const titles = await (await fetch("titles.json")).json();
document.querySelector("button").onclick = () => document.querySelector("h1").innerText = titles[1];
document.body.className = "ready";
"""
REACHING_OUT = """async ([other, app, port]) => {
    const peer = new RTCPeerConnection({iceServers: [{urls: `stun:127.0.0.1:${port}`}]});
    peer.createDataChannel("");
    await peer.setLocalDescription();
    new Image().src = other;
    const tries = [other, app].map((to) => fetch(to, {mode: "no-cors"}));
    const reached = (await Promise.allSettled(tries)).filter((one) => one.value);
    await new Promise((resolve) => setTimeout(resolve, 500));
    const known = [location.href, document.referrer, document.baseURI, name].join();
    setTimeout(() => location.assign(other));
    return {origin, reached: reached.length, known};
}"""


def test_an_artifact_runs_and_loads_its_siblings_but_reaches_nothing_else(
    model, browser, address, serve
):
    heard = []
    other = serve(lambda request: heard.append(request.path))
    page = browser.new_page(base_url=address)
    page.goto("chat")
    for name, text in {"titles.json": '["1", "2"]', "deck.js": SLIDES, "deck.html": DECK}.items():
        attach(page, name, text.encode())
    deck = page.frame_locator("#preview iframe")
    deck.locator(".ready").wait_for()
    deck.get_by_role("button").click()
    attach(page, "newer.txt", b"Newer")
    expect(deck.locator("h1")).to_have_text("2")

    _, frame = page.frames
    own_address = frame.url
    with socket.socket(type=socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        with page.expect_event("framenavigated"):
            found = frame.evaluate(REACHING_OUT, [other, address, listener.getsockname()[1]])
        assert select.select([listener], [], [], 0)[0] == []
    assert (found["origin"], found["reached"], heard) == ("null", 0, [])
    assert address.split("/")[3] not in found["known"]
    page.goto(own_address)
    assert page.locator(".ready").count() == 0
    page.close()


def silence():
    data = io.BytesIO()
    with wave.open(data, "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(16000))
    return data.getvalue()


def test_pictures_sound_and_pdf_are_shown_in_place_and_can_be_downloaded(model, page, look):
    page.set_content("<h1>A paper</h1>")
    paper = page.pdf()
    page.goto("chat")
    attach(page, "图.svg", SVG)
    assert page.locator("#preview img").evaluate("one => one.decode().then(() => one.width)") == 40
    attach(page, "sound.wav", silence())
    page.locator("audio").evaluate("audio => audio.play()")
    with page.expect_response(lambda response: "paper.pdf?changed" in response.url) as shown:
        attach(page, "paper.pdf", paper)
    assert shown.value.headers["content-type"] == "application/pdf"
    with page.expect_download() as download:
        page.get_by_label("Download paper.pdf").click()
    assert download.value.path().read_bytes() == paper
    look("chat-pdf")
    page.get_by_role("link", name="图.svg", exact=True).click()
    page.locator("#preview img").wait_for()
