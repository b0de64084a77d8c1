"""The Editor with no account anywhere, and no runner."""

import pytest
from playwright.sync_api import expect

from tests.services.editor.driver import Editor
from tests.support.model import says

pytestmark = pytest.mark.bundled

LINES = "".join(f"line {number}\n" for number in range(1, 10))


def tools_offered(model):
    return {tool["function"]["name"] for tool in model.requests[-1].get("tools", [])}


def test_the_chat_page_loads_nothing_of_it(tab, model):
    fetched = []
    tab.page.on("request", lambda request: fetched.append(request.url))
    model.script(says("Hello."))

    tab.open(model=model).ask("Hi")

    expect(tab.page.get_by_role("link", name="Editor", exact=True)).to_be_visible()
    assert not [url for url in fetched if "/extensions/editor" in url]
    assert "read_file" not in tools_offered(model)


def test_parts_of_a_proposal_are_accepted_and_another_tab_follows(editor, model):
    editor.start().page.get_by_role("button", name="Scratch project").click()
    editor.create_file("notes.txt", LINES)
    editor.commit("First")
    expect(editor.code).to_contain_text("Committed")

    changed = LINES.replace("line 1", "first").replace("line 9", "last")
    ambiguous, _ = editor.use(
        ("search_replace", {"path": "notes.txt", "search": "line", "replace": "x"}),
        ("write_file", {"path": "notes.txt", "content": changed}),
    )
    assert "9 times" in ambiguous
    assert "run_command" not in tools_offered(model)
    editor.button("Accept this").first.click()
    editor.button("Reject this").click()
    expect(editor.button("Accept all")).to_have_count(0)

    editor.use(("write_file", {"path": "unwanted.txt", "content": "no"}))
    editor.button("Reject").click()
    editor.reload()
    other = Editor(editor.tab.open_beside(f"/m/editor/editor?model={model.id}"), model)
    other.append("notes.txt", "from the other tab")
    editor.open_file("notes.txt")
    expect(editor.text).to_contain_text("from the other tab")

    listed, read = editor.use(("list_files", {}), ("read_file", {"path": "notes.txt"}))
    assert listed == "notes.txt"
    assert read == LINES.replace("line 1", "first") + "from the other tab"

    editor.page.route("**/storage", lambda route: route.abort())
    editor.code.get_by_role("textbox", name="notes.txt").press("ControlOrMeta+Home")
    editor.page.keyboard.type("offline ")
    expect(editor.code).to_contain_text("Your latest changes are not saved")
    other.append("notes.txt", ", twice")
    expect(other.code.get_by_text("Saved", exact=True)).to_be_visible()
    editor.page.unroute("**/storage")
    editor.page.keyboard.press("ControlOrMeta+s")
    for each in (editor, other):
        expect(each.text).to_have_text(f"offline {read}, twice".replace("\n", ""))

    other.page.set_viewport_size({"width": 390, "height": 760})
    expect(other.chat).to_be_hidden()
    other.tab.check_accessibility()
    other.button("Chat").click()
    expect(other.chat).to_be_visible()
