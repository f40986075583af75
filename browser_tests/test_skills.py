"""The list of skills, and a skill's page."""

from playwright.sync_api import expect
from support import listed, skill, write

BODY = "# Reading PDFs\n\nRun `scripts/read.py`.\n\n<script>alert(1)</script> [Gone](assets/x.md)\n"


def test_the_list_is_searched_filtered_and_paged_and_back_works(page, look):
    expect(page.get_by_text("No skills yet")).to_be_visible()
    skill("pdf", "Extract tables from PDF files", "tags: [documents]\n")
    for number in range(35):
        skill(f"task-{number:02}", "Deploy a service, and roll it back if it fails")
    page.reload()
    names = page.locator(".skill-name")
    expect(names).to_have_count(30)
    look("skills")
    page.get_by_role("link", name="Next").click()
    expect(names).to_have_count(6)
    page.get_by_role("searchbox").press_sequentially("tables")
    expect(names).to_have_text(["pdf"])
    page.get_by_label("State").select_option("disabled")
    expect(page.get_by_role("heading", name="No skill matches")).to_be_visible()
    assert page.url.endswith("/?q=tables&state=disabled")
    page.go_back()
    expect(names).to_have_text(["pdf"])
    page.go_back()
    expect(names).to_have_count(6)
    expect(page.get_by_role("searchbox")).to_have_value("")


def test_a_late_reply_does_not_replace_a_newer_one(page):
    skill("pdf")
    skill("zip")
    page.reload()
    held = []
    page.route("**/results?q=pdf", lambda route: held.append(route))
    with page.expect_event("requestfailed", lambda request: request.url.endswith("q=pdf")):
        with page.expect_request("**/results?q=pdf"):
            page.get_by_role("searchbox").fill("pdf")
        page.get_by_role("searchbox").fill("zip")
    expect(page.locator(".skill-name")).to_have_text(["zip"])


def test_a_skill_is_read_toggled_tagged_and_removed(page, look):
    header = "tags: [documents]\ntriggers: [get the table out of this report]\n"
    path = skill("pdf", "Extract tables from PDF files", header, BODY)
    write("skills/pdf/scripts/read.py", "print('<b>')\n")
    page.reload()
    page.get_by_role("link", name="pdf").click()
    expect(page.get_by_role("article")).to_contain_text("<script>alert(1)</script>")
    expect(page.get_by_text("get the table out of this report")).to_be_visible()
    look("skill")
    page.get_by_role("link", name="scripts/read.py").click()
    expect(page.get_by_role("article")).to_have_text("print('<b>')")
    look("skill-file")
    page.go_back()
    page.get_by_role("switch").click()
    expect(page.get_by_role("switch")).not_to_be_checked()
    page.get_by_label("New tags").fill("office")
    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name="office")).to_be_visible()
    page.get_by_label("Remove the tag documents").click()
    expect(page.get_by_role("link", name="documents")).to_have_count(0)
    assert "office" in path.read_text()
    page.get_by_role("button", name="Remove", exact=True).click()
    expect(page.get_by_role("dialog")).to_contain_text(str(path.parent))
    page.get_by_role("button", name="Confirm").click()
    expect(page.get_by_text("pdf is in the trash.")).to_be_visible()
    assert listed() == []
