"""The Editor, driven as a person would drive it."""

from playwright.sync_api import expect

from tests.support.model import calls, says
from tests.support.server import eventually


class Editor:
    def __init__(self, tab, model):
        self.tab, self.model, self.page, self.button = tab, model, tab.page, tab.button
        self.code = self.page.get_by_role("region", name="Code", exact=True)
        self.text = self.code.locator(".cm-content")
        self.files = self.page.get_by_role("navigation", name="Files", exact=True)
        self.changes = self.page.get_by_role("region", name="Changes").get_by_role("listitem")
        self.chat = self.page.get_by_role("region", name="Chat", exact=True)
        self.answers = self.chat.get_by_role("article", name="Answer")

    def start(self):
        self.tab.open("/m/editor/editor", self.model)
        return self

    def open_repository(self, forge, name, timeout=None):
        """From the first screen, with no token yet."""
        self.page.get_by_role("button", name=forge.label).click()
        self.tab.field(f"{forge.label} token").fill(forge.token)
        self.button("Save").click()
        self.tab.field("Repository").fill(f"ada/{name}")
        self.button("Open").click()
        expect(self.files).to_be_visible(timeout=timeout)
        return self

    def open_file(self, path):
        self.tab.field("Find a file or text").fill(path)
        self.page.get_by_role("region", name="Found").get_by_title(path, exact=True).click()
        self.tab.field("Find a file or text").clear()

    def append(self, path, typed):
        self.open_file(path)
        self.code.get_by_role("textbox", name=path, exact=True).press("ControlOrMeta+End")
        self.page.keyboard.type(typed)

    def create_file(self, path, typed):
        self.button("New file").click()
        self.tab.field("Path").fill(path)
        self.button("Create").click()
        self.append(path, typed)

    def reload(self):
        expect(self.code.get_by_text("Saved", exact=True)).to_be_visible()
        self.page.reload()

    def commit(self, message, new_branch=None):
        self.button("Commit…").click()
        self.tab.field("Commit message").fill(message)
        if new_branch:
            self.tab.field("New branch").fill(new_branch)
        self.page.get_by_role("button", name="Commit to").click()

    def use(self, *steps):
        """Have the model call each (tool, arguments) in turn, and return what it was told."""
        self.model.script(*(calls(*step) for step in steps), says("Done."))
        before, asked = self.answers.count(), len(self.model.requests)
        composer = self.chat.get_by_role("textbox", name="Message")
        composer.fill("Go on")
        composer.press("Enter")
        for number, (tool, arguments) in enumerate(steps, 1):
            if tool == "git_commit":
                expect(self.tab.dialog).to_contain_text(f"to the branch {arguments['branch']},")
            if tool in ("run_command", "git_commit"):
                self.tab.dialog.get_by_role("button", name="Allow once").click()
                # Not for the prompt to go, since the next can take its place between two looks.
                self._wait_for_request(asked + number)
        expect(self.answers.nth(before)).to_have_attribute("data-status", "complete", timeout=120_000)
        told = [each["content"] for each in self.model.requests[-1]["messages"] if each["role"] == "tool"]
        return told[-len(steps) :]

    def _wait_for_request(self, index):
        eventually(lambda: self.page.wait_for_timeout(20) or len(self.model.requests) > index, 120)
