"""An admin signs in to a stand-in for Command Code, and reads the account's usage."""

from contextlib import closing
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from chat.models import Provider
from tests.support.commandcode import CommandCode


@pytest.mark.bundled
def test_an_admin_signs_in_and_reads_usage(new_tab, server, admin, model, request):
    request.addfinalizer(Provider.objects.filter(name="commandcode").delete)
    tab = new_tab(server.url, admin)
    tab.open()
    with closing(CommandCode().start()) as vendor:
        vendor.models = ["claude-sonnet-5", "poolside/laguna-s-2.1-free"]
        tab.open_settings("Providers")
        tab.field("Provider").select_option(label="Claude Code")
        expect(tab.field("Only for this user")).to_be_visible()
        expect(tab.dialog).not_to_contain_text("private route")
        tab.field("Provider").select_option(label="Command Code")
        expect(tab.dialog).to_contain_text("reported to ban accounts")
        tab.field("Base URL").fill(vendor.anthropic_url)
        tab.button("Sign in with the browser").click()
        tab.page.get_by_role("link", name="Continue at commandcode.ai").wait_for()
        tab.button("Cancel sign-in").click()
        tab.button("Sign in with the browser").click()
        address = tab.page.get_by_role("link", name="Continue at commandcode.ai").get_attribute("href")
        tab.check_accessibility()
        query = parse_qs(urlsplit(address).query)
        tab.page.request.post(query["callback"][0], form={"apiKey": vendor.key, "state": query["state"][0]})

        tab.button("Keys and models of commandcode").click()
        usage = tab.page.get_by_role("list", name="Account usage")
        expect(usage).to_contain_text("Key 1 · tester · Max")
        expect(usage).to_contain_text("These five hours: 1.5 of 10.")
        tab.page.get_by_role("dialog", name="commandcode").get_by_label(
            "List models above the plan too"
        ).check()
        tab.button("Save options").click()
        expect(tab.page.get_by_text("Saved.")).to_be_visible()
        assert Provider.objects.get(name="commandcode").options == {"all_models": True}
        tab.check_accessibility()

        tab.open()
        tab.composer.fill("/commandcode")
        expect(tab.page.get_by_role("option")).to_contain_text("Show the usage")
        tab.composer.fill("/commandcode ")
        tab.composer.press("Enter")
        expect(tab.page.get_by_text("Credits left: 7.25 of 150")).to_be_visible()
        assert vendor.key not in tab.page.content()
