import json

from playwright.sync_api import expect

from chat.models import File
from tests.services.knowledge.handbook import MODEL, NOTES
from tests.support.model import calls, says
from tests.support.server import ROOT, eventually

# Characters that JavaScript counts twice come before the passage.
HANDBOOK = "# Handbook 😀😀\r\n\r\n" + "\r\n\r\n".join(note["text"] for note in NOTES)
DOWNLOAD_MS = 120_000


def add(tab, files):
    with tab.page.expect_file_chooser() as chooser:
        tab.button("Add documents").click()
    chooser.value.set_files([{"name": k, "mimeType": "text/plain", "buffer": v} for k, v in files.items()])


def test_from_setting_up_to_a_citation_that_opens_in_its_document(
    new_tab, server, admin, model, knowledge, tmp_path
):
    knowledge(False, embeddings="local", local_model=str(tmp_path))
    tab = new_tab(server.url, admin).open("/m/knowledge/knowledge")
    page = tab.page
    expect(page.get_by_role("heading", name="Set up Knowledge")).to_be_visible()
    knowledge(True)
    expect(page.get_by_text("Search is by keywords alone. The model")).to_contain_text("tokenizer.json")
    tab.button("Set up").click()
    tab.dialog.get_by_label("Local model").fill(MODEL)
    tab.dialog.get_by_role("button", name="Save").click()
    expect(tab.dialog).to_contain_text("Search by meaning is on.", timeout=DOWNLOAD_MS)
    page.keyboard.press("Escape")

    tab.button("Create a collection").click()
    tab.field("Name").fill("Work")
    tab.button("Create").click()
    report = (ROOT / "tests/chat/files/samples/report.pdf").read_bytes()
    add(tab, {"handbook.md": HANDBOOK.encode("utf-16"), "report.pdf": report, "blank.txt": b" "})
    rows = page.get_by_role("list", name="Documents").get_by_role("listitem")
    expect(rows).to_contain_text(["Not added. This file has no text", "Ready", "Ready"])
    assert not File.objects.filter(user=admin.id).exists()
    tab.check_accessibility()

    tab.open("/", model)
    model.script(calls("search_knowledge", {"query": "Can I bring my puppy in?"}), says("Found."))
    tab.ask("Can I bring my puppy in?")
    best = json.loads(model.requests[-1]["messages"][-1]["content"])["passages"][0]
    assert "Dogs are welcome" in best["text"]
    model.script(says(f"On Fridays {best['cite']}."))
    tab.ask("So when?")
    page.reload()
    tab.button("Source: handbook.md").click()
    expect(tab.dialog.locator("mark")).to_be_in_viewport()
    assert tab.dialog.locator("mark").text_content() == best["text"]
    expect(tab.dialog).to_contain_text("annual leave")
    tab.check_accessibility()
    chat = tab.chat

    tab.open("/m/knowledge/knowledge")
    tab.button("Remove report.pdf").click()
    tab.button("Remove").click()
    expect(rows).to_have_count(1)
    tab.field("Search this collection").fill("puppy")
    page.keyboard.press("Enter")
    expect(page.get_by_role("list", name="Passages")).to_contain_text("Dogs are welcome")
    index = server.data_dir / "sidecars/knowledge-index/users" / admin.id / "index-1.sqlite3"
    eventually(lambda: b"Dogs are" in index.read_bytes())
    tab.button("Delete collection").click()
    tab.button("Delete").click()
    eventually(lambda: page.wait_for_timeout(20) or b"Dogs are" not in index.read_bytes())
    eventually(lambda: admin.get("extensions/knowledge/records").json()["results"] == [])
    tab.open(f"/c/{chat}")
    expect(tab.answer).to_contain_text("No such document")
