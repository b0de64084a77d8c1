import pytest
from playwright.sync_api import expect

from extensions.models import Fault
from tests.browser.extensions.hosts import drawn_by, in_both_hosts, result_of, script
from tests.support.client import ok
from tests.support.server import eventually

SEND = "chat.message.send"


def hook(extension, name, handler, priority=50, host=(), before=""):
    body = f'{before}; ctx.events.on("{SEND}", {handler});'
    hooks = {SEND: {"priority": priority, "async": False}}
    return extension(
        script(name, body), id=name, name=name, permissions=[f"events:{SEND}", *host], hooks=hooks
    )


@in_both_hosts
def test_blocking_hooks_run_by_priority_and_a_failing_one_is_skipped(tab, extension, host):
    hook(extension, "test-a", "async ({ content }) => ({ content: `${content} last` })", 90, host)
    hook(extension, "test-b", "() => { throw new Error('Broken hook') }", 50, host)
    slow_to_load = "await new Promise((loaded) => setTimeout(loaded, 1000))"
    hook(extension, "test-c", "({ content }) => ({ content: `${content} first` })", 10, host, slow_to_load)
    body = f'ctx.events.on("{SEND}", () => ({{ content: "Only listening" }}))'
    extension(
        script("test-d", body),
        id="test-d",
        permissions=[f"events:{SEND}", *host],
        hooks={SEND: {"priority": 1}},
    )

    tab.open().ask("Hello")

    expect(tab.questions).to_have_text("Hello first last")
    assert eventually(Fault.objects.filter(extension__slug="test-b", message="Broken hook").exists)


@in_both_hosts
def test_a_rejected_message_is_not_sent_and_not_lost(tab, user, extension, host):
    hook(
        extension,
        "test-guard",
        "({ content }) => content.includes('sk-') && ctx.reject('That is a key')",
        host=host,
    )

    tab.open().send("My key is sk-1")

    expect(tab.unsent).to_contain_text("test-guard: That is a key")
    assert ok(user.get("conversations"))["results"] == []
    tab.button("Edit").click()
    expect(tab.composer).to_have_value("My key is sk-1")


def test_a_hook_can_change_or_stop_another_extensions_event(tab, extension, tool):
    body = 'ctx.events.on("cluster.node.*", ({ n }) => (n === 2 ? ctx.reject("No") : { n: n * 10 }))'
    hooks = {"cluster.node.*": {"async": False}}
    extension(script("test-filter", body), id="test-filter", permissions=["events:cluster.*"], hooks=hooks)
    handler = """() => new Promise((done) => {
        const heard = [];
        ctx.events.on("cluster.node.down", ({ n }) => heard.push(n) && n === 30 && done(heard));
        for (const n of [1, 2, 3]) ctx.events.emit("cluster.node.down", { n });
    })"""
    tool(handler, permissions=["events:cluster.*"])

    assert result_of(tab.open()) == [10, 30]


@in_both_hosts
def test_updating_disabling_and_enabling_need_no_reload_and_leave_nothing(tab, user, admin, extension, host):
    def release(label):
        source = f"""const label = "{label}";
            Extensions.register({{ id: "test-live", init(ctx) {{
                ctx.ui.inject("sidebar", label);
                ctx.commands.register({{ name: "live", run() {{}} }});
                ctx.events.on("{SEND}", ({{ content }}) => ({{ content: `${{content}} ${{label}}` }}));
            }} }});"""
        permissions = ["dom:sidebar", "dom:input-area", f"events:{SEND}", *host]
        extension(source, id="test-live", permissions=permissions, hooks={SEND: {"async": False}})

    tab.open().ask("Before")
    frames = tab.page.locator("iframe").count()
    for label in ("one", "two"):
        release(label)
        expect(drawn_by(tab, "test-live")).to_have_text([label])
    tab.ask("With")

    ok(admin.put("admin/extensions/test-live", json={"is_enabled": False}))
    expect(drawn_by(tab, "test-live")).to_have_count(0)
    expect(tab.page.locator("iframe")).to_have_count(frames)
    tab.ask("/live")
    expect(tab.questions).to_have_text(["Before", "With two", "/live"])

    ok(admin.put("admin/extensions/test-live", json={"is_enabled": True}))
    expect(drawn_by(tab, "test-live")).to_have_text(["two"])


def test_dependencies_start_first_and_their_failure_is_named(tab, extension, tool):
    extension(script("test-z", "await new Promise((loaded) => setTimeout(loaded, 500))"), id="test-z")
    body = 'ctx.ui.inject("sidebar", Extensions.get("test-z").state)'
    extension(script("test-a", body), id="test-a", permissions=["dom:sidebar"], dependencies={"test-z": "*"})
    extension(script("test-broken", "throw new Error('No luck')"), id="test-broken")
    extension(script("test-needy", ""), id="test-needy", dependencies={"test-broken": "*"})

    expect(drawn_by(tab.open(), "test-a")).to_have_text("running")
    expect(tab.page.get_by_text("It needs test-broken, which was stopped.")).to_be_visible()


def test_presence_loading_and_errors_are_events(tab, user, extension, tool):
    setup = """const heard = new Set();
        ctx.events.on("extension.*", ({ id }, name) => id?.startsWith("test-late") && heard.add(`${name} ${id}`));
        ctx.events.on("user.presence", ({ status }) => status === "offline" && heard.add(status));"""
    tool("() => [...heard].sort()", setup=setup, permissions=["events:extension.*", "events:user.presence"])
    assert result_of(tab.open()) == []

    user.socket().close()
    extension(script("test-late", "setTimeout(() => { throw new Error('Later') })"), id="test-late")

    expected = ["extension.error test-late", "extension.loaded test-late", "offline"]
    assert eventually(lambda: result_of(tab) == expected)


@in_both_hosts
@pytest.mark.bundled
def test_one_that_keeps_throwing_is_stopped_and_reported(tab, extension, host):
    body = "ctx.ui.inject('sidebar', 'Here'); for (let n = 0; n < 11; n++) setTimeout(() => { throw new Error('Again') })"
    extension(script("test-noisy", body), id="test-noisy", permissions=["dom:sidebar", *host])

    expect(tab.open().page.get_by_role("alert")).to_contain_text("It keeps failing: Again")
    expect(drawn_by(tab, "test-noisy")).to_have_count(0)
    assert eventually(
        Fault.objects.filter(extension__slug="test-noisy", message__contains="keeps failing").exists
    )
    assert tab.call("calculate", '{"expression": "2*2"}') == "4"


def test_safe_mode_loads_no_extension(tab, extension):
    extension("document.body.remove()", permissions=["page:full"])
    requested = []
    tab.page.on("request", lambda request: requested.append(request.url))

    tab.open("/?safe=1").ask("Hello")
    tab.page.reload()

    expect(tab.page.get_by_text("Safe mode")).to_be_visible()
    expect(tab.questions).to_have_text("Hello")
    assert [url for url in requested if "/assets/" in url or "/sandbox" in url] == []
