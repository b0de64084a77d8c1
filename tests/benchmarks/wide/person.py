"""Someone at the page, for the areas that time the bundled extensions.

Each clock runs inside the page, from the last key, click or navigation to the frame that shows the result.
"""

import json
import statistics
from contextlib import contextmanager

from tests.browser.tab import Tab
from tests.support.chromium import shared_chromium
from tests.support.client import ok

PATIENCE_MS = 60_000
NOTE_INPUT = """
window.lastInput = 0;
window.keyTimes = [];
window.painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
for (const name of ["keydown", "pointerdown", "input"])
  addEventListener(name, ({ timeStamp }) => (lastInput = timeStamp), true);
addEventListener("keydown", ({ timeStamp }) =>
  painted().then(() => keyTimes.push(performance.now() - timeStamp)), true);
"""
UNTIL_SHOWN = """async ([selector, text, count, patience]) => {
  const start = lastInput, has = (node) => !text || node.textContent.includes(text);
  const isShown = () => [...document.querySelectorAll(selector)].filter(has).length >= count;
  while (!isShown()) {
    if (performance.now() - start > patience)
      throw new Error(`No ${selector} with "${text}" in: ${document.body.innerText.slice(-1500)}`);
    await new Promise((go) => setTimeout(go, 5));
  }
  await painted();
  return performance.now() - start;
}"""
ANSWERED = 'article[aria-label="Answer"][data-status="complete"]'


class Person(Tab):
    def sees(self, selector, text="", count=1):
        """The milliseconds until that many such elements have the text."""
        return float(self.page.evaluate(UNTIL_SHOWN, [selector, text, count, PATIENCE_MS]))

    def visits(self, path, *shown):
        self.page.goto(f"{self.url}{path}?model=bench/tool-1-0", wait_until="commit")
        return self.sees(*shown)

    def clicks(self, name, *shown):
        # Finding a button by its role would itself keep a large page busy.
        self.page.locator(f'button:text-is("{name}"), button[aria-label="{name}"]').last.click()
        return self.sees(*shown)

    def enters(self, label, text, *shown, key="Enter"):
        box = self.page.locator(f':is(input, textarea)[aria-label="{label}"]:visible')
        box.fill(text)
        if key:
            box.press(key)
        return self.sees(*shown)

    def types(self, text):
        """The median milliseconds from a key to its frame."""
        self.page.evaluate("keyTimes = []")
        self.page.keyboard.type(text, delay=40)
        return float(statistics.median(self.page.evaluate("painted().then(() => keyTimes)")))

    def chooses(self, button, files, *shown):
        with self.page.expect_file_chooser() as chooser:
            self.clicks(button, "body")
        chooser.value.set_files(
            [
                {"name": name, "mimeType": "text/plain", "buffer": text.encode()}
                for name, text in files.items()
            ]
        )
        return self.sees(*shown)

    def has_model_call(self, tool, expected, *, is_asked=False, **arguments):
        """The milliseconds of the whole turn or, if it asks, from the approval on."""
        answered = (ANSWERED, "", self.page.locator(ANSWERED).count() + 1)
        message = f"call {tool} {json.dumps(arguments)}"
        if is_asked:
            self.enters("Message", message, "dialog .question")
            taken = self.clicks("Allow once", *answered)
        else:
            taken = self.enters("Message", message, *answered)
        told = self.page.locator(".tool-call .result").last.text_content()
        assert expected in told, told
        return taken


def enable(bench, extension, **settings):
    ok(bench.admin.put(f"admin/extensions/{extension}", json={"is_enabled": True, "settings": settings}))


@contextmanager
def person_at(bench):
    url, faults = bench.server.url, []
    with (
        shared_chromium() as chromium,
        chromium.new_context(viewport={"width": 1280, "height": 800}) as context,
    ):
        context.set_default_timeout(PATIENCE_MS)
        context.add_init_script(NOTE_INPUT)
        context.add_cookies([{"name": k, "value": v, "url": url} for k, v in bench.cookies["user"].items()])
        context.on("weberror", lambda fault: faults.append(fault.error))
        yield Person(context.new_page(), url)
    assert not faults, faults
