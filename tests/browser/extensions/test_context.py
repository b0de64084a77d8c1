"""The rest of `ctx`, which must behave the same in both hosts."""

import pytest
from playwright.sync_api import expect

from tests.browser.extensions.hosts import drawn_by, in_both_hosts, result_of, script
from tests.support.client import ok
from tests.support.model import says
from tests.support.server import eventually
from tests.support.service import Service

pytestmark = in_both_hosts

UNDECLARED = {
    "ctx.ui.inject('sidebar', 'x')": "dom:sidebar",
    "ctx.ui.replace('surface-main', 'x')": "dom:surface-main",
    "ctx.ui.frame({})": "dom:frame",
    "ctx.storage.get('a')": "storage:local",
    "ctx.storage.user.set('a', 1)": "storage:user",
    "ctx.api('/api/v1/me')": "api:GET /api/v1/me",
    "ctx.net.fetch('git', '/')": "net:git",
    "ctx.tools.call('everyday', 'local_time')": "tools:everyday",
    "ctx.chat.read()": "chat:read",
    "ctx.chat.send('x')": "chat:send",
    "ctx.chat.complete('x')": "chat:complete",
    "ctx.commands.register({ name: 'x' })": "dom:input-area",
    "ctx.renderers.block('x', () => 'x')": "dom:message",
    "Events.on('user.presence', () => {})": "events:user.presence",
}


@pytest.fixture
def probe(extension, host):
    """Installs an extension whose read-only tool `probe` is this handler."""

    def add(handler, *permissions, setup="", **fields):
        body = f'{setup}; ctx.tools.handle("probe", {handler});'
        tools = [{"name": "probe", "read_only": True}]
        return extension(
            script("test-probe", body),
            id="test-probe",
            permissions=[*permissions, *host],
            tools=tools,
            **fields,
        )

    return add


def test_undeclared_access_names_the_permission(tab, probe):
    attempts = ", ".join(f"() => {attempt}" for attempt in UNDECLARED)
    probe(
        f"() => [{attempts}].map((attempt) => {{ try {{ attempt() }} catch ({{ message }}) {{ return message }} }})"
    )

    assert result_of(tab.open()) == [
        f'test-probe needs the permission "{each}".' for each in UNDECLARED.values()
    ]


def test_storage_outlives_the_page_and_reaches_other_tabs(tab, new_tab, user, stranger, probe):
    handler = """async ({ write }) => {
        const { local, user } = ctx.storage;
        if (write) await Promise.all([local.set("a", [write]), user.set("b", 1), user.set("b", { write }), user.set("c", 1), user.remove("c")]);
        return [local.get("a", null), user.get("b", null), user.keys()];
    }"""
    probe(handler, "storage:local", "storage:user")
    beside = tab.open_beside("/")
    assert result_of(beside) == [None, None, []]

    stored = result_of(tab.open(), write="x")

    assert stored == result_of(beside) == result_of(tab.open()) == [["x"], {"write": "x"}, ["b"]]
    assert result_of(new_tab(tab.url, user).open()) == [None, {"write": "x"}, ["b"]]
    tab.page.context.clear_cookies()
    tab.open().sign_in(stranger.username, stranger.password)
    assert result_of(tab) == [None, None, []]


def test_a_write_past_the_quota_is_refused_and_undone(tab, probe):
    handler = """async () => {
        await ctx.storage.set("a", 1);
        const refusal = await ctx.storage.set("a", "x".repeat(3e5)).catch(({ message }) => message);
        return [refusal, ctx.storage.get("a")];
    }"""
    probe(handler, "storage:local")

    assert result_of(tab.open()) == ["An extension may keep 250,000 characters in the browser.", 1]


def test_settings_change_without_a_restart(tab, user, probe):
    setup = 'ctx.events.on("settings.changed", ({ size }) => ctx.ui.inject("sidebar", `Size ${size}`))'
    probe(
        "() => ctx.settings",
        "dom:sidebar",
        setup=setup,
        settings={"size": {"type": "number", "default": 1}, "key": {"type": "secret"}},
    )
    assert result_of(tab.open()) == {"size": 1}

    ok(user.post("extensions/test-probe/settings", json={"settings": {"size": 2, "key": "sk-private"}}))

    expect(drawn_by(tab, "test-probe")).to_have_text("Size 2")
    assert result_of(tab) == {"size": 2}


def test_api_and_connections(tab, user, admin, probe):
    handler = """async () => [
        (await (await ctx.api("/api/v1/me")).json()).username,
        await ctx.api("/api/v1/models").catch(({ message }) => message),
        await (await ctx.net.fetch("git", "/notes", { method: "POST", body: { text: "é" } })).text(),
    ]"""
    settings = {"where": {"type": "string", "scope": "admin"}, "key": {"type": "secret"}}
    connections = {"git": {"url_setting": "where", "secret": "key", "allow": ["POST /notes"]}}
    probe(handler, "api:GET /api/v1/me", "net:git", settings=settings, connections=connections)
    with Service() as service:
        ok(admin.put("admin/extensions/test-probe", json={"settings": {"where": service.url}}))
        ok(user.post("extensions/test-probe/settings", json={"settings": {"key": "sk-private"}}))

        name, refusal, reply = result_of(tab.open())

    assert (name, refusal, reply) == (
        user.username,
        'test-probe needs the permission "api:GET /api/v1/models".',
        "ok",
    )
    (request,) = service.requests
    assert (request.body.decode(), request.headers["authorization"]) == ('{"text":"é"}', "Bearer sk-private")


def test_chat_is_read_asked_aside_and_sent_to(tab, model, probe):
    handler = """async ({ model }) => {
        const [question] = await ctx.chat.read();
        const { content } = await ctx.chat.complete(question.content, { model });
        const sent = await ctx.chat.send(content);
        return [(await ctx.chat.current()).id === sent.conversation_id, await ctx.chat.read({ before: question.id })];
    }"""
    probe(handler, "chat:read", "chat:send", "chat:complete")
    model.script(says("From aside"))
    tab.open("/?model=loopback/echo").ask("The first question")

    tab.send(f'call probe {{"model": "{model.id}"}}')

    expect(tab.questions.last).to_have_text("From aside")
    expect(tab.answers.nth(1)).to_contain_text("[true,[]]")
    assert model.request(1)["messages"] == [{"role": "user", "content": "The first question"}]


def test_a_dependencys_tool_is_called_after_the_cores_prompt(tab, extension, tool, host):
    tool("({ node }) => ({ drained: node })", name="drain", permissions=["api:GET /api/v1/me"])
    body = """const button = Object.assign(document.createElement("button"), { textContent: "Drain" });
        button.onclick = async () => {
            const told = await ctx.tools.call("test-drain", "drain", { node: "node-3" }).catch(({ message }) => message);
            ctx.ui.inject("sidebar", told.drained ?? told, "outcome");
        };
        ctx.ui.inject("sidebar", button);"""
    permissions = ["dom:sidebar", "tools:test-drain", *host]
    extension(
        script("test-mode", body),
        id="test-mode",
        permissions=permissions,
        dependencies={"test-drain": "^1.0.0"},
    )
    tab.open()

    for decision, outcome in [("Deny", "denied"), ("Allow once", "node-3")]:
        tab.button("Drain").click()
        expect(tab.dialog).to_contain_text('"node": "node-3"')
        tab.button(decision).click()
        expect(drawn_by(tab, "test-mode").last).to_contain_text(outcome)


def test_a_mode_shows_the_chat_panel_and_approvals_stay_the_cores(tab, extension, tool, host):
    tool("() => 'drained'", name="drain", permissions=["api:GET /api/v1/me"])
    body = """const panel = ctx.chat.panel();
        const activate = () => { ctx.ui.replace("surface-main", panel); ctx.ui.replace("surface-footer", "") };
        ctx.surfaces.register("desk", { activate });"""
    surface = {"id": "desk", "label": "Desk", "regions": ["surface-main", "surface-footer"], "default": True}
    extension(script("test-desk", body), id="test-desk", permissions=host, surfaces=[surface])
    panel = tab.open().page.get_by_role("region", name="Chat", exact=True)

    panel.get_by_role("textbox", name="Message").fill("call drain {}")
    tab.page.keyboard.press("Enter")
    tab.dialog.get_by_role("button", name="Allow once").click()

    expect(panel.get_by_role("article", name="Answer")).to_contain_text("drained")
    expect(tab.button("System prompt")).to_have_count(1)
    assert "/m/test-desk/desk/c/" in tab.page.url
    tab.page.get_by_role("link", name="Chat", exact=True).click()
    expect(panel).to_have_count(0)
    expect(tab.composer).to_be_visible()


def test_commands_complete_and_run(tab, extension, host):
    body = """ctx.commands.register({
        name: "paint", hint: "<colour>",
        complete: (typed) => ["red", "rose"].filter((colour) => colour.startsWith(typed)),
        run(colour) { if (!colour.startsWith("r")) throw new Error("No such colour"); return `Painted ${colour}` },
    })"""
    extension(script("test-paint", body), id="test-paint", permissions=["dom:input-area", *host])
    options = tab.open().page.get_by_role("option")

    tab.composer.fill("/pai")
    expect(options).to_have_text(["/paint <colour>"])
    tab.composer.press("Tab")
    expect(options).to_have_text(["red", "rose"])
    tab.composer.press("ArrowDown")
    late = 'ctx.commands.register({ name: "late", run() {} }); ctx.ui.inject("input-area", "Loaded")'
    extension(script("test-late", late), id="test-late", permissions=["dom:input-area"])
    expect(drawn_by(tab, "test-late")).to_have_text("Loaded")
    tab.composer.press("Enter")
    expect(tab.composer).to_have_value("/paint rose")
    tab.composer.press("Enter")
    expect(tab.page.get_by_text("Painted rose")).to_be_visible()

    tab.send("/paint blue")
    expect(tab.page.get_by_role("alert")).to_contain_text("No such colour")
    expect(tab.composer).to_have_value("/paint blue")
    tab.ask("/etc/hosts is a file")


def test_renderers_draw_blocks_spans_and_tool_results(tab, probe):
    setup = """ctx.renderers.block("shout", ({ text }) => text.toUpperCase());
        ctx.renderers.block("broken", () => { throw new Error("No") });
        ctx.renderers.inline({ open: "[[", close: "]]" }, ({ text }) => `<${text}>`);
        ctx.renderers.toolResult("probe", ({ args, result }) => `${args.n} became ${result.n}`)"""
    probe("({ n }) => ({ n: n + 1 })", "dom:message", setup=setup)

    tab.open().ask("See [[a page]], not `[[code]]`\n\n```shout\nhello\n```\n\n```broken\nas it was\n```")
    expect(drawn_by(tab, "test-probe")).to_have_text(["<a page>", "HELLO"])
    expect(tab.answer.locator(".code-block")).to_contain_text("as it was")
    result_of(tab, n=1)
    expect(drawn_by(tab, "test-probe").last).to_have_text("1 became 2")


def test_a_frame_runs_its_html_without_our_origin_and_talks_back(tab, extension, host):
    body = """await ctx.assets.load("lib/shared.js");
        const html = `<p>Framed</p><script>onmessage = ({ data }) => parent.postMessage(twice(data) + " at " + origin, "*")<\\/script>`;
        const frame = ctx.ui.frame({ title: "Sum", html, assets: ["lib/shared.js"] });
        frame.addEventListener("message", ({ data }) => ctx.ui.inject("sidebar", data));
        frame.post(twice(1));
        ctx.ui.inject("input-area", frame);
        ctx.ui.inject("sidebar-bottom", ctx.ui.download({ label: "Save", name: "a.txt", text: await ctx.assets.text("a.txt") }));"""
    files = {"lib/shared.js": "self.twice = (n) => 2 * n;", "a.txt": "Saved é"}
    permissions = ["dom:frame", "dom:sidebar", "dom:sidebar-bottom", "dom:input-area", *host]
    extension(script("test-frame", body), id="test-frame", permissions=permissions, files=files)

    expect(tab.open().page.get_by_text("4 at null")).to_be_visible()
    assert eventually(lambda: tab.page.get_by_title("Sum").bounding_box()["height"] < 100)
    with tab.page.expect_download() as download:
        tab.button("Save").click()
    assert download.value.path().read_text() == "Saved é"
