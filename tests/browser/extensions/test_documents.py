from playwright.sync_api import expect

from chat.models import File
from tests.support.server import ROOT, eventually

SCRIPT = """Extensions.register({ id: "reader", init(ctx) {
  const chooser = ctx.ui.documents({ label: "Choose" });
  chooser.addEventListener("message", ({ data }) =>
    ctx.ui.inject("input-area", `${data.name} ${data.state}: ${data.text ?? data.error}`, `${data.id}`));
  ctx.ui.inject("input-area", chooser);
} });"""


def test_a_sandboxed_extension_gets_the_text_of_chosen_files_and_none_is_kept(tab, user, extension):
    extension(SCRIPT, id="reader", permissions=["dom:input-area"])
    tab.open()

    with tab.page.expect_file_chooser() as chooser:
        tab.button("Choose").click()
    chooser.value.set_files(
        [ROOT / "tests/chat/files/samples" / name for name in ("report.pdf", "locked.pdf")]
    )

    expect(tab.page.get_by_text("report.pdf read: [Page 1]")).to_be_visible()
    expect(tab.page.get_by_text("locked.pdf failed: This file is protected by a password")).to_be_visible()
    eventually(lambda: not File.objects.filter(user=user.id).exists())
