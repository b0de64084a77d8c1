"""A browser tab, driven as a person would drive it."""

from pathlib import Path

from playwright.sync_api import expect

REPORT_VIOLATIONS = """
addEventListener("securitypolicyviolation", (event) =>
  console.error(`Violation of ${event.violatedDirective} by ${event.blockedURI}`));
"""

AXE = Path(__file__).parents[2] / "node_modules" / "axe-core" / "axe.min.js"
# Extensions' frames are sandboxed, and would never answer axe.
FIND_BARRIERS = """async () => {
  const ending = document.getAnimations().filter((each) => each.effect.getTiming().iterations < Infinity);
  await Promise.allSettled(ending.map((each) => each.finished));
  const { violations } = await axe.run({ resultTypes: ["violations"], iframes: false, preload: false });
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map((node) => `${id} at ${node.target}: ${node.failureSummary}`));
}"""


class Tab:
    def __init__(self, page, url):
        self.page, self.url = page, url
        self.composer = page.get_by_role("textbox", name="Message", exact=True)
        self.questions = page.get_by_role("article", name="You", exact=True)
        self.unsent = page.get_by_role("article", name="You, not yet sent")
        self.answers = page.get_by_role("article", name="Answer")
        self.answer = self.answers.last
        self.text = self.answer.locator("> .markdown")
        self.chats = page.get_by_role("navigation", name="Chats")
        self.dialog = page.get_by_role("dialog").last

    def open(self, path="/", model=None):
        self.page.goto(self.url + path + (f"?model={model.id}" if model else ""))
        return self

    def open_beside(self, path):
        return Tab(self.page.context.new_page(), self.url).open(path)

    @property
    def chat(self):
        return self.page.url.partition("/c/")[2].partition("?")[0]

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def field(self, label):
        return self.page.get_by_label(label, exact=True)

    def send(self, text):
        self.composer.fill(text)
        self.composer.press("Enter")

    def start(self, text):
        """Send a message, and wait until the server has taken it."""
        previous = self.answer.get_attribute("data-id") if self.answers.count() else ""
        self.send(text)
        expect(self.answer).to_be_visible()
        expect(self.answer).not_to_have_attribute("data-id", previous)

    def ask(self, text, until="complete"):
        self.start(text)
        self.wait_until(until)

    def wait_until(self, status):
        expect(self.answer).to_have_attribute("data-status", status)

    def call(self, tool, arguments="{}"):
        """Have Loopback call a tool, and return what the model was told."""
        self.ask(f"call {tool} {arguments}")
        return self.tool_result()

    def tool_result(self):
        return self.answer.locator(".tool-call .result").text_content()

    def check_accessibility(self):
        """Fail on whatever axe finds serious or critical in the page as it stands."""
        if not self.page.evaluate("'axe' in window"):
            self.page.evaluate(AXE.read_text())
        barriers = self.page.evaluate(FIND_BARRIERS)
        assert not barriers, "\n".join(barriers)

    def sign_in(self, username, password):
        self.field("Username").fill(username)
        self.field("Password").fill(password)
        self.button("Sign in").click()

    def create_admin(self, password="a long enough secret", username="ada"):
        self.field("Username").fill(username)
        self.field("Password").fill(password)
        self.field("Password confirmation").fill(password)
        self.button("Create account").click()

    def open_settings(self, section):
        self.page.get_by_role("button", name="Settings").click()
        self.button(section).click()


class Line:
    """Stands between a tab and the real socket, to lose frames or go down as a network does."""

    def __init__(self, page):
        self.is_up = True
        self.loses = lambda frame: False
        self.lost = []
        self._ends = []
        page.route_web_socket("**/ws/events", self._connect)

    def _connect(self, client):
        if not self.is_up:
            client.close()
            return
        server = client.connect_to_server()
        server.on_message(lambda frame: self.lost.append(frame) if self.loses(frame) else client.send(frame))
        self._ends += [server, client]

    def cut(self):
        self.is_up = False
        while self._ends:
            self._ends.pop().close()
