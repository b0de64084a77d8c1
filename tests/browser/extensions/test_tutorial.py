"""Follows docs/tutorial.md, taking every command, file and expected result from its code blocks."""

import re
import shlex
import subprocess

import pytest
from playwright.sync_api import expect

from tests.support.databases import new_database
from tests.support.server import ROOT, Server, eventually

TUTORIAL = (ROOT / "docs" / "tutorial.md").read_text()
BLOCKS = re.findall(r"^```(\w+) ?(\S*)\n(.*?)\n```$", TUTORIAL, re.MULTILINE | re.DOTALL)


class Reader:
    def __init__(self, server, new_tab):
        self.server, self.new_tab = server, new_tab

    def follow(self, language, label, text):
        match language, label:
            case "sh", "":
                self.run(shlex.split(text))
            case "text", "output":
                assert self.output.strip() == text
            case "text", "send":
                self.message = text
            case "text", "result":
                # The tab takes a saved change in its own time.
                eventually(lambda: self.answer_to(self.message) == [text])
            case "js" | "json", path:
                (self.server.folder / path).write_text(f"{text}\n")
            case _:
                pytest.fail(f"The test cannot follow a block marked {language} {label}")

    def run(self, command):
        match command:
            case ["switchboard", "serve", *arguments]:
                self.server.arguments = arguments
                self.sign_up(self.server.start())
            case ["switchboard", *arguments]:
                self.output = self.server.run(*arguments).stdout
            case _:
                subprocess.run(command, cwd=self.server.folder, check=True)

    def sign_up(self, server):
        self.tab = self.new_tab(server.url)
        self.tab.page.goto(server.setup_link)
        self.tab.create_admin()
        self.tab.button(re.search(r"\*\*(Try Loopback)\*\*", TUTORIAL)[1]).click()
        self.tab.page.evaluate("window.neverReloaded = true")

    def answer_to(self, message):
        self.tab.ask(message)
        return [code.strip() for code in self.tab.text.locator("pre").all_text_contents()]


@pytest.fixture
def reader(tmp_path, new_tab):
    server = Server(tmp_path, **new_database())
    yield Reader(server, new_tab)
    server.stop()


def test_the_tutorial_works_as_written(reader):
    assert len(BLOCKS) * 2 == TUTORIAL.count("```") > 0
    for block in BLOCKS:
        reader.follow(*block)
    tab = reader.tab
    assert "Loaded word-tools 0.2.0" in reader.server.log
    assert reader.output.startswith("Installed word-tools 0.2.0")

    tab.open_settings("Extensions")
    row = tab.page.get_by_role("listitem", name="Word tools")
    row.get_by_text("Settings", exact=True).click()
    tab.field("Words a minute").fill("100")
    tab.button("Save").click()
    expect(row.get_by_role("status")).to_have_text("Saved")
    tab.button("Close").click()
    eventually(lambda: reader.answer_to(reader.message) == ['{"minutes":10}'])
    assert tab.page.evaluate("window.neverReloaded")
