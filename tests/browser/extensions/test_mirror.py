"""Forms that a sandboxed extension draws must feel like the page's own."""

import pytest
from playwright.sync_api import expect

from tests.browser.extensions.hosts import drawn_by, in_both_hosts, script

FORM = """
const form = document.createElement("form");
form.innerHTML = `<p></p><label for="name">Name</label><input id="name">
  <label><input type="checkbox"> Loud</label>
  <select aria-label="Tone"><option>dry</option><option value="w">warm</option></select>
  <button>Greet</button><output></output>`;
const [name, loud] = form.querySelectorAll("input");
name.addEventListener("input", () => {
  name.value = name.value.toUpperCase();
  // Around the box that has the focus, and also in place of its neighbour.
  form.querySelector("p").remove();
  form.insertBefore(Object.assign(document.createElement("p"), { textContent: `${name.value.length} typed` }), form.firstChild);
  form.style.opacity = 0.9;
  ctx.ui.inject("sidebar", form);
});
name.addEventListener("keydown", ({ key }) => key === "Enter" && ctx.ui.inject("sidebar", "Enter", "key"));
form.addEventListener("submit", (event) => {
  event.preventDefault();
  form.querySelector("output").textContent = [name.value, loud.checked, form.querySelector("select").value].join();
  name.value = "";
  loud.checked = false;
});
ctx.ui.inject("sidebar", form);
"""


@pytest.fixture
def draw(tab, extension):
    def add(body, host=()):
        extension(script("test-form", body), id="test-form", permissions=["dom:sidebar", *host])
        return drawn_by(tab.open(), "test-form")

    return add


@in_both_hosts
def test_a_form_is_filled_in_and_submitted(tab, draw, host):
    drawn = draw(FORM, host)

    tab.field("Name").fill("ada")
    tab.field("Loud").check()
    tab.field("Tone").select_option(label="warm")
    tab.button("Greet").click()

    expect(drawn.locator("output")).to_have_text("ADA,true,w")
    expect(tab.field("Name")).to_have_value("")
    expect(tab.field("Loud")).not_to_be_checked()


def test_typing_keeps_the_focus_and_the_caret(tab, draw):
    drawn, name = draw(FORM), tab.field("Name")
    name.press_sequentially("the quick brown fox")
    expect(name).to_have_value("THE QUICK BROWN FOX")
    for _ in " FOX":
        name.press("ArrowLeft")

    for count, letter in enumerate("ish", 20):
        tab.page.keyboard.type(letter)
        expect(drawn).to_contain_text(f"{count} typed")

    expect(name).to_have_value("THE QUICK BROWNISH FOX")
    expect(name).to_be_focused()
    expect(drawn.locator("form")).to_have_css("opacity", "0.9")


def test_a_composition_is_not_interrupted(tab, draw):
    drawn, name = draw(FORM), tab.field("Name")
    name.focus()
    ime = tab.page.context.new_cdp_session(tab.page)

    for text in ("n", "ni", "nih"):
        ime.send(
            "Input.imeSetComposition", {"text": text, "selectionStart": len(text), "selectionEnd": len(text)}
        )
        expect(drawn).to_contain_text(f"{len(text)} typed")
        expect(name).to_have_value(text)
    name.dispatch_event("keydown", {"key": "Enter", "isComposing": True})
    ime.send("Input.insertText", {"text": "你好"})

    expect(name).to_have_value("你好")
    expect(drawn).to_contain_text(["2 typed"])
    expect(drawn).to_have_count(1)


@pytest.mark.parametrize(
    ("markup", "reason"),
    [
        ('"<b>".repeat(500)', "nests over 100 levels"),
        ('`<p>${"<br>".repeat(600)}</p>`.repeat(100)', "more than 50,000 nodes"),
    ],
)
def test_markup_past_a_limit_stops_the_extension(tab, draw, markup, reason):
    draw(f'ctx.ui.inject("sidebar", Object.assign(document.createElement("div"), {{ innerHTML: {markup} }}))')

    expect(tab.page.get_by_role("alert")).to_contain_text(reason)
    tab.ask("Still here")


IDIOMS = """
const make = (tag, fields) => Object.assign(document.createElement(tag), fields);
const form = make("form", { innerHTML: `<input name="n" type="number" value="1">
  <input name="a" type="checkbox" checked><input name="b" type="checkbox">
  <textarea name="t">text</textarea><select name="s"></select>` });
const { n, s } = form.elements, table = make("table"), seen = [];
s.add(new Option("X", "x"));
s.add(new Option("Y"));
s.selectedIndex = 1;
n.value = "4";
n.select();
form.scrollIntoView();
seen.push(n.valueAsNumber, s.selectedIndex, `${new URLSearchParams(new FormData(form))}`);
form.reset();
seen.push(n.value, s.value);
table.insertRow().insertCell().textContent = seen.join(" ");
ctx.ui.inject("sidebar", table);
ctx.ui.inject("sidebar", make("progress", { max: 10, value: 4, ariaLabel: "Done" }), "bar");
"""


@in_both_hosts
def test_everyday_ways_with_forms_and_tables_work(tab, draw, host):
    drawn = draw(IDIOMS, host)

    expect(drawn.get_by_role("cell")).to_have_text("4 1 n=4&a=on&t=text&s=Y 1 x")
    expect(tab.field("Done")).to_have_attribute("value", "4")


def test_a_document_needs_a_permission_to_draw(tab, extension):
    extension(script("test-form", 'document.createElement("p")'), id="test-form")

    expect(tab.open().page.get_by_role("alert")).to_contain_text('such as "dom:sidebar"')
