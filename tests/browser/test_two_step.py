from allauth.mfa.models import Authenticator
from playwright.sync_api import expect

from tests.support.client import ok, signed_in
from tests.support.forms import code_for, submit


def test_a_second_step_guards_the_page_and_the_admin_until_an_admin_resets_it(server, new_user, new_tab):
    ada, other = new_user(admin=True), new_user(admin=True)
    tab = new_tab(server.url, ada).open()
    page = tab.page
    tab.open_settings("General")
    page.get_by_role("link", name="Two-step sign-in").click()
    page.get_by_role("link", name="Turn on").click()
    page.get_by_label("Password").fill(ada.password)
    tab.button("Continue").click()
    key = page.locator(".two-step-key").inner_text()
    page.get_by_role("textbox", name="Code").fill(code_for(key))
    tab.button("Turn on").click()
    expect(page.get_by_role("listitem")).to_have_count(10)
    recovery = page.get_by_role("listitem").first.inner_text()
    assert key not in str(Authenticator.objects.filter(user=ada.id).values("data"))

    for code in (code_for(key, 30), recovery):
        first, second = (signed_in(server.url, ada.username, ada.password) for _ in range(2))
        assert first.get("/api/v1/me").status_code == 401
        assert first.get("/admin/", follow_redirects=True).url.path == "/login/code"
        submit(first, "/login/code", code=code)
        assert first.get("/admin/").status_code == 200
        assert "Incorrect code" in submit(second, "/login/code", code=code).text
    assert submit(second, "/login/code").url.path == "/login/code"
    assert [submit(second, "/login/code", code="1").status_code for _ in range(5)] == [200] * 4 + [429]
    second.post("/logout", data={"csrfmiddlewaretoken": second.cookies["switchboard_csrf"]})
    assert second.get("/login").status_code == 200

    desk = signed_in(server.url, other.username, other.password)
    form = {"username": ada.username, "password": ada.password}
    desk.post("/admin/login/", data=form | {"csrfmiddlewaretoken": desk.cookies["switchboard_csrf"]})
    assert ok(desk.get("/api/v1/me"))["id"] == other.id
    submit(desk, "/admin/accounts/user/", action="reset_two_step", _selected_action=ada.id)
    ok(signed_in(server.url, ada.username, ada.password).get("/api/v1/me"))
