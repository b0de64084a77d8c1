"""What a person does in Chromium. A clock stops after the frame that shows the result."""

import json
import tempfile
import time
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import count
from pathlib import Path

from tests.benchmarks.page_sites import Site, signed_in_with
from tests.benchmarks.visit import chromium, visiting
from tests.support.client import ok
from tests.support.model import ScriptedModel
from tests.support.packages import install_own
from tests.support.server import eventually

COMPOSER = "document.getElementById('composer')"
ANSWERS = "document.querySelectorAll('.assistant[data-status=complete]').length"
OPTIONS = "document.querySelectorAll('dialog [role=option]').length"
TOOLS_EACH = 4
EXTENSION = """Extensions.register({ id: "%s", init(ctx) {
    for (const name of %s) ctx.tools.handle(name, (args) => args);
} });"""
SCROLL_LIST = """async () => {
  const box = document.querySelector("aside .scroller");
  const rows = box.getElementsByClassName("chat-row");
  const [before, started] = [rows.length, performance.now()];
  box.scrollTop = box.scrollHeight;
  return await frameShowing(() => rows.length > before) - started;
}"""


def seed(chats, calls):
    """Many chats, and two whose answers made calls with 20 kB of results. Returns those two."""
    from chat.models import Conversation, Message
    from chat.parts import Text, ToolCall
    from switchboard.accounts.models import User

    user, now = User.objects.get(username="admin"), datetime.now(UTC)
    Conversation.objects.bulk_create(
        Conversation(user=user, title=f"Notes on shard {n}", updated_at=now - timedelta(minutes=15 * (n + 1)))
        for n in range(chats)
    )
    result = json.dumps([{"path": f"src/module_{n}.py", "size": n} for n in range(500)])
    made = {"name": "list", "tool": "list", "extension": "files", "arguments": '{"path": "src"}'}
    ids = []
    for name in ("first", "second"):
        chat = Conversation.objects.create(user=user, title=f"The {name} agent")
        for position in range(8):
            parts = [
                ToolCall(id=f"{position}-{n}", wire_id="", status="done", result=result, **made)
                for n in range(calls * (position % 2))
            ]
            chat.leaf_id = Message.objects.create(
                conversation=chat,
                parent_id=chat.leaf_id,
                position=position,
                role="assistant" if parts else "user",
                status="complete",
                parts=[*parts, Text(text=f"The {name} is done.")],
            ).pk
        chat.save()
        ids.append(str(chat.pk))
    return ids


class Person:
    def __init__(self, bench, visit):
        self.bench, self.visit, self.page = bench, visit, visit.page
        self.page.add_init_script("addEventListener('change', (event) => actedAt = event.timeStamp, true)")

    def until(self, act, shown="true"):
        """Milliseconds from the click or key until a frame in which the expression holds."""
        self.page.evaluate(f"""() => {{
          window.took = 0;
          const acted = new Promise((on) => {{ onpointerup = onkeydown = onchange = () => setTimeout(on); }});
          acted.then(() => frameShowing(() => {shown})).then((at) => {{ took = at - actedAt; }});
        }}""")
        act()
        return float(self.page.wait_for_function("() => took", polling=20).json_value())

    def press(self, key, shown="true"):
        return self.until(lambda: self.page.keyboard.press(key), shown)

    def click(self, selector, shown):
        return self.until(self.page.locator(selector).first.click, shown)

    def send(self, text):
        self.page.fill("#composer", text)
        return self.press("Enter", f"{ANSWERS} > {self.page.evaluate(ANSWERS)}")

    def close_dialog(self):
        self.page.keyboard.press("Escape")
        self.page.locator("dialog").wait_for(state="detached")

    def in_dialog(self, selector, shown):
        ms = self.click(selector, shown)
        self.close_dialog()
        return ms

    def time(self, feature, size, work, repeats=3):
        self.bench.time(feature, "page", size, work, repeats)


def models(person, size):
    person.time("Load, until the composer is ready", size, lambda: float(person.visit.open()))
    person.time("Open the model picker", size, lambda: person.in_dialog(".model-button", OPTIONS))
    person.click(".model-button", OPTIONS)
    keys = iter("model")
    person.time("A key in the model picker", size, lambda: person.press(next(keys)), 5)
    person.close_dialog()


def sidebar(person, size, pages):
    def step():
        return person.press("Alt+ArrowDown", f"!{json.dumps(person.page.url)}.includes(location.pathname)")

    for _ in range(pages - 4):
        person.page.evaluate(SCROLL_LIST)
    listed = f"{pages * 50:,} listed of {size}"
    person.time("Scroll to 50 more chats", listed, lambda: float(person.page.evaluate(SCROLL_LIST)))
    person.time("Go to the next chat", listed, step)
    person.time("A short turn beside a long list", listed, lambda: person.send("Hello"))


def palette(person, size):
    def show():
        ms = person.press("Control+k", OPTIONS)
        person.close_dialog()
        return ms

    def search():
        person.page.get_by_role("combobox").fill(f"shard {next(numbers)}")
        words = person.page.get_by_role("combobox").input_value()
        return person.press("7", f"document.getElementById('choices').textContent.includes('{words}7')")

    numbers = count(11)
    person.time("Open the palette", size, show)
    person.press("Control+k", OPTIONS)
    person.time("Search as you type", size, search)
    person.close_dialog()


def tool_calls(person, chats, calls):
    def open_next():
        index = next(turns) % 2
        words = ("first", "second")[index]
        return person.click(f"a[href$='{chats[index]}']", f"lastText('.markdown').includes('{words}')")

    turns, size = count(), f"{calls * 4} calls of 20 kB"
    person.time("Open a chat with tool calls", size, open_next)
    person.time("Unfold a tool call", size, lambda: person.click(".tool-call:not([open]) summary", "true"))


def composer(person, scale):
    def paste():
        person.page.fill("#composer", "")
        return person.press("Control+v", f"{COMPOSER}.value.length >= {len(draft)}")

    def attach():
        with person.page.expect_file_chooser() as chooser:
            person.page.get_by_label("Attach files").click()
        shown = "document.querySelector('.file-chip:not(.failed, :has(progress))')"
        return person.until(lambda: chooser.value.set_files(path), shown)

    log = "".join(f"12:00:{n % 60:02} shard {n} answered in {n % 97} ms\n" for n in range(6000 * scale))
    draft, size = log[: 20_000 * scale], f"{20 * scale} kB"
    person.visit.open()
    person.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    person.page.evaluate("(text) => navigator.clipboard.writeText(text)", draft)
    person.time("Paste", size, paste)
    person.time("A key in a long draft", size, lambda: person.press("a"), 9)
    person.page.fill("#composer", "")
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "server.log").write_text(log[: 200_000 * scale])
        person.time("Attach a log", f"{200 * scale:,} kB", attach, 1)


def install(user, number):
    for n in range(number):
        slug, names = f"own-{n}", [f"tool_{n}_{each}" for each in range(TOOLS_EACH)]
        tools = [{"name": name, "description": "Gives back its arguments."} for name in names]
        ok(install_own(user, EXTENSION % (slug, names), id=slug, tools=tools))


def with_extensions(person, number):
    def load():
        return float(person.visit.open("/?model=bench/tool-1-0"))

    def call():
        ms = person.send('call tool_0_0 {"a": 1}')
        assert person.page.locator(".tool-call").last.locator(".good").count() == 1
        return ms

    size, tools = f"{number} extensions", f"{number * TOOLS_EACH} tools"
    person.time("Load with extensions", size, load, 1)
    person.time("A first turn with a tool, sent at once", size, call, 1)
    person.time("A turn with a browser tool", tools, call)
    shown = "document.querySelector('.tool-choice fieldset')"
    person.time(
        "Open the list of tools", tools, lambda: person.in_dialog(".chat-header >> text=Tools", shown)
    )


def settings(person, sizes):
    person.click(".account", "document.querySelector('.sections')")
    for section, size in sizes.items():
        shown = f"document.querySelector('.rows[aria-label={section}] li')"
        show = partial(person.click, f".sections >> text={section}", shown)
        person.time(f"Settings: {section}", size, show, 1)


def run(bench):
    scale, catalogue = bench.scale, ScriptedModel().start()
    catalogue.key, catalogue.models = None, [f"vendor-{n % 25}/model-{n}" for n in range(50 * scale)]
    bench.server.run("add_provider", "many", "--kind", "openai", "--base-url", catalogue.url)
    chats, size = bench.inside(seed, 10_000 * scale, 5 * scale), f"{10_000 * scale:,} chats"
    eventually(lambda: not ok(bench.admin.get("search?q=shard")).get("is_indexing") or time.sleep(0.5), 300)
    url = bench.server.url
    site = Site(url, signed_in_with(bench.cookies["admin"], url), {}, "#composer", ".assistant .markdown")
    with chromium() as browser, visiting(browser, site) as visit:
        visit.page.set_default_timeout(30_000)
        person = Person(bench, visit)
        visit.open()
        models(person, f"{50 * scale} models, {size}")
        tool_calls(person, chats, 5 * scale)
        composer(person, scale)
        visit.open("/?model=bench/text-1-0")
        person.send("Hello")
        sidebar(person, size, 4 * scale)
        visit.open()
        palette(person, size)
        install(bench.admin, 5 * scale)
        with_extensions(person, 5 * scale)
        settings(person, {"Providers": f"{50 * scale} models", "Extensions": f"{5 * scale} extensions"})
    catalogue.close()
