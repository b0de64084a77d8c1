import json

import pytest
from playwright.sync_api import expect

from tests.support.model import calls, says


class Writer:
    """A tab in the Article mode."""

    def __init__(self, tab, model):
        self.tab, self.page, self.model = tab, tab.page, model
        self.text = self.page.get_by_role("textbox", name="Article text")
        self.paragraphs = self.text.locator("> p")
        self.suggestions = self.page.get_by_role("region", name="Suggestion")
        self.references = self.page.get_by_role("region", name="References")
        self.outline = self.page.get_by_role("navigation", name="Outline").get_by_role("button")
        self.status = self.page.locator(".ar-saving")

    def open(self):
        self.tab.open("/m/article/article", self.model)
        return self

    def beside(self):
        return Writer(self.tab.open_beside("/healthz"), self.model).open()

    def bring(self, markdown):
        with self.page.expect_file_chooser() as chooser:
            self.tab.button("Open Markdown files").click()
        chooser.value.set_files({"name": "a.md", "mimeType": "text/markdown", "buffer": markdown.encode()})
        expect(self.text).to_be_visible()
        return self

    def type_after(self, words, typed):
        """Types at the end of the paragraph that has these words."""
        paragraph = self.paragraphs.filter(has_text=words).first
        self.text.focus()
        paragraph.evaluate("""(paragraph) => {
            getSelection().collapse(paragraph, paragraph.childNodes.length);
            document.dispatchEvent(new Event("selectionchange"));
        }""")
        self.page.keyboard.type(typed)
        expect(paragraph).to_contain_text(typed)

    def save(self):
        self.text.press("Control+s")
        expect(self.status).to_have_text("Saved")

    def export(self, kind="Markdown"):
        self.tab.button("Export").click()
        with self.page.expect_download() as download:
            self.tab.button(kind).click()
        self.page.keyboard.press("Escape")
        return download.value.path().read_text()

    def start(self, tool, *asides, **arguments):
        """`asides` are the model's answers to what the tool itself asks it."""
        self.model.script(calls(tool, json.dumps(arguments)), *map(says, asides), says("Done."))
        self.tab.start("Please")

    def result(self):
        self.tab.wait_until("complete")
        return self.model.requests[-1]["messages"][-1]["content"]

    def use(self, tool, *asides, **arguments):
        self.start(tool, *asides, **arguments)
        return self.result()


@pytest.fixture
def writer(tab, model):
    return Writer(tab, model)
