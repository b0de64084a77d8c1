import json
import zipfile

from playwright.sync_api import expect

from switchboard.accounts.models import User
from tests.support.exports import gpt_chat, gpt_image, png, zip_of
from tests.support.server import eventually


def test_moving_in_taking_everything_out_and_leaving(tab, user, tmp_path):
    chats = [gpt_chat("Holiday photo", gpt_image("file-1", "Where is this?"), "Lisbon."), {"title": "Torn"}]
    export = tmp_path / "chatgpt.zip"
    export.write_bytes(zip_of({"conversations.json": chats, "file-1.dat": png()}))
    padded = tmp_path / "large.json"
    padded.write_text(json.dumps([gpt_chat("Large", "Hi")]) + " " * (5 << 20))
    page, chooser = tab.page, tab.field("Choose an export")
    rows = page.get_by_role("list", name="Imports").locator("> li")

    # The second piece never arrives, and the page is reloaded meanwhile.
    page.route("**/content?offset=4194304", lambda route: None)
    page.on("dialog", lambda dialog: dialog.accept())
    tab.open().open_settings("Your data")
    chooser.set_input_files(padded)
    expect(rows.first.get_by_role("progressbar")).to_have_js_property(
        "position", (4 << 20) / padded.stat().st_size
    )
    page.reload()
    page.unroute_all(behavior="ignoreErrors")
    expect(rows.first).to_contain_text("The upload is paused")
    chooser.set_input_files([padded, export])

    expect(rows.last).to_contain_text("Imported from ChatGPT")
    expect(rows.first).to_contain_text("1 new chat. 2 messages. 1 file.")
    expect(rows.first).to_contain_text("Torn: It has no list of messages.")
    expect(rows).to_have_count(2)
    tab.check_accessibility()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download everything").click()
    with zipfile.ZipFile(download.value.path()) as archive:
        assert b"Lisbon." in archive.read("conversations.jsonl")

    tab.button("Close").click()
    tab.chats.get_by_role("link", name="Holiday photo").click()
    expect(tab.text).to_have_text("Lisbon.")
    expect(tab.questions.locator("img")).to_have_js_property("naturalWidth", 48)
    tab.ask("And now?")
    tab.composer.fill("A draft")

    tab.open_settings("Your data")
    tab.button("Delete account…").click()
    tab.field("Your password").fill("wrong")
    tab.button("Delete everything").click()
    expect(tab.dialog.get_by_role("alert")).to_have_text("That is not your password.")
    tab.check_accessibility()
    tab.field("Your password").fill(user.password)
    tab.field("Your password").press("Enter")
    expect(tab.button("Sign in")).to_be_visible()
    eventually(lambda: not User.objects.filter(pk=user.id).exists())
    assert user.id not in page.evaluate("Object.keys(localStorage).join()")
