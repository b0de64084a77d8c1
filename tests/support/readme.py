"""The README's code blocks, and the steps that it gives for its tool."""

import re

from playwright.sync_api import expect

from tests.support.server import ROOT

README = (ROOT / "README.md").read_text()


def block(language):
    """The last one in that language."""
    return re.findall(rf"^```{language}\n(.*?)\n```$", README, re.MULTILINE | re.DOTALL)[-1]


def install_the_tool(tab):
    tab.open_settings("Extensions")
    tab.button("Install…").click()
    tab.field("Or paste a script").fill(block("js"))
    tab.field("Its manifest.json (optional)").fill(block("json"))
    tab.button("Continue").click()
    tab.button("Install").click()
    expect(tab.page.get_by_role("listitem", name="World clock")).to_be_visible()
    tab.button("Close").click()
