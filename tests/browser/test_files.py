import json
import re

from playwright.sync_api import expect

from chat.files.extraction import extract
from chat.models import ProviderModel
from tests.support.client import ok
from tests.support.files import SAMPLES, picture, upload
from tests.support.model import says

BRING = """([target, kind, name, bytes]) => {
  const data = new DataTransfer();
  data.items.add(new File([new Uint8Array(bytes)], name));
  const options = { bubbles: true, cancelable: true, dataTransfer: data, clipboardData: data };
  const Kind = kind === "paste" ? ClipboardEvent : DragEvent;
  document.querySelector(target).dispatchEvent(new Kind(kind, options));
}"""


def pick(tab, *files):
    with tab.page.expect_file_chooser() as chooser:
        tab.button("Attach files").click()
    chooser.value.set_files(list(files))


def has_loaded(image):
    expect(image).to_have_js_property("naturalWidth", 40)


def test_files_by_picker_drop_and_paste_reach_the_model(tab, model):
    page = tab.open(model=model).page
    tray = page.get_by_role("list", name="Files to send").get_by_role("listitem")
    pick(tab, SAMPLES / "report.pdf", SAMPLES / "scanned.pdf", SAMPLES / "plan.docx")
    page.evaluate(BRING, ["main", "drop", "dropped.csv", list(b"tea,3")])
    page.evaluate(BRING, ["#composer", "paste", "pasted.png", list(picture())])
    expect(page.get_by_text("4 files attached")).to_be_attached()
    expect(tray.first).to_contain_text(re.compile("report.pdf.*5.9 kB.*1 page is a picture"))
    expect(tray.last).to_contain_text("This PDF is a scan")
    tab.check_accessibility()
    tab.composer.press("Enter")
    expect(page.get_by_text("Remove the files that could not be attached")).to_be_visible()
    tab.button("Remove scanned.pdf").click()
    tab.button("Remove plan.docx").click()
    expect(tab.composer).to_be_focused()

    page.reload()
    expect(tray).to_have_text([re.compile(name) for name in ("report.pdf", "dropped.csv", "pasted.png")])
    model.script(says("Seen"), says("Seen again"))
    tab.ask("")
    expect(tray).to_have_count(0)
    has_loaded(tab.questions.get_by_role("img", name="pasted.png"))
    assert all(words in json.dumps(model.requests[0]) for words in ("sales rose", "tea,3", "data:image/png"))
    with page.expect_download() as download:
        tab.questions.get_by_role("link", name="dropped.csv").click()
    assert download.value.path().read_bytes() == b"tea,3"

    tab.composer.press("ArrowUp")
    tab.button("Remove dropped.csv").click()
    tab.button("Send again").click()
    expect(tab.text).to_have_text("Seen again")
    assert "sales rose" in (request := json.dumps(model.requests[1]))
    assert "tea,3" not in request


def test_a_long_paste_a_failed_upload_and_a_model_without_vision(new_tab, server, user, admin, model):
    ProviderModel.objects.filter(provider=model.provider["id"]).update(sees_images_override=False)
    ok(admin.post(f"admin/providers/{model.provider['id']}/refresh"))
    tab = new_tab(server.url, user, permissions=["clipboard-write"]).open(model=model)
    page, log = tab.page, "A line of $& a log\n" * 300
    tab.composer.fill("Why? ")
    page.evaluate("(text) => navigator.clipboard.writeText(text)", log)
    tab.composer.press("ControlOrMeta+v")
    page.route("**/api/v1/files?*", lambda route: route.abort(), times=1)
    tab.button("Attach the pasted text as a file").click()
    expect(tab.composer).to_have_value("Why? ")
    tab.button("Upload Pasted text.txt again").click()

    pick(tab, {"name": "a.png", "mimeType": "image/png", "buffer": picture()})
    expect(page.get_by_text("cannot see images")).to_be_visible()
    tab.button("Remove a.png").click()
    expect(page.get_by_text("1 file attached")).to_be_attached()
    model.script(says("Because"))
    tab.ask("Why?")
    assert log in model.requests[0]["messages"][0]["content"]


def choose(tab, action):
    tab.chats.get_by_role("link").first.hover()
    tab.chats.get_by_role("listitem").first.get_by_role("button").click()
    tab.page.get_by_role("menuitem", name=action).click()


def test_a_chat_is_shared_downloaded_printed_and_revoked(tab, new_tab, server, user, model, tmp_path):
    chat = user.new_chat(title="Trip")
    opening = "Go **north**. <script>alert(1)</script> $x^2 \\fcolorbox{red}{blue}{y}$\n\n"
    model.script(says(opening + "On and on.\n\n" * 80 + "The end."))
    user.ask(chat, "Where?", model.id, files=[upload(user, "map.png", picture())])
    page = tab.open(f"/c/{chat}").page
    choose(tab, "Share")
    expect(tab.dialog).to_contain_text("Anyone who has the link can read this chat as it is now")
    tab.button("Create link").click()
    expect(tab.dialog).to_contain_text("2 messages as of")
    link = tab.dialog.locator("code").inner_text()
    tab.check_accessibility()
    page.keyboard.press("Escape")

    reader = new_tab(link).open("")
    expect(reader.answer.locator("strong")).to_have_text("north")
    expect(reader.answer.locator("math msup")).to_have_text("x2")
    has_loaded(reader.page.get_by_role("img", name="map.png"))
    reader.check_accessibility()

    for kind, name in [("Markdown", "Trip.md"), ("JSON", "Trip.json")]:
        choose(tab, "Download")
        with page.expect_download() as download:
            tab.dialog.get_by_role("link", name=kind).click()
        assert download.value.suggested_filename == name
        assert "Go **north**." in download.value.path().read_text()
    choose(tab, "Download")
    tab.dialog.get_by_role("button", name="PDF").click()
    expect(tab.button("Print or save as PDF")).to_be_enabled()
    page.pdf(path=tmp_path / "chat.pdf")
    with (tmp_path / "chat.pdf").open("rb") as saved:
        printed = extract(saved).content.decode()
    assert printed.startswith("[Page 1]\nTrip\nWhere?\nGo north.")
    assert printed.endswith("The end.")
    assert printed.count("On and on.") == 80
    page.keyboard.press("Escape")

    tab.open_settings("Shared links")
    tab.button("Revoke link").click()
    tab.button("Revoke").click()
    expect(page.get_by_text("You have no shared links")).to_be_visible()
    reader.page.reload()
    expect(reader.page.get_by_role("heading")).to_have_text("This link does not work")
