"""The overview."""

from playwright.sync_api import expect
from support import skill, sks, sks_json, write
from support.transcripts import Claude, Codex

from sks.status.overview import MAX_PROBLEMS


def test_it_shows_costs_setup_and_problems_that_lead_to_their_skills(page, look, home, own):
    skill("heavy", "Reads long reports. " * 20, root=home / ".claude/skills")
    skill("light", root=home / ".claude/skills")
    skill("other", root=home / ".codex/skills")
    skill("Bad_Name", root=own)
    page.goto("overview")
    expect(page.locator(".costs li").first).to_contain_text("Claude Code")
    expect(page.get_by_text("sks setup claude-code")).to_be_visible()
    assert "heavy" in page.get_by_role("link", name="heavy").first.get_attribute("href")
    page.get_by_role("link", name="Look for warnings too").click()
    link = page.locator(".problem").get_by_role("link", name="Bad_Name").first
    assert link.get_attribute("href") == "skill?id=sks%3ABad_Name%2FSKILL.md"
    look("overview")
    link.click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Bad_Name")

    sks("setup", "claude-code", "--yes")
    page.goto("overview")
    expect(page.locator(".agents .card", has_text="Claude Code")).to_contain_text("Ready")


def test_the_problems_are_bounded(page, own):
    page.goto("overview")
    expect(page.get_by_text("No errors.")).to_be_visible()
    for number in range(MAX_PROBLEMS + 1):
        write(own / f"broken-{number}/SKILL.md", "---\nname: [\n---\n")
    page.reload()
    expect(page.locator(".problem")).to_have_count(MAX_PROBLEMS)
    expect(page.get_by_text("To see them all")).to_contain_text("sks check --all")


def test_it_charts_cost_against_use_once_asked_to_read_the_transcripts(page, look, home):
    for number, name in enumerate(["often", "seldom", "<b>idle</b>", "heavy"], 1):
        root = home / ".claude/skills"
        skill(name, "Reads long reports. " * 5 * number, root=root, folder=name.strip("<b/>"))
    page.goto("overview")
    read = page.get_by_role("button", name="Read the transcripts")
    read.click()
    expect(page.get_by_text("No transcripts were found.")).to_be_visible()
    Claude(day=-3).skill("often").skill("often").skill("often").skill("seldom")
    page.reload()
    expect(page.locator("circle")).to_have_count(0)
    read.click()
    expect(page.locator("circle.unused")).to_have_count(2)
    expect(page.locator("#usage .tokens li")).to_contain_text(["heavy", "<b>idle</b>"])
    expect(page.locator("#read-at")).to_contain_text("just now")
    page.locator("#usage").scroll_into_view_if_needed()
    look("overview-usage")
    page.locator('circle[cy="0.0%"]').click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("often")

    page.goto("")
    look("skills-usage")
    expect(page.locator(".skill-row", has_text="heavy")).to_contain_text("No load found")
    page.get_by_role("searchbox").fill("often")
    expect(page.locator(".standing li")).to_contain_text(["~/.claude/skills", "Tokens", "Loads: 3"])

    write(home / Codex.place.format(id="new"), '{"turn": 1}\n')
    page.goto("overview")
    read.click()
    expect(page.locator("#usage .warn")).to_contain_text("rollout-new.jsonl")
    printed = sks("usage")
    for selector, output in (("#usage .warn", printed.stderr), ("#usage-summary", printed.stdout)):
        for line in page.locator(f"{selector} p").all_inner_texts()[:2]:
            assert line in " ".join(output.split())
    expect(page.locator("#usage-summary")).to_contain_text("2 skills kept")


def test_it_follows_changes_and_leads_to_the_right_one_of_two_same_named_skills(
    page, home, own, come_back
):
    skill("twin", "For Claude", root=home / ".claude/skills")
    skill("twin", "For Codex", root=home / ".codex/skills")
    sks("setup", "codex", "--yes")
    page.goto("overview?warnings")
    skill("Bad_Name", root=own)
    come_back()
    expect(page.locator(".problem").first).to_contain_text("Bad_Name")
    codex = page.locator(".agents .card", has=page.get_by_role("heading", name="Codex"))
    expect(codex.locator(".badge")).to_have_text("Hook not approved")
    codex.get_by_role("link", name="twin").click()
    expect(page.locator(".skill-description")).to_have_text("For Codex")


def test_agents_have_the_totals_causes_and_fixes_that_status_gives(page, home, own, look):
    for number in range(60):
        skill(f"menu-skill-{number}", root=own)
    skill("listed", root=home / ".claude/skills")
    (home / ".codex").mkdir()
    (home / ".gemini").mkdir()
    sks("setup", "--yes")
    damaged = write(home / ".gemini/settings.json", "{oops")
    page.goto("overview")
    totals = [agent["total_tokens"] for agent in sks_json("status", "--json")["agents"]]
    figures = [f"{total:,}" for total in sorted(totals, reverse=True)]
    expect(page.locator(".costs .figure")).to_have_text(figures)
    gemini = page.locator(".agents .card", has=page.get_by_role("heading", name="Gemini CLI"))
    expect(gemini.locator("dd")).to_contain_text(["Its settings can't be read.", f"Fix {damaged}"])
    expect(gemini.locator(".badge")).to_have_text("Needs a fix")
    printed = "".join(sks("status").stdout.split())
    for text in page.locator(".agents dd").all_inner_texts():
        assert "".join(text.split()) in printed
    look("overview-agents")
    page.get_by_role("button", name="中文").click()
    expect(gemini).to_contain_text("无法读取它的设置。")


def test_skills_without_loads_can_be_disabled_unless_newer_transcripts_show_use(page, home, look):
    files = {name: skill(name, root=home / ".claude/skills") for name in ("used", "idle", "late")}
    Claude().skill("used")
    sks("usage")
    page.goto("overview")
    page.get_by_text("Choose skills to disable").click()
    expect(page.locator("#prune li")).to_contain_text(["too little history"] * 2)
    for name in ("idle", "late"):
        page.locator("#prune li", has_text=name).get_by_role("checkbox").check()
    page.locator("#prune").scroll_into_view_if_needed()
    look("overview-prune")
    Claude().skill("late")
    page.get_by_role("button", name="Disable the selected").click()
    expect(page.locator(".toast")).to_contain_text("newer signs of use: late")
    assert [name for name, file in files.items() if "disable" in file.read_text()] == ["idle"]
