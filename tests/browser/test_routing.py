"""Keys, fallbacks, waits, personas and usage, as a person meets them."""

import re
from contextlib import closing

from playwright.sync_api import expect

from tests.chat.routing.conftest import group, provider  # noqa: F401
from tests.chat.routing.support import correct, fall_back, v1
from tests.support.accounts import Accounts
from tests.support.client import ok
from tests.support.model import fails, says


def test_an_admin_builds_a_pool_and_a_user_stops_a_wait(new_server, new_tab):
    server = new_server(SWITCHBOARD_PROVIDER_RETRIES="4")
    tab = new_tab(server.url)
    tab.page.goto(server.setup_link)
    tab.create_admin()
    with closing(Accounts(2).start()) as pool:
        pool.models = ["gpt-4o", "other"]
        tab.field("Provider").select_option(label="Other, OpenAI-compatible")
        tab.field("Base URL").fill(pool.url)
        tab.field("API key (optional)").fill(pool.keys[0])
        tab.field("Offer only these (optional)").click()
        tab.page.get_by_role("list", name="Suggested models").get_by_text("gpt-4o").click()
        tab.button("Test and add").click()
        expect(tab.button("Model: gpt-4o")).to_be_visible()

        tab.open_settings("Providers")
        tab.button("Keys and models of custom").click()
        expect(tab.dialog).to_contain_text("1 of 2 on offer.")
        tab.field("Another key").fill(pool.keys[1])
        tab.button("Add key").click()
        tab.button("Pin Key 2").click()
        expect(tab.dialog).to_contain_text("Pinned")
        tab.check_accessibility()
        tab.open()

        pool.replies = {1: fails(401, "Revoked"), 0: fails(429, "Slow down", {"Retry-After": "40"})}
        tab.start("Hello")
        expect(tab.answer.get_by_role("timer")).to_have_text(re.compile(r"Trying again in 3\d s\."))
        tab.check_accessibility()
        tab.button("Stop waiting").click()
        tab.wait_until("stopped")
        assert pool.used == [1, 0]

        tab.open_settings("Providers")
        tab.button("Keys and models of custom").click()
        expect(tab.dialog).to_contain_text(re.compile("Cooling until.*Disabled: the provider refused it"))
        assert not [key for key in pool.keys if key in tab.page.content()]


def test_a_persona_answers_through_a_fallback_and_shows_in_the_usage(tab, user, admin, provider, group):  # noqa: F811
    first, spare = provider(models=["gpt-4o"]), provider()
    first.replies, spare.replies = {0: fails(503, "Overloaded")}, {0: says("Arr")}
    fall_back(admin, first.id, spare.id)
    correct(admin, spare.id, input_price=1000, output_price=2000)
    team = group(user)
    ok(admin.post("admin/budgets", json={"user": user.id, "limit": 5}))

    tab.open(model=first).open_settings("Personas")
    tab.button("New persona").click()
    tab.field("Name").fill("Pirate <b>")
    tab.field("Instructions").fill("Talk like a pirate.")
    tab.field("Temperature").fill("0.3")
    tab.field("All that the user has").uncheck()
    tab.field(team.name).check()
    tab.check_accessibility()
    tab.button("Save").click()
    expect(tab.page.get_by_role("list", name="Personas")).to_contain_text("Pirate <b>gpt-4o · Shared")
    tab.page.keyboard.press("Escape")

    tab.page.get_by_role("button", name="Model: ").click()
    search, options = tab.page.get_by_role("combobox", name="Search models"), tab.dialog.get_by_role("option")
    search.fill(f"{first.name} vision")
    expect(options).to_have_text([re.compile(r"128K context · vision · tools · \$2.50 in, \$10.00 out")])
    search.fill("pirate")
    search.press("Enter")
    tab.ask("Hello")
    expect(tab.answer).to_contain_text(f"{first.id} failed, so {spare.id} answered.")
    expect(tab.answer).to_contain_text("Pirate <b>")
    request = spare.requests[0]
    assert (request["messages"][0]["content"], request["temperature"]) == ("Talk like a pirate.", 0.3)
    assert "tools" not in request

    ok(v1(user, spare.id))
    tab.open_settings("Usage")
    expect(tab.page.get_by_role("list", name="Budgets")).to_contain_text("$5.00 a month$0.04 used")
    chart = tab.page.get_by_role("slider", name="Usage by day")
    expect(chart).to_have_attribute("aria-valuetext", re.compile(r"\$0.04 · 30 tokens · 2 requests"))
    chart.press("Home")
    expect(chart).to_have_attribute("aria-valuetext", re.compile("0 requests"))
    expect(tab.page.get_by_role("table", name="By model")).to_contain_text(f"{spare.id}$0.04")
    tab.check_accessibility()
    with tab.page.expect_download() as download:
        tab.page.get_by_role("link", name="Download CSV").click()
    assert spare.id in download.value.path().read_text()
