import csv
import json
import re

import pytest
from playwright.sync_api import expect

from tests.support.client import ok
from tests.support.model import calls, says
from tests.support.packages import install_own
from tests.support.server import eventually

pytestmark = pytest.mark.bundled

FLOWCHART = "```mermaid\nflowchart LR\n  Ask --> Answer\n```"


@pytest.fixture
def priced(model, admin):
    """The scripted model, as gpt-4o: $2.50 in and $10 out. Its unpriced self is `unpriced_id`."""
    model.models = ["scripted", "gpt-4o", "gpt-4o-mini"]
    ok(admin.post(f"admin/providers/{model.provider['id']}/refresh", json={}))
    model.unpriced_id, model.id = model.id, model.id.replace("scripted", "gpt-4o")
    return model


def show(tab, model, text):
    model.script(says(text))
    tab.open(model=model).ask("Show me")


def options(tab):
    return tab.page.get_by_role("listbox", name="Commands").get_by_role("option")


def command(tab, text):
    """Run a command, once the menu knows it."""
    name = text.split()[0]
    tab.composer.fill(name)
    expect(options(tab).filter(has_text=name).first).to_be_visible()
    tab.composer.fill(f"{text} ")
    tab.button("Send").click()


def shown(tab, text):
    return tab.page.get_by_text(text).last


class TestCostTracker:
    def test_the_model_list_has_prices_or_null(self, user, priced):
        pricing = {each["id"]: each["capabilities"]["pricing"] for each in ok(user.get("models"))["results"]}
        assert pricing[priced.id] == {"input": 2.5, "output": 10}
        assert pricing[priced.unpriced_id] is pricing["loopback/echo"] is None

    def test_it_estimates_while_typing_and_shows_real_costs_once(self, tab, priced):
        tab.open(model=priced).composer.fill("word " * 3200)
        expect(shown(tab, "About 4,000 tokens · $0.0100 to send")).to_be_visible()
        priced.script([calls("calculate", {"expression": "1"})], says("One."), says("Two."))
        tab.ask("One?")
        expect(tab.answer.get_by_text("$0.000")).to_have_text(re.compile(r"^\$0.000[12]$"))
        expect(shown(tab, "to send")).to_have_count(0)
        tab.ask("Two?")
        expect(tab.answer.get_by_text("$0.0001")).to_have_text("under $0.0001")
        expect(shown(tab, "This chat: $0.0002")).to_be_visible()

        tab.page.reload()
        expect(tab.answer).to_contain_text("under $0.0001")
        expect(shown(tab, "This chat: $0.0002")).to_be_visible()
        # The 10 tokens that the provider counted, and one each for "Two." and the draft.
        tab.composer.fill("More")
        expect(shown(tab, "About 12 tokens")).to_be_visible()
        tab.page.get_by_role("link", name="New chat").click()
        expect(shown(tab, "This chat")).to_have_count(0)

    def test_an_unpriced_model_is_unknown_and_never_zero(self, tab, priced):
        priced.script(says("One."), says("Two."))
        tab.open(f"/?model={priced.unpriced_id}").composer.fill("One?")
        expect(shown(tab, "About 1 token · cost unknown")).to_be_visible()
        tab.ask("One?")
        expect(tab.answer).to_contain_text("cost unknown")
        expect(shown(tab, "This chat: cost unknown")).to_be_visible()
        expect(shown(tab, "$0")).to_have_count(0)
        tab.open(f"/c/{tab.chat}", priced).ask("Two?")
        expect(shown(tab, "This chat: under $0.0001 + 1 unknown")).to_be_visible()

    def test_the_model_can_ask_for_an_estimate(self, tab, priced):
        tab.open("/?model=loopback/echo")
        asked = {"model": priced.id, "input_tokens": 1000, "output_tokens": 500}
        assert json.loads(tab.call("estimate_cost", json.dumps(asked))) == asked | {"cost_usd": 0.0075}
        assert json.loads(tab.call("estimate_cost", '{"text": "hello"}'))["cost_usd"] == "unknown"
        assert "There is no model nope" in tab.call("estimate_cost", '{"text": "a", "model": "nope"}')


class TestSlashCommands:
    def test_model_completes_and_switches(self, tab, priced):
        provider = priced.provider["name"]
        tab.open(model=priced).composer.fill("/mo")
        expect(options(tab)).to_have_count(1)
        tab.composer.press("Tab")
        tab.composer.press_sequentially(f"{provider} mini")
        expect(options(tab)).to_contain_text(["gpt-4o-mini"])
        expect(options(tab)).to_have_count(1)
        tab.composer.press("Tab")
        expect(tab.composer).to_have_value(re.compile(f"^/model {priced.id}-mini ?$"))
        tab.composer.press("Enter")
        expect(tab.button("Model: gpt-4o-mini")).to_be_visible()

        command(tab, "/model GPT-4o")
        expect(tab.button("Model: gpt-4o")).to_be_visible()
        command(tab, "/model nope")
        expect(shown(tab, "No model matches “nope”")).to_be_visible()
        expect(tab.composer).to_have_value("/model nope ")
        assert priced.requests == []

    def test_system_and_new(self, tab, model):
        model.script(says("Arr."), says("Hello."))
        command(tab.open(model=model), "/system Talk like\na pirate.")
        expect(shown(tab, "The system prompt is set.")).to_be_visible()
        tab.ask("Hi")
        assert model.request(1)["messages"][0] == {"role": "system", "content": "Talk like\na pirate."}
        command(tab, "/system off")
        expect(shown(tab, "The system prompt is removed.")).to_be_visible()
        tab.ask("Hi")
        assert model.request(2)["messages"][0]["role"] == "user"
        command(tab, "/new Something else")
        expect(tab.answers).to_have_count(0)
        expect(tab.composer).to_have_value("Something else")

    def test_help_lists_other_extensions_commands(self, tab, user, model):
        script = """Extensions.register({ id: "dice", init(ctx) {
            ctx.commands.register({ name: "roll", hint: "<sides>", description: "Roll a die", run() {} });
        } });"""
        ok(install_own(user, script, id="dice", permissions=["dom:input-area"]))
        tab.open(model=model).composer.fill("/ro")
        expect(options(tab)).to_have_count(1)
        command(tab, "/help")
        expect(shown(tab, "/roll <sides> — Roll a die")).to_contain_text("/model <model>")

    def test_a_slash_that_names_no_command_is_sent(self, tab, model):
        model.script(says("A file."))
        tab.open(model=model).ask("/etc/hosts is what?")
        assert model.request(1)["messages"][-1]["content"] == "/etc/hosts is what?"

    def test_templates_follow_the_account(self, tab, new_tab, server, user, model):
        elsewhere = new_tab(server.url, user).open(model=model)
        command(tab.open(model=model), "/template French Put “{input}” in French.")
        expect(shown(tab, "Saved /french.")).to_be_visible()
        command(tab, "/template model Mine")
        expect(shown(tab, "/model is already a command")).to_be_visible()

        model.script(says("Voilà."))
        command(elsewhere, "/french $& costs $1")
        assert model.request(1)["messages"][-1]["content"] == "Put “$& costs $1” in French."
        command(tab.open(model=model), "/french")
        expect(tab.composer).to_have_value("Put “” in French.")
        command(tab, "/template french")
        expect(tab.composer).to_have_value("/template french Put “{input}” in French.")
        command(tab, "/forget french")
        expect(shown(tab, "Deleted /french.")).to_be_visible()
        assert ok(user.get("extensions/slash-commands/storage"))["values"] == {}
        elsewhere.composer.fill("/f")
        expect(options(elsewhere)).to_contain_text(["/forget", "/fork"])
        expect(options(elsewhere)).to_have_count(2)


class TestRenderers:
    def test_a_library_loads_only_on_first_use(self, tab, model):
        fetched = []
        tab.page.on(
            "request", lambda sent: fetched.extend(re.findall(r"/renderers/assets/(.+?\.js)", sent.url))
        )
        show(tab, model, "Plain **text** for $5.")
        eventually(lambda: tab.page.wait_for_timeout(10) or fetched)
        assert fetched == ["main.js"]
        model.script(says("$a$ and $b$"))
        tab.ask("Maths")
        expect(tab.text.locator(".katex")).to_have_count(2)
        assert sorted(fetched) == ["draw.js", "main.js", "vendor/katex.js"]

    def test_latex_in_every_form_and_wrong_latex_as_text(self, tab, model):
        blocks = "```math\nx^2\n```\n\n```latex\n\\[y\\]\n```\n\n```latex\n\\documentclass{article}\n```"
        show(tab, model, f"$a$ \\(b\\) $\\nope$ `$c$`\n\n$$\nd\n$$\n\n\\[\ne\n\\]\n\n{blocks}")
        expect(tab.text.locator(".katex")).to_have_count(6)
        expect(tab.text.locator(".katex-display")).to_have_count(4)
        for text in ("\\nope", "$c$", "\\documentclass{article}"):
            expect(tab.text.get_by_text(text)).to_be_visible()
        loaded = "[...document.fonts].some((font) => /KaTeX/.test(font.family) && font.status === 'loaded')"
        eventually(lambda: tab.page.evaluate(loaded))

    def test_thousands_of_formulas_are_no_flood(self, tab, model):
        show(tab, model, "\n\n".join(f"$x_{{{n}}}$" for n in range(3000)))
        expect(tab.text.locator(".katex")).to_have_count(3000)

    def test_a_diagram_follows_the_theme_and_offers_its_source(self, tab, model):
        tab.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        show(tab, model, FLOWCHART)
        frame = tab.text.frame_locator("iframe")
        expect(frame.get_by_text("Answer")).to_be_visible()
        box = frame.locator(".node rect").first
        light = box.evaluate("(box) => getComputedStyle(box).fill")
        tab.page.emulate_media(color_scheme="dark")
        expect(box).not_to_have_css("fill", light)
        tab.open_settings("General")
        tab.field("Light").check()
        expect(box).to_have_css("fill", light)
        tab.button("Close").click()

        tab.button("Source").click()
        expect(tab.text.get_by_text("Ask --> Answer")).to_be_visible()
        tab.button("Copy").click()
        expect(tab.button("Copied")).to_be_visible()
        assert tab.page.evaluate("navigator.clipboard.readText()") == "flowchart LR\n  Ask --> Answer"

    def test_a_diagram_runs_no_script_of_the_models(self, tab, model):
        loosen = '%%{init: {"securityLevel": "loose"}}%%'
        label = "<script>document.title = 'ran'</script><b onclick='document.title = 1'>Ask</b>"
        link = 'click B "javascript:document.title=1"'
        show(tab, model, f'```mermaid\n{loosen}\nflowchart LR\n  A["{label}"] --> B[Answer]\n  {link}\n```')
        frame = tab.text.frame_locator("iframe")
        expect(frame.get_by_text("Answer")).to_be_visible()
        expect(frame.locator("script, [onclick]")).to_have_count(0)
        assert "javascript:" not in frame.locator("body").inner_html()

    def test_a_wrong_diagram_shows_its_source_and_why(self, tab, model):
        show(tab, model, "```mermaid\nflowchart LR\n  A --> [\n```")
        expect(tab.text).to_contain_text("This diagram could not be drawn.")
        expect(tab.text.locator("pre")).to_be_visible()
        expect(tab.text.locator("iframe")).to_have_count(0)

    def test_a_table_downloads_with_formulas_as_text(self, tab, model):
        formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "-cmd"]
        others = ["-5", "+1.5", "-1,234.5", "-1e3", "-5%", 'say "hi", é', "a;b"]
        rows = "".join(f"| {cell} | **x** |\n" for cell in formulas + others)
        show(tab, model, f"| =Name | B |\n|---|---|\n{rows}")
        with tab.page.expect_download() as download:
            tab.button("Download CSV").click()
        assert download.value.suggested_filename == "table.csv"
        assert download.value.path().read_bytes().startswith(b"\xef\xbb\xbf")
        saved = list(csv.reader(download.value.path().read_text("utf-8-sig").splitlines()))
        cells = [*(f"'{cell}" for cell in formulas), *others]
        assert saved == [["'=Name", "B"], *([cell, "x"] for cell in cells)]

    @pytest.mark.parametrize(
        ("language", "markup"),
        [("html", "<p>{}</p>"), ("svg", '<svg height="40"><text y="20">{}</text></svg>')],
    )
    def test_a_preview_runs_only_after_a_click_and_apart_from_the_page(self, tab, model, language, markup):
        script = "<script>document.querySelector('p, text').textContent = `Ran in ${origin}`</script>"
        show(tab, model, f"```{language}\n{markup.format('Waiting')}{script}\n```")
        expect(tab.button("Preview")).to_be_visible()
        expect(tab.text.locator("iframe")).to_have_count(0)
        tab.button("Preview").click()
        expect(tab.text.frame_locator("iframe").get_by_text("Ran in null")).to_be_visible()
        tab.button("Source").click()
        expect(tab.text.locator("iframe")).to_have_count(0)
        expect(tab.text.locator(".hljs-tag").first).to_be_visible()

    def test_switching_it_off_and_on_needs_no_reload(self, tab, user, model):
        show(tab, model, f"$x$\n\n{FLOWCHART}")
        for is_enabled in (True, False, True):
            ok(user.post("extensions/renderers/settings", json={"is_enabled": is_enabled}))
            expect(tab.text.locator(".katex, iframe")).to_have_count(2 if is_enabled else 0)
        expect(tab.text.frame_locator("iframe").get_by_text("Answer")).to_be_visible()
        expect(tab.page.locator("iframe[title=Mermaid]")).to_have_count(1)
