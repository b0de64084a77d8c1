from playwright.sync_api import expect


def test_the_reference_works_under_the_policy_and_can_try_the_gateway(tab, server):
    tab.page.goto(f"{server.url}/api/v1/docs")
    operation = tab.page.locator(".opblock", has_text="/v1/chat/completions")

    operation.locator(".opblock-summary-control").click()
    operation.get_by_role("button", name="Try it out").click()
    operation.get_by_role("button", name="Execute").click()

    expect(operation.locator(".live-responses-table")).to_contain_text('"object": "chat.completion"')
