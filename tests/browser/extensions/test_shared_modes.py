from playwright.sync_api import expect

from tests.browser.extensions.hosts import drawn_by, script

MEMBER = """
const form = ctx.ui.adminSettings();
const button = Object.assign(document.createElement("button"), { textContent: "Wipe" });
const wipe = () => ctx.tools.call("test-NAME", "wipe_NAME", { disks: ["a", "b c"], force: true, fast: false });
button.addEventListener("click", async () => { button.textContent = await wipe(); });
const screen = document.createElement("div");
screen.className = "row";
screen.append(button, form);
ctx.tools.handle("wipe_NAME", () => "Wiped NAME");
ctx.surfaces.register("tab", {
  enter: () => ctx.ui.inject("sidebar-nav", "NAME is here"),
  leave: () => ctx.ui.inject("sidebar-nav", null),
  activate: () => ctx.ui.replace("surface-main", screen),
  deactivate: () => ctx.ui.restore("surface-main"),
});
"""
APPROVAL = {
    "question": "Wipe {disks}?",
    "warnings": {"force": "No way back.", "fast": "Quick."},
    "always": True,
}


def test_extensions_share_a_mode_as_tabs_and_a_button_asks_in_plain_words(tab, extension):
    for priority, name in enumerate(["west", "east"]):
        surface = {"id": "tab", "label": name, "group": "Compass", "priority": priority}
        parameters = {"type": "object", "properties": {"disks": {}, "force": {}, "fast": {}}}
        extension(
            script(f"test-{name}", MEMBER.replace("NAME", name)),
            id=f"test-{name}",
            permissions=[f"tools:test-{name}", "dom:sidebar-nav"],
            surfaces=[surface],
            modes=["tab"],
            settings={"address": {"type": "string", "scope": "admin", "label": "Address"}},
            tools=[{"name": f"wipe_{name}", "parameters": parameters, "approval": APPROVAL}],
        )
    modes, tabs = (tab.page.get_by_role("navigation", name=name) for name in ("Modes", "Compass"))

    tab.open()
    modes.get_by_role("link", name="Compass").click()
    expect(tabs.get_by_role("link")).to_have_text(["west", "east"])
    expect(drawn_by(tab, "test-east", "sidebar-nav")).to_have_text("east is here")
    tabs.get_by_role("link", name="east").click()
    screen = drawn_by(tab, "test-east", "surface-main")
    expect(screen).to_contain_text("Only an admin can change these settings.")
    expect(screen.locator(".row")).to_have_css("justify-content", "normal")
    expect(drawn_by(tab, "test-west")).to_have_text("west is here")

    tab.button("Wipe").click()
    expect(tab.dialog.locator(".question, .caution")).to_have_text(['Wipe a "b c"?', "No way back."])
    expect(tab.dialog).to_contain_text("In the words of Test extension:Wipe")
    expect(tab.dialog.get_by_role("button")).to_have_text(["Allow once", "Deny"])
    tab.button("Allow once").click()
    expect(screen).to_contain_text("Wiped east")

    modes.get_by_role("link", name="Chat", exact=True).click()
    expect(tab.page.get_by_text("is here")).to_have_count(0)
