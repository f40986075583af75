"""What every page has: the guard, the languages and the themes."""

from playwright.sync_api import expect
from support.web import origin_of


def test_a_browser_without_the_token_gets_nothing(browser, address):
    stranger = browser.new_page()
    assert stranger.goto(origin_of(address)).status == 401
    stranger.close()


def test_a_page_on_another_port_cannot_act_for_the_user(browser, address, serve):
    other = serve(lambda request: request.reply(200, b"<p>Hello", Content_Type="text/html"))
    page = browser.new_page()
    page.goto(address)
    page.goto(other)
    target = f"{origin_of(address)}/anything"
    with page.expect_response(target) as response:
        page.evaluate(
            """target => {
                const form = Object.assign(document.createElement("form"), {method: "post"});
                form.action = target;
                document.body.appendChild(form).submit();
            }""",
            target,
        )
    assert response.value.status == 403
    page.close()


def test_it_starts_in_the_browsers_language_and_has_a_switch(browser, address):
    page = browser.new_page(locale="zh-CN")
    page.goto(address)
    expect(page.get_by_role("link", name="服务器")).to_be_visible()
    page.get_by_role("button", name="English").click()
    expect(page.get_by_role("link", name="Servers")).to_be_visible()
    page.close()


def test_the_chosen_theme_outlasts_a_reload(page, look):
    page.goto("/nowhere")
    look("failure")
    page.get_by_role("button", name="Switch between light and dark").click()
    page.reload()
    expect(page.locator("body")).to_have_attribute("data-theme", "dark")
