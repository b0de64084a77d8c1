"""Extensions that use only what the extension specification describes."""

import pytest
from playwright.sync_api import expect

from tests.browser.extensions.hosts import drawn_by, in_both_hosts, result_of
from tests.support.model import says

METER = """
const WORDS_PER_TOKEN = 0.5;
Extensions.register({
  id: 'test-meter',
  init(ctx) {
    this.ctx = ctx;
    ctx.events.on('chat.message.send', (msg) => {
      ctx.ui.inject('input-area', this.badge(this.count(msg.content)));
    });
    ctx.events.on('model.selected', ({ capabilities }) => {
      this.canCallTools = capabilities.tools;
    });
    Events.on('chat.message.received', () => ctx.storage.setItem('answers', Number(ctx.storage.getItem('answers')) + 1));
    ctx.tools.handle('count_tokens', async (args) => ({
      tokens: this.count(args.text),
      canCallTools: this.canCallTools,
      answers: ctx.storage.getItem('answers'),
      showInline: ctx.settings.showInline && Extensions.settings('test-meter').showInline,
      user: ctx.user.username,
      model: ctx.model.id,
      listed: Extensions.list().some(({ id }) => id === 'everyday') && Extensions.get('test-meter').version,
    }));
  },
  destroy() {},
  count(text) { return text.split(' ').length / WORDS_PER_TOKEN; },
  badge(tokens) {
    const el = document.createElement('div');
    el.className = 'meter';
    el.innerHTML = `<strong>${tokens}</strong> tokens`;
    return el;
  },
});
"""
METER_MANIFEST = {
    "id": "test-meter",
    "author": "a test",
    "hooks": {
        "chat.message.send": {"priority": 10, "async": False},
        "chat.message.received": {"priority": 50, "async": True},
    },
    "tools": [
        {"name": "count_tokens", "parameters": {"type": "object"}, "tier": "browser", "read_only": True}
    ],
    "surfaces": [],
    "settings": {"showInline": {"type": "boolean", "label": "Show inline", "default": True}},
}
NOTES = """
Extensions.register({
  id: 'test-notes',
  init(ctx) {
    ctx.surfaces.register('notes', {
      activate() {
        this.visits = (this.visits ?? 0) + 1;
        ctx.ui.replace('surface-main', this.render('h2', `Notes, visit ${this.visits}`));
        ctx.ui.replace('surface-footer', this.render('p', 'Notes footer'));
        ctx.ui.replace('sidebar-content', this.render('p', 'Notes outline'));
      },
      deactivate() {
        ctx.ui.restore('surface-main');
        ctx.ui.restore('surface-footer');
        ctx.ui.restore('sidebar-content');
      },
    });
  },
  render(tag, text) { return Object.assign(document.createElement(tag), { textContent: text }); },
});
"""
SURFACE = {
    "id": "notes",
    "label": "Notes",
    "icon": "code",
    "regions": ["surface-main", "surface-footer", "sidebar-content"],
}


def mode(tab, label):
    return tab.page.get_by_role("navigation", name="Modes").get_by_role("link", name=label)


@in_both_hosts
@pytest.mark.bundled
def test_hooks_a_region_storage_and_a_tool(tab, user, extension, host):
    permissions = ["events:chat.message.*", "events:model.selected", "dom:input-area", "storage:local"]
    extension(METER, permissions=permissions + host, **METER_MANIFEST)

    tab.open().ask("one two three")
    expect(drawn_by(tab, "test-meter", "input-area")).to_have_text("6 tokens")
    tab.ask("one")
    expect(drawn_by(tab, "test-meter", "input-area")).to_have_text("2 tokens")

    assert result_of(tab, "count_tokens", text="a b") == {
        "tokens": 4,
        "canCallTools": True,
        "answers": "2",
        "showInline": True,
        "user": user.username,
        "model": "loopback/echo",
        "listed": "1.0.0",
    }


@in_both_hosts
def test_a_mode_has_a_url_and_the_chat_is_as_it_was_on_return(tab, extension, model, host):
    extension(NOTES, id="test-notes", permissions=host, surfaces=[SURFACE])
    model.script(says("\n\n".join(f"Paragraph {number}" for number in range(200))))
    tab.open(model=model).ask("Write a lot")
    transcript, chat = tab.page.locator(".transcript"), tab.chat
    transcript.evaluate("(scroller) => scroller.scrollTo(0, 1234)")
    expect(tab.button("Jump to the end")).to_be_visible()
    tab.composer.fill("Half a thought")

    mode(tab, "Notes").click()
    expect(drawn_by(tab, "test-notes")).to_have_text(["Notes outline", "Notes, visit 1", "Notes footer"])
    expect(tab.composer).to_be_hidden()
    assert tab.page.url == f"{tab.url}/m/test-notes/notes/c/{chat}"
    mode(tab, "Chat").click()

    expect(tab.composer).to_have_value("Half a thought")
    expect(drawn_by(tab, "test-notes")).to_have_count(0)
    assert transcript.evaluate("(scroller) => scroller.scrollTop") == 1234
    tab.page.go_back()
    expect(tab.page.get_by_text("Notes, visit 2")).to_be_visible()
    tab.page.reload()
    expect(tab.page.get_by_text("Notes, visit 1")).to_be_visible()


@in_both_hosts
def test_changing_mode_is_announced(tab, extension, tool, host):
    extension(NOTES, id="test-notes", permissions=host, surfaces=[SURFACE])
    notes = 'const heard = []; ctx.events.on("surface.*", ({ surface }, name) => heard.push(`${name} ${surface}`));'
    tool("() => heard", setup=notes, permissions=["events:surface.*"])
    assert result_of(tab.open()) == []

    mode(tab, "Notes").click()
    expect(tab.composer).to_be_hidden()
    mode(tab, "Chat").click()

    assert result_of(tab) == [
        "surface.deactivated chat",
        "surface.activated notes",
        "surface.deactivated notes",
        "surface.activated chat",
    ]


@in_both_hosts
def test_the_globals_are_on_window_and_reach_loaded_scripts(tab, extension, host):
    for name in ("test-one", "test-two"):
        source = f"""(function (root) {{
            root.Extensions.register({{ id: "{name}", async init(ctx) {{
                root.Events.on("{name}.said", ({{ text }}) => ctx.ui.inject("sidebar", text));
                await ctx.assets.load("more.js");
            }} }});
        }})(window);"""
        files = {"more.js": f'Events.emit("{name}.said", {{ text: "From {name}" }})'}
        extension(source, id=name, files=files, permissions=["dom:sidebar", f"events:{name}.*", *host])

    tab.open()

    for name in ("test-one", "test-two"):
        expect(drawn_by(tab, name)).to_have_text(f"From {name}")
