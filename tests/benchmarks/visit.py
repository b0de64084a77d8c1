"""Chromium on a product's page. A clock starts at the navigation, click or key, and stops after the frame
that shows the result."""

import json
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.support.chromium import launch

PATIENCE_MS = 300_000
QUIET_MS = 1500
CLOCKS = """
window.frameShowing = (isShown) => new Promise((resolve) => {
  const look = () => isShown() ? setTimeout(() => resolve(performance.now())) : requestAnimationFrame(look);
  requestAnimationFrame(look);
});
window.lastText = (selector) => [...document.querySelectorAll(selector)].at(-1)?.textContent ?? "";
for (const input of ["pointerdown", "keydown"]) {
  addEventListener(input, (event) => { window.actedAt = event.timeStamp; }, true);
}
window.longTasks = [];
new PerformanceObserver((list) => longTasks.push(...list.getEntries().map((task) => task.duration)))
  .observe({ type: "longtask" });
if (top === self) window.composerReady = frameShowing(() => document.querySelector(COMPOSER)?.offsetParent);
"""


class Visit:
    """One browser profile on one product."""

    def __init__(self, context, site):
        self.site, self.page, self._requests = site, context.new_page(), []
        context.set_default_timeout(PATIENCE_MS)
        context.add_init_script(CLOCKS.replace("COMPOSER", json.dumps(site.composer)))
        context.on("requestfinished", lambda request: self._requests.append(request))
        self._devtools = context.new_cdp_session(self.page)

    def open(self, path="/"):
        self.page.goto(self.site.url + path, wait_until="commit")
        return self.page.evaluate("composerReady")

    def settle(self):
        """Wait until the page is quiet, and return the kilobytes since the last time."""
        seen = -1
        while seen != (seen := len(self._requests)):
            self.page.wait_for_timeout(QUIET_MS)
        sizes = [request.sizes() for request in self._requests if request.url.startswith("http")]
        self._requests.clear()
        return sum(max(0, each["responseBodySize"] + each["responseHeadersSize"]) for each in sizes) / 1000

    def time(self, act, words):
        """Milliseconds from the click or key until the last answer shows these words."""
        watch = """([answers, words]) => {
          window.shown = frameShowing(() => new RegExp(words).test(lastText(answers)));
        }"""
        self.page.evaluate(watch, [self.site.answers, words])
        act()
        return self.page.evaluate("shown.then((at) => at - actedAt)")

    def click_chat(self, length):
        link = self.page.locator(f'a[href$="/c/{self.site.chats[length]}"]').first
        return self.time(lambda: link.click(position={"x": 30, "y": 12}), f"End of {length}\\.")

    def send(self, words):
        self.page.locator(self.site.composer).fill("Go on")
        self.page.wait_for_timeout(300)
        return self.time(lambda: self.page.keyboard.press("Enter"), words)

    @contextmanager
    def main_thread(self, clock="timeTicks"):
        """Yields a dict that is then given the seconds that passed, and those spent in tasks."""

        def read():
            return {
                each["name"]: each["value"]
                for each in self._devtools.send("Performance.getMetrics")["metrics"]
            }

        self._devtools.send("Performance.enable", {"timeDomain": clock})
        before, spent = read(), {}
        yield spent
        spent.update({name: value - before[name] for name, value in read().items()})
        self._devtools.send("Performance.disable")


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        # No page may reach beyond this machine.
        yield launch(playwright, "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")


@contextmanager
def visiting(browser, site):
    window = {"width": 1280, "height": 800}
    with browser.new_context(viewport=window, storage_state=site.storage_state) as context:
        yield Visit(context, site)
