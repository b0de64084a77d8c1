import json

import pytest
from playwright.sync_api import expect

from extensions.governance import set_audience, set_policy
from extensions.models import Extension
from tests.support.client import ok
from tests.support.packages import install_own, listed, zip_package
from tests.support.server import eventually

GREETER = 'Extensions.register({ id: "mine", init(ctx) { ctx.tools.handle("greet", () => "hello"); } });'
IDLE = 'Extensions.register({ id: "mine" });'
MINE = {"id": "mine", "name": "Mine"}
SETTINGS = {
    "loud": {"type": "boolean", "label": "Loud", "default": True, "description": "Shouts."},
    "title": {"type": "string", "label": "Title", "default": "Dr"},
    "notes": {"type": "string", "label": "Notes", "multiline": True},
    "ratio": {"type": "number", "label": "Ratio", "default": 2},
    "tone": {"type": "choice", "label": "Tone", "choices": ["warm", "dry"]},
    "token": {"type": "secret", "label": "Token"},
}


def open_row(tab, name="Mine", path="/"):
    tab.open(path).open_settings("Extensions")
    return tab.page.get_by_role("list", name="Extensions").get_by_role("listitem", name=name, exact=True)


def choose_zip(tab, package):
    tab.field("Choose a zip").set_input_files(
        {"name": "a.zip", "mimeType": "application/zip", "buffer": package.read()}
    )


def save(tab):
    tab.button("Save").click()
    expect(tab.dialog.get_by_role("status").filter(has_text="Saved")).to_be_visible()


@pytest.fixture
def form(tab, user):
    ok(install_own(user, IDLE, **MINE, settings=SETTINGS))
    row = open_row(tab)
    row.get_by_text("Settings", exact=True).click()
    return row


@pytest.fixture
def policy(server):
    yield lambda choice: set_policy(choice, "test")
    set_policy("allow", "test")


def test_a_zip_installs_only_after_consent_and_works_at_once(tab, user):
    row = open_row(tab, path="/?model=loopback/echo")
    fields = {"author": "<b>Ada</b>", "permissions": ["chat:read", "dom:frame"], "tools": [{"name": "greet"}]}
    tab.button("Install…").click()
    choose_zip(tab, zip_package(GREETER, **MINE, **fields))
    for text in ("This extension can access", "Reads all your chats", "only if you trust", "by <b>Ada</b>"):
        expect(tab.dialog).to_contain_text(text)
    tab.button("Back").click()
    assert listed(user, "mine", all="true") is None

    choose_zip(tab, zip_package(GREETER, **MINE, **fields))
    tab.button("Install").click()
    expect(row.get_by_role("switch")).to_be_checked()
    expect(tab.page.get_by_role("dialog")).to_have_count(1)
    tab.button("Close").click()
    assert tab.call("greet") == "hello"


def test_an_update_marks_what_it_newly_asks_for(tab, user):
    ok(install_own(user, IDLE, **MINE, permissions=["storage:user"]))
    row = open_row(tab)
    tab.button("Install…").click()
    choose_zip(tab, zip_package(IDLE, **MINE, version="1.1.0", permissions=["storage:user", "chat:read"]))
    expect(tab.dialog).to_contain_text("1.1.0 · replaces 1.0.0")
    expect(tab.dialog.get_by_role("listitem")).to_have_text(
        ["Reads all your chats New", "Keeps its own data in your account"]
    )
    tab.button("Update").click()
    expect(row).to_contain_text("1.1.0")


def test_a_pasted_script_shows_every_error_and_keeps_what_was_pasted(tab, user):
    row = open_row(tab, "mine")
    tab.button("Install…").click()
    tab.field("Or paste a script").fill(IDLE)
    wrong = {**MINE, "version": "one", "permissions": ["root"], "tools": [{"name": "a b"}]}
    tab.field("Its manifest.json (optional)").fill(json.dumps(wrong))
    tab.button("Continue").click()
    lines = tab.dialog.get_by_role("alert").inner_text().splitlines()
    assert [line.partition(":")[0] for line in lines[1:]] == ["version", "permissions[0]", "tools[0].name"]
    expect(tab.field("Or paste a script")).to_have_value(IDLE)

    tab.field("Its manifest.json (optional)").fill("")
    tab.button("Continue").click()
    expect(tab.dialog).to_contain_text("Nothing outside its own sandbox")
    tab.button("Install").click()
    expect(row).to_be_visible()
    assert user.get("extensions/mine/assets/main.js").text == IDLE


def test_switching_off_and_removing(tab, user):
    ok(install_own(user, IDLE, **MINE))
    row = open_row(tab)
    row.get_by_role("switch").click()
    expect(row.get_by_role("switch")).not_to_be_checked()
    eventually(lambda: listed(user, "mine") is None)

    tab.button("Remove Mine").click()
    tab.button("Cancel").click()
    assert listed(user, "mine", all="true")
    tab.button("Remove Mine").click()
    tab.button("Remove").click()
    expect(row).to_have_count(0)
    assert listed(user, "mine", all="true") is None


def test_a_pushed_extension_has_no_switch_and_hides_the_admins_settings(tab, extension):
    settings = {"mine": {"type": "string"}, "theirs": {"type": "string", "scope": "admin"}}
    extension('Extensions.register({ id: "pushed" });', id="pushed", name="Pushed", settings=settings)
    set_audience(
        Extension.objects.get(slug="pushed"), "test", is_system=True, is_for_everyone=True, groups=[]
    )
    row = open_row(tab, "Pushed")
    row.get_by_text("Settings", exact=True).click()
    expect(row).to_contain_text("On for everyone")
    expect(row.get_by_role("switch")).to_have_count(0)
    expect(row.get_by_role("button")).to_have_text(["Save"])
    expect(row.locator("label")).to_have_text(["mine"])


def test_the_admins_policy_is_followed(tab, policy):
    policy("review")
    row = open_row(tab)
    tab.button("Install…").click()
    choose_zip(tab, zip_package(IDLE, **MINE))
    expect(tab.dialog).to_contain_text("It will run once an admin has reviewed it.")
    tab.button("Install").click()
    expect(row).to_contain_text("review")

    policy("off")
    open_row(tab)
    expect(tab.dialog).to_contain_text("only an admin can install")
    expect(tab.button("Install…")).to_have_count(0)


def test_each_kind_of_setting_is_saved(tab, user, form):
    tab.field("Loud").uncheck()
    tab.field("Title").fill("")
    tab.field("Notes").fill("one\ntwo")
    tab.field("Ratio").press("Control+a")
    tab.field("Ratio").press_sequentially("-0.50")
    tab.field("Tone").select_option("dry")
    save(tab)
    chosen = {"loud": False, "title": "", "notes": "one\ntwo", "ratio": -0.5, "tone": "dry"}
    assert listed(user, "mine")["settings"] == chosen

    tab.field("Ratio").fill("")
    tab.field("Tone").select_option("")
    save(tab)
    assert listed(user, "mine")["settings"] == chosen | {"ratio": 2, "tone": None}
    expect(tab.field("Ratio")).to_have_value("2")


def test_a_secret_is_write_only_and_goes_only_when_cleared(tab, user, form):
    tab.field("Token").fill("s3cret")
    save(tab)
    expect(tab.field("Token")).to_have_value("")
    tab.field("Token").fill("x")
    tab.field("Token").fill("")
    save(tab)
    assert listed(user, "mine")["secrets"] == {"token": True}
    tab.button("Clear Token").click()
    save(tab)
    assert listed(user, "mine")["secrets"] == {"token": False}


def test_a_failed_save_keeps_what_was_typed(tab, user, form):
    tab.field("Title").fill("Professor")
    tab.field("Token").fill("sk-“pasted”")
    tab.button("Save").click()
    expect(form.get_by_role("alert")).to_contain_text("token: must be one line of plain ASCII")
    expect(tab.field("Token")).to_have_value("sk-“pasted”")
    assert listed(user, "mine")["settings"]["title"] == "Dr"

    tab.field("Token").fill("sk-pasted")
    tab.page.route("**/settings", lambda route: route.abort(), times=1)
    tab.button("Save").click()
    expect(form.get_by_role("alert")).to_contain_text("could not be reached")
    save(tab)
    assert listed(user, "mine")["settings"]["title"] == "Professor"


def test_a_change_from_elsewhere_arrives_without_disturbing_typing(tab, user, form):
    tab.field("Title").fill("Prof")
    ok(user.post("extensions/mine/settings", json={"settings": {"ratio": 7, "title": "Sir"}}))
    ok(install_own(user, IDLE, **MINE, version="2.0.0", settings=SETTINGS))
    expect(form).to_contain_text("2.0.0")
    expect(tab.field("Ratio")).to_have_value("7")
    tab.page.keyboard.type("essor")
    expect(tab.field("Title")).to_have_value("Professor")


def test_enter_submits_unless_it_ends_a_composition(tab, user, form):
    saves = []
    tab.page.on("request", lambda sent: sent.url.endswith("/settings") and saves.append(sent.post_data_json))
    keyboard = tab.page.context.new_cdp_session(tab.page)
    tab.field("Title").fill("")
    keyboard.send("Input.imeSetComposition", {"text": "せんせい", "selectionStart": 4, "selectionEnd": 4})
    keyboard.send("Input.insertText", {"text": "先生"})
    # As Safari sends it: after the composition, marked only by its code.
    keyboard.send(
        "Input.dispatchKeyEvent",
        {"type": "keyDown", "key": "Enter", "text": "\r", "windowsVirtualKeyCode": 229},
    )
    tab.page.keyboard.type("!")
    tab.page.keyboard.press("Enter")
    expect(form.get_by_role("status")).to_have_text("Saved")
    assert saves == [{"settings": {"title": "先生!"}}]


def test_a_stopped_extension_says_why_and_restarts(tab, user):
    script = """Extensions.register({ id: "mine", init(ctx) {
        if (ctx.settings.loud) throw new Error("Too loud");
        ctx.ui.inject("sidebar-bottom", "Quietly running");
    } });"""
    ok(install_own(user, script, **MINE, settings=SETTINGS, permissions=["dom:sidebar-bottom"]))
    row = open_row(tab)
    expect(row.get_by_role("alert")).to_contain_text("Too loud")
    row.get_by_text("Settings", exact=True).click()
    tab.field("Loud").uncheck()
    save(tab)
    row.get_by_role("button", name="Restart").click()
    expect(tab.page.get_by_text("Quietly running")).to_be_visible()
    expect(row.get_by_role("alert")).to_have_count(0)


def test_a_missing_dependency_is_named(tab, user):
    ok(install_own(user, IDLE, **MINE, dependencies={"absent": "^1.0.0"}))
    expect(open_row(tab).get_by_role("alert")).to_contain_text("absent")


def test_safe_mode_can_switch_off_an_extension(tab, user):
    ok(install_own(user, "while (true) {}", **MINE))
    row = open_row(tab, path="/?safe=1")
    expect(tab.dialog).to_contain_text("safe mode")
    row.get_by_role("switch").click()
    eventually(lambda: listed(user, "mine") is None)
    expect(tab.page.locator("iframe")).to_have_count(0)
