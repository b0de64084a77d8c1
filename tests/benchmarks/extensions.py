"""What browser extensions cost, in headless Chromium: `python -m tests.benchmarks.extensions`.

Cases take turns, so that they share the machine's noise.
"""

import statistics
import tempfile
from pathlib import Path

from tests.benchmarks.visit import chromium
from tests.support.client import Client, ok, signed_in
from tests.support.packages import install_own
from tests.support.server import Server

ROUNDS = 30
CALL = 'call e0 {"a": 1}'
SCRIPT = """Extensions.register({ id: "%s", init(ctx) {
    ctx.ui.inject("sidebar", "Running");
    ctx.tools.handle("%s", (args) => args);
} });"""
# The frame after the composer enters the page is the first in which it shows.
TIMERS = """
window.composerReady = new Promise((ready) => new MutationObserver(() => {
    if (document.getElementById("composer")) requestAnimationFrame(() => ready(performance.now()));
}).observe(document, { childList: true, subtree: true }));
const send = WebSocket.prototype.send;
WebSocket.prototype.send = function (frame) { window.socket = this; send.call(this, frame) };
window.timeTurn = (content) => new Promise((ended) => {
    const start = performance.now();
    const hear = ({ data }) => {
        if (!data.startsWith('{"event":"chat.message.received"')) return;
        socket.removeEventListener("message", hear);
        ended([performance.now() - start, JSON.parse(data).data]);
    };
    socket.addEventListener("message", hear);
    socket.send(JSON.stringify({ event: "chat.message.send", data: { content, model: "loopback/echo" } }));
});
"""


def new_page(browser, server, name, extensions):
    """A signed-in user who has this many sandboxed extensions, and none of the bundled ones."""
    user = Client(server.url, server.run("create_token", name, "--create-user").stdout.strip())
    server.run("shell", "-c", f"u = User.objects.get(username='{name}'); u.set_password('bench'); u.save()")
    for bundled in ok(user.get("extensions"))["results"]:
        ok(user.post(f"extensions/{bundled['id']}/settings", json={"is_enabled": False}))
    for slug in (f"e{number}" for number in range(extensions)):
        ok(
            install_own(
                user, SCRIPT % (slug, slug), id=slug, permissions=["dom:sidebar"], tools=[{"name": slug}]
            )
        )
    context = browser.new_context()
    context.add_init_script(TIMERS)
    cookies = signed_in(server.url, name, "bench").cookies.items()
    context.add_cookies([{"name": key, "value": value, "url": server.url} for key, value in cookies])
    return context.new_page()


def load(page, url, extensions):
    page.goto("about:blank")
    page.wait_for_timeout(300)
    page.goto(url, wait_until="commit")
    ready = page.evaluate("composerReady")
    page.wait_for_function(f"() => document.querySelectorAll('[data-extension]').length === {extensions}")
    return ready, page.evaluate("performance.now()")


def turn(page, content):
    elapsed, answer = page.evaluate("timeTurn", content)
    assert not any(part.get("is_error") for part in answer["parts"]), answer
    page.wait_for_timeout(50)
    return elapsed


def main():
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        server = Server(Path(folder)).start()
        try:
            pages = {count: new_page(browser, server, f"with{count}", count) for count in (0, 10)}
            loads = {0: [], 10: []}
            for count in [0, 10] * ROUNDS:
                loads[count].append(load(pages[count], server.url, count))
                pages[count].goto("about:blank")
            load(pages[10], server.url, 10)
            pages[10].wait_for_timeout(1000)
            # Loopback pauses between pieces of text, so both turns must say the same.
            _, called = pages[10].evaluate("timeTurn", CALL)
            assert called["parts"][0]["type"] == "tool_call", called
            turns = [(turn(pages[10], called["content"]), turn(pages[10], CALL)) for _ in range(ROUNDS * 2)]
        finally:
            server.stop()
    none, ten = (statistics.median(ready for ready, _ in loads[count]) for count in (0, 10))
    plain, with_tool = (statistics.median(each) for each in zip(*turns, strict=True))
    print(f"Composer ready: {none:.1f} ms with no extension, {ten:.1f} ms with ten ({ten / none - 1:+.1%})")
    print(f"All ten running: {statistics.median(done for _, done in loads[10]):.0f} ms")
    print(f"A turn: {plain:.1f} ms, and {with_tool:.1f} ms with a browser tool ({with_tool - plain:+.1f} ms)")


if __name__ == "__main__":
    main()
