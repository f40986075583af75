"""The chat, against a scripted endpoint."""

import io
import json
import select
import shutil
import socket
import subprocess
import wave
from datetime import datetime
from zoneinfo import ZoneInfo

from playwright.sync_api import expect
from support import REPOSITORY, SKS, commit, skill, write
from support.model import Dropped, Stalled, bash, load_skill
from support.web import running_ui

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


def allow_next(page):
    page.locator(".waiting").wait_for()
    text = page.locator(".waiting").inner_text()
    done = page.locator(".entry .card:is(.done, .failed)")
    count = done.count()
    press(page, "Allow")
    expect(done).to_have_count(count + 1)
    return text


def test_skills_work_on_the_project_and_each_call_says_where_it_runs(model, page, project, look):
    commit(project)
    for file in (REPOSITORY / "examples/skills").rglob("git_log.*"):
        shutil.copy(file, write("skills/.keep", "").parent)
    model.steps = [
        [load_skill("git_log")],
        [("git_log", "{}")],
        [("bash", json.dumps({"command": 'ls > "$CONVERSATION_DIR/ls.txt"', "run_in": "project"}))],
        [bash("touch made.txt")],
        "Done.",
    ]
    page.goto("chat")
    expect(page.locator("#folders")).to_contain_text(str(project))
    send(page, "What are the latest commits?")
    card = allow_next(page)
    assert f"your project, {project}" in card
    assert "Runs: git log" in card or "git_log." in card
    assert f"your project, {project}" in allow_next(page)
    assert "this conversation's own" in allow_next(page)
    page.get_by_text("Done.").wait_for()
    assert "Change" in model.tool_results()[1]
    assert str(project) in model.requests[0]["messages"][0]["content"]
    expect(page.locator("#files [data-shows]")).to_have_text(["made.txt", "ls.txt"])
    assert not (project / "made.txt").exists()
    look("chat-folders")


def test_it_keeps_following_the_answer_when_the_files_pane_opens(model, page):
    long_text = "A paragraph that is long enough to wrap when the pane opens. " * 120
    model.steps = [long_text, [bash("echo one > one.txt")], [bash("true")], "Done."]
    page.goto("chat")
    send(page, "Talk")
    page.locator("#thread .reply").wait_for()
    send(page, "Work")
    for _ in range(2):
        button = page.get_by_role("button", name="Allow")
        expect(button).to_be_in_viewport(ratio=1)
        page.wait_for_timeout(300)
        expect(button).to_be_in_viewport(ratio=1)
        allow_next(page)
    expect(page.get_by_text("Done.")).to_be_in_viewport()

    model.steps = [[bash("true")]]
    page.get_by_label("Your request").fill("More")
    page.keyboard.press("Enter")
    page.locator(".waiting").wait_for()
    model.steps = [long_text]
    page.mouse.move(600, 300)
    page.mouse.wheel(0, -5000)
    expect(page.get_by_role("link", name="Overview")).to_be_in_viewport(ratio=1)
    page.wait_for_timeout(300)
    page.get_by_role("button", name="Allow").dispatch_event("click")
    expect(page.locator("#thread .reply")).to_have_count(3)
    assert page.evaluate("scrollY") == 0


STORING_DECK = """<!-- A deck --><!DOCTYPE html><html lang="fr"><h1></h1><script>
localStorage.slide = Number(localStorage.getItem("slide") ?? 0) + 1;
const facts = [localStorage.slide, sessionStorage.length, document.compatMode, "é"];
document.querySelector("h1").innerText = facts.join(" ");
</script>"""


def test_a_deck_can_use_storage_is_closed_by_escape_and_says_what_is_blocked(model, page, look):
    model.steps = ["Hello."]
    page.goto("chat")
    attach(page, "deck.html", STORING_DECK.encode("utf-8-sig"))
    expect(page.frame_locator("#preview iframe").locator("h1")).to_have_text("1 0 CSS1Compat é")
    expect(page.locator("#blocked")).to_be_hidden()
    press(page, "Enlarge")
    page.frame_locator("#preview iframe").locator("h1").click()
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="Enlarge")).to_be_visible()

    attach(page, "online.html", b'<script src="https://cdn.example.invalid/slides.js"></script>')
    page.get_by_role("link", name="online.html", exact=True).click()
    expect(page.locator("#blocked")).to_contain_text("cdn.example.invalid")
    send(page, "Hi")
    page.get_by_text("Hello.").wait_for()
    expect(page.locator("#blocked")).to_contain_text("cdn.example.invalid")
    assert "no network" in model.requests[0]["messages"][0]["content"]
    look("chat-blocked")
    page.get_by_role("link", name="deck.html", exact=True).click()
    expect(page.locator("#blocked")).to_be_hidden()


def test_a_failed_upload_holds_back_the_request_but_not_the_other_files(model, page):
    model.steps = ["Read."]
    page.goto("chat")
    held = []
    page.route("**/attach?name=first.txt", lambda route: held.append(route))
    names = ["first.txt", "x" * 300, "रिपोर्ट.txt"]
    with page.expect_request("**/attach?name=first.txt"):
        files = [{"name": name, "mimeType": "x/y", "buffer": b"Text"} for name in names]
        page.set_input_files("#attachments", files)
    send(page, "Read them")
    held[0].continue_()
    expect(page.locator(".toast.failure")).to_contain_text("Your request was not sent.")
    expect(page.locator(".toast.failure")).to_contain_text("xxx: Give the file a name")
    expect(page.locator("#unmentioned .chip")).to_contain_text(["first.txt", "रिपोर्ट.txt"])
    assert model.requests == []
    press(page, "Send")
    page.get_by_text("Read.", exact=True).wait_for()
    assert model.said() == ["Read them\n\nAttached, in the working folder: first.txt, रिपोर्ट.txt"]


def test_a_rejected_request_is_left_out_later_and_an_empty_answer_can_be_retried(model, page):
    model.steps = [400, "", "Short."]
    page.goto("chat")
    attach(page, "data.csv", b"1,2")
    send(page, "Far too long")
    page.get_by_text("the model will not see this one").wait_for()
    send(page, "Shorter")
    page.get_by_text("The model ended without an answer.").wait_for()
    press(page, "Retry")
    page.get_by_text("Short.", exact=True).wait_for()
    assert model.said() == ["Shorter\n\nAttached, in the working folder: data.csv"]


def test_after_a_restart_calls_and_answers_look_as_they_did(model, browser):
    model.steps = [400, [bash("true")], ""]
    page = browser.new_page()
    with running_ui() as address:
        page.goto(f"{address}chat")
        send(page, "Too long")
        page.locator(".failure").wait_for()
        send(page, "Go")
        page.locator(".waiting").wait_for()
        press(page, "Stop")
        page.get_by_text("The answer was stopped.").wait_for()
        send(page, "Go on")
        page.get_by_text("The model ended without an answer.").wait_for()
        conversation = page.url.removeprefix(address)
    with running_ui() as address:
        page.goto(address + conversation)
        expect(page.locator(".failure").first).to_contain_text("will not see this one")
        expect(page.locator(".call .badge")).to_have_text("Stopped")
        expect(page.locator(".call")).to_contain_text("this conversation's own")
        expect(page.get_by_role("button", name="Retry")).to_be_visible()
    page.close()
