"""What a mode that is a whole application needs: to cost nothing until opened, a sidecar, and set-up."""

import psutil
from playwright.sync_api import expect

from tests.browser.extensions.hosts import drawn_by, in_both_hosts, script
from tests.extensions.sidecar.support import ACT, puppet_fields
from tests.support.client import ok
from tests.support.model import calls, says
from tests.support.packages import listed

DESK = {"surfaces": [{"id": "desk", "label": "Desk", "regions": ["sidebar-nav"]}], "modes": ["desk"]}


def offered(tab, model):
    model.script(says("Hello."))
    tab.ask("Hi")
    return {tool["function"]["name"] for tool in model.requests[-1].get("tools", [])}


def test_a_modes_extensions_load_when_it_opens_and_offer_tools_only_there(tab, extension, model):
    for name, fields in [("desk", DESK), ("lamp", {"modes": ["test-desk/desk"]})]:
        body = f'ctx.tools.handle("{name}", () => "on")'
        extension(script(f"test-{name}", body), id=f"test-{name}", tools=[{"name": name}], **fields)
    fetched = []
    tab.page.on("request", lambda request: fetched.append(request.url))

    assert not {"desk", "lamp"} & offered(tab.open(model=model), model)
    assert not [url for url in fetched if "test-desk" in url or "test-lamp" in url]

    tab.page.get_by_role("link", name="Desk").click()
    assert {"desk", "lamp"} <= offered(tab, model)
    assert not {"desk", "lamp"} & offered(tab.open_beside(f"/?model={model.id}"), model)

    tab.page.get_by_role("link", name="Chat", exact=True).click()
    assert not {"desk", "lamp"} & offered(tab, model)


def test_an_optional_sidecar_starts_at_its_first_call_and_serves_only_its_dependant(
    tab, server, extension, model
):
    def sidecars():
        children = psutil.Process(server.process.pid).children(recursive=True)
        return [child for child in children if child.cmdline()[1:] == ["main.py", "drawer"]]

    body = 'ctx.tools.handle("peek", async () => [ctx.dependencies, !!(await ctx.tools.call("test-drawer", "act", {do: "echo"})).pid])'
    extension(
        script("test-desk", body),
        id="test-desk",
        permissions=["page:full", "tools:test-drawer"],
        optional_dependencies={"test-drawer": "^1.0.0"},
        tools=[{"name": "peek", "needs": "test-drawer", "proposes": True}],
        **DESK,
    )
    assert "peek" not in offered(tab.open("/m/test-desk/desk", model), model)

    drawer = {"entry": "python main.py drawer", "tools": [ACT | {"internal": True}], "on_demand": True}
    extension(id="test-drawer", **puppet_fields(**drawer))
    assert offered(tab.open("/m/test-desk/desk", model), model) & {"peek", "act"} == {"peek"}
    assert not sidecars()

    model.script(calls("peek", {}), says("Done."))
    tab.ask("Peek")
    assert tab.tool_result().replace(" ", "").replace("\n", "") == '[["test-drawer"],true]'
    assert sidecars()


@in_both_hosts
def test_a_set_up_screen_holds_the_pages_own_settings_form(tab, user, extension, host):
    body = """const form = ctx.ui.settings(["token"]);
        form.addEventListener("message", () => ctx.ui.inject("sidebar-nav", "Set up"));
        ctx.ui.inject("sidebar-nav", form);"""
    settings = {"token": {"type": "secret", "label": "Token"}, "other": {"type": "string", "label": "Other"}}
    extension(script("test-desk", body), id="test-desk", permissions=host, settings=settings, **DESK)

    tab.open("/m/test-desk/desk").field("Token").fill("hunter2")
    expect(tab.field("Other")).to_have_count(0)
    tab.button("Save").click()

    expect(drawn_by(tab, "test-desk")).to_have_text("Set up")
    assert listed(user, "test-desk")["secrets"] == {"token": True}
    assert "hunter2" not in str(ok(user.get("extensions")))
