import re

from playwright.sync_api import expect

from tests.support.client import ok
from tests.support.model import Gate, calls, says
from tests.support.server import eventually


def row(tab, title):
    return tab.chats.get_by_role("listitem").filter(has_text=title)


def pick(tab, title, entry):
    row(tab, title).hover()
    row(tab, title).get_by_role("button", name="Chat options").click()
    tab.page.get_by_role("menuitem", name=entry, exact=True).click()


def test_filing_reaches_other_tabs_and_deleting_is_undone(tab, user):
    tab.open().ask("Old name")
    chat = tab.chat
    other = tab.open_beside(f"/c/{chat}")
    expect(other.questions).to_have_count(1)
    headings = other.chats.get_by_role("heading")

    row(tab, "Old name").get_by_role("link").focus()
    for key in ("Tab", "Enter"):
        tab.page.keyboard.press(key)
    expect(tab.page.get_by_role("menuitem", name="Rename")).to_be_focused()
    tab.check_accessibility()
    tab.page.keyboard.press("Enter")
    tab.field("Title").fill("<i>New</i>")
    tab.page.keyboard.press("Enter")
    expect(other.page).to_have_title("<i>New</i> · Chat Switchboard")
    expect(tab.button("Chat options")).to_be_focused()

    pick(tab, "New", "Pin")
    expect(headings).to_have_text(["Pinned"])
    pick(tab, "New", "Unpin")
    pick(tab, "New", "Move to folder")
    tab.field("Name").fill("Work")
    tab.button("Save").click()
    other.button("Work").click()
    expect(headings).to_have_text(["Folders"])
    expect(row(other, "New")).to_be_visible()

    pick(tab, "New", "Archive")
    expect(other.chats).to_contain_text("This folder is empty.")
    tab.button("Undo").click()
    expect(row(other, "New")).to_be_visible()
    pick(tab, "New", "Delete")
    expect(other.page).to_have_url(f"{tab.url}/")
    assert ok(user.get("conversations"))["results"] == []
    tab.button("Undo").click()
    expect(tab.questions).to_contain_text("Old name")
    expect(row(other, "New")).to_be_visible()


def test_a_chat_started_in_a_folder_takes_its_model_and_prompt(tab, model):
    model.script(says("Aye"))
    tab.open().button("New folder").click()
    tab.field("Name").fill("Pirates")
    tab.field("Default model").select_option(model.id)
    tab.dialog.get_by_label("System prompt").fill("Talk like one")
    tab.check_accessibility()
    tab.button("Save").click()
    tab.button("Pirates").hover()
    tab.button("Folder options").click()
    tab.page.get_by_role("menuitem", name="New chat in this folder").click()
    expect(tab.page).to_have_url(re.compile("/c/"))
    tab.ask("Ahoy")

    assert model.request(1)["messages"][0] == {"role": "system", "content": "Talk like one"}
    expect(tab.chats.locator(".folder").get_by_role("link")).to_have_text(["Ahoy"])


def test_marks_for_running_waiting_and_unread_chats_survive_a_reload(tab, user, model, extension):
    socket = user.socket()
    socket.offer(extension(tools=[{"name": "wipe"}], permissions=["api:GET /api/v1/me"]), "wipe")
    model.script(calls("wipe"), [says("Soon"), gate := Gate()])
    waiting = socket.ask("Waiting", model.id)
    user.wait_for(waiting["id"], lambda message: message["status"] == "awaiting_approval")
    running = socket.ask("Running", model.id)
    user.ask(user.new_chat(folder_id=ok(user.post("folders", json={"name": "Shut"}))["id"]), "Filed")

    tab.open()
    expect(row(tab, "Waiting").get_by_role("img", name="Needs your approval")).to_be_visible()
    expect(tab.button("Shut Unread")).to_be_visible()
    mark = row(tab, "Running").get_by_role("img")
    expect(mark).to_have_accessible_name("Answering")
    gate.open()
    expect(mark).to_have_accessible_name("Unread")
    tab.page.reload()
    expect(mark).to_have_accessible_name("Unread")
    row(tab, "Running").hover()
    expect(tab.page.locator(".hover-preview")).to_contain_text("Soon")

    tab.page.keyboard.press("Alt+ArrowDown")
    expect(tab.text).to_have_text("Soon")
    eventually(lambda: not ok(user.get(f"conversations/{running['conversation_id']}"))["is_unread"])
    tab.page.keyboard.press("Control+Shift+O")
    expect(tab.page).to_have_url(f"{tab.url}/")
    expect(mark).to_have_count(0)


def test_the_palette_finds_an_abandoned_branch_and_runs_commands(tab, user, model):
    chat = user.new_chat(title="Travel")
    model.script(says("😀 Try <b>Kraków</b> in May"), says("Try Lisbon"))
    abandoned = user.ask(chat, "Where to?", model.id)
    ok(user.post(f"messages/{abandoned['id']}/retry", json={}))
    keyboard, options = tab.page.keyboard, tab.page.get_by_role("option")

    expect(tab.open(f"/c/{chat}").text).to_have_text("Try Lisbon")
    keyboard.press("Control+k")
    keyboard.type("krakow")
    expect(options.locator("mark")).to_have_text(["Kraków"])
    expect(tab.page.get_by_role("region", name="Preview")).to_contain_text("Where to?")
    tab.check_accessibility()
    keyboard.press("Enter")
    expect(tab.page).to_have_url(f"{tab.url}/c/{chat}#{abandoned['id']}")
    expect(tab.text).to_contain_text("Kraków")

    keyboard.press("Control+k")
    keyboard.type(">tags\n")
    tab.field("Tags").fill("#trips, 2027")
    keyboard.press("Enter")
    expect(tab.dialog).to_be_hidden()
    keyboard.press("Control+k")
    keyboard.type("#trips")
    expect(options).to_have_text(["Travel #trips #2027"])


def test_settings_are_searched_and_linked_to_on_a_phone(new_tab, server, admin):
    admin.new_chat(title="Kept")
    tab = new_tab(server.url, admin, viewport={"width": 390, "height": 700}, color_scheme="dark")
    expect(tab.open("/?settings=shortcuts").dialog).to_contain_text("Ctrl+K")
    tab.check_accessibility()
    tab.field("Search settings").fill("names new")
    tab.page.keyboard.press("Enter")
    expect(tab.field("Model that names new chats")).to_be_visible()
    expect(tab.page).to_have_url(f"{tab.url}/?settings=titles")
    tab.button("Close").click()
    expect(tab.page).to_have_url(f"{tab.url}/")

    tab.button("Open menu").click()
    sizes = tab.dialog.locator("button, a").evaluate_all(
        "all => all.map(e => Math.min(e.offsetWidth, e.offsetHeight))"
    )
    assert min(sizes) >= 40
    pick(tab, "Kept", "Delete")
    tab.check_accessibility()
    tab.button("Undo").click()
    expect(row(tab, "Kept")).to_be_visible()
