"""Takes docs/images/chat.png again: `python -m tests.support.screenshot`. The model is scripted.

The page is set in Inter where that font is installed.
"""

import io
import sqlite3
import tempfile

from PIL import Image

from tests.browser.tab import Tab
from tests.support.chromium import shared_chromium
from tests.support.client import Client, ok
from tests.support.databases import SQLITE
from tests.support.model import ScriptedModel, calls, says
from tests.support.readme import install_the_tool
from tests.support.server import ROOT, Server

HOURS_SINCE_EACH_CHAT = {
    "Release notes for 2.4": 1,
    "Why is this index unused?": 3,
    "Raft's leader election": 50,
    "Vegetarian dinners": 75,
    "A letter in German": 120,
}
QUESTION = "Does 16:00 on 15 March work for New York and Tokyo?"
ARGUMENTS = {"time": "2027-03-15T16:00", "zones": ["America/New_York", "Asia/Tokyo"]}
ANSWER = """It suits New York, but **it is midnight in Tokyo**.

| Office | Their time |
|---|---|
| New York | Monday 11:00 |
| Tokyo | Tuesday 00:00 |

Three hours earlier, at **13:00**, it is 08:00 in New York and 21:00 in Tokyo."""


def take(server, model, browser):
    page = browser.new_page(viewport={"width": 1200, "height": 640}, timezone_id="Europe/Berlin")
    tab = Tab(page, server.url)
    page.goto(server.setup_link)
    tab.create_admin(username="admin")
    tab.button("Try Loopback").click()
    admin = Client(server.url, server.run("create_token", "admin").stdout.strip())
    provider = {"name": "demo", "kind": "openai", "base_url": model.url, "api_key": model.key}
    ok(admin.post("admin/providers", json=provider))
    for title, hours in HOURS_SINCE_EACH_CHAT.items():
        admin.new_chat(title=title)
        with sqlite3.connect(server.data_dir / SQLITE) as database:
            backdate = "UPDATE chat_conversation SET updated_at = datetime('now', ?) WHERE title = ?"
            database.execute(backdate, [f"-{hours} hours", title])
    install_the_tool(tab)

    model.id = "demo/scripted"
    model.script(calls("world_clock", ARGUMENTS), says(ANSWER))
    tab.open(model=model).ask(QUESTION)
    assert "Tuesday 00:00" in tab.tool_result()
    page.mouse.move(0, 0)
    page.wait_for_timeout(1000)
    return page.screenshot(animations="disabled")


def main():
    with tempfile.TemporaryDirectory() as folder, shared_chromium() as browser:
        server, model = Server(folder).start(), ScriptedModel().start()
        try:
            picture = Image.open(io.BytesIO(take(server, model, browser)))
        finally:
            server.stop()
            model.close()
    picture.convert("RGB").quantize(256).save(ROOT / "docs/images/chat.png", optimize=True)


if __name__ == "__main__":
    main()
