import html
import uuid

import pytest
from django.contrib.auth.models import Group, Permission

from extensions.governance import set_policy
from extensions.models import Extension, Release, Step
from switchboard.accounts.models import User
from tests.support.client import ok, refusal, signed_in
from tests.support.packages import install_own, listed, zip_package

NET = {"permissions": ["net:c"], "connections": {"c": {"url": "https://one.test", "allow": ["GET /*"]}}}
ADMIN_SETTINGS = {
    "where": {"type": "string", "scope": "admin", "description": "<b>bold</b>"},
    "key": {"type": "secret", "scope": "admin"},
}


@pytest.fixture
def slug():
    return f"test-{uuid.uuid4().hex[:8]}"


@pytest.fixture
def upload(admin, slug):
    def send(script="", approve=False, **fields):
        package = {"file": zip_package(script, id=slug, **fields)}
        return ok(admin.post("admin/extensions", data={"approve": approve}, files=package))

    return send


@pytest.fixture
def site(server, admin):
    browser = signed_in(server.url, admin.username, admin.password)
    browser.headers["X-CSRFToken"] = browser.cookies["switchboard_csrf"]
    browser.follow_redirects = True
    return browser


def version_for(user, slug):
    return (found := listed(user, slug)) and found["manifest"]["version"]


def test_upload_approve_update_roll_back_disable_and_uninstall(admin, user, slug, upload):
    path, socket = f"admin/extensions/{slug}", user.socket()
    first = upload()["releases"][0]
    assert (first["review"], version_for(user, slug)) == ("pending", None)

    ok(admin.put(path, json={"release": first["digest"]}))
    assert version_for(user, slug) == "1.0.0"
    socket.expect("extension.changed")
    upload("// asks for nothing more", version="1.1.0")
    assert version_for(user, slug) == "1.1.0"
    ok(admin.put(path, json={"release": first["digest"]}))
    assert version_for(user, slug) == "1.0.0"
    ok(admin.put(path, json={"is_enabled": False}))
    assert version_for(user, slug) is None
    ok(admin.delete(path))

    assert refusal(admin.get(path)) == (404, "not_found")
    steps = Step.objects.filter(extension=slug, actor=admin.username).order_by("pk")
    assert [step.action for step in steps] == [
        *["uploaded", "approved"] * 2,
        "rolled back to",
        "disabled",
        "uninstalled",
    ]


@pytest.mark.parametrize(
    "more",
    [
        {"permissions": ["net:c", "events:chat.*", "chat:read"]},
        {"connections": {"c": {"url": "https://two.test", "allow": ["GET /*"]}}},
        {"connections": {"c": {"url": "https://one.test", "allow": ["GET /*", "POST /*"]}}},
        {"tools": [{"name": "t", "read_only": True}]},
        {"hooks": {"chat.message.send": {"async": False}}},
        {"surfaces": [{"id": "s", "label": "S"}]},
    ],
    ids=["permission", "host", "method", "read-only", "hook", "surface"],
)
def test_a_release_that_asks_for_more_stays_inactive(admin, user, slug, upload, more):
    base = NET | {"permissions": ["net:c", "events:chat.*"], "tools": [{"name": "t"}]}
    running = upload(approve=True, **base)["release"]

    greedy = upload(version="2.0.0", **(base | more))["releases"][0]

    assert (greedy["review"], version_for(user, slug)) == ("pending", "1.0.0")
    assert greedy["added_claims"]
    ok(admin.put(f"admin/extensions/{slug}", json={"reject": greedy["digest"]}))
    assert upload(version="2.0.0", **(base | more))["release"] == running
    assert refusal(admin.put(f"admin/extensions/{slug}", json={"reject": running})) == (409, "conflict")


def test_an_update_that_lifts_a_limit_or_rewords_a_prompt_waits_for_an_admin(upload):
    approval = {"question": "Wipe {disk}?", "warnings": {"disk": "For good."}, "always": True}
    tool = {"name": "t", "parameters": {"properties": {"disk": {}}}, "internal": True, "approval": approval}
    running = upload(approve=True, provider_accounts="openai", tools=[tool])["release"]

    def added(provider_accounts="openai", **changes):
        after = upload(provider_accounts=provider_accounts, tools=[tool | changes])
        assert after["release"] == running
        return after["releases"][0]["added_claims"]

    assert added(provider_accounts="") == ["Is no longer only for those who see openai accounts"]
    assert added(internal=False) == ["Now offers t to models"]
    assert added(approval=approval | {"question": "Look?"}) == ["Words the question before t as “Look?”"]
    assert added(approval={}) == [
        "No longer asks before every call of t",
        "No longer says what t will do",
        "No longer warns of disk before t",
    ]


def test_an_extension_can_be_for_some_groups(admin, user, stranger, slug, upload):
    group, socket = Group.objects.create(name=slug), user.socket()
    upload(approve=True)
    assert (
        refusal(admin.put(f"admin/extensions/{slug}", json={"groups": ["no such"], "is_enabled": False}))[0]
        == 400
    )
    assert ok(admin.put(f"admin/extensions/{slug}", json={"groups": [slug]}))["is_enabled"]
    assert listed(user, slug) is None

    User.objects.get(pk=user.id).groups.add(group)

    socket.expect("extension.changed")
    assert (bool(listed(user, slug)), listed(stranger, slug)) == (True, None)


def test_one_that_uses_an_admins_secret_starts_with_no_audience(user, slug, upload):
    assert upload(approve=True, settings=ADMIN_SETTINGS)["release"]
    assert listed(user, slug) is None


def test_only_an_admin_governs(server, user, slug, upload):
    upload()
    account = User.objects.get(pk=user.id)
    account.is_staff = True
    account.save()
    account.user_permissions.set(Permission.objects.filter(content_type__app_label="extensions"))
    staff = signed_in(server.url, user.username, user.password)

    for method, end in [("GET", ""), ("POST", ""), ("PUT", f"/{slug}"), ("DELETE", f"/{slug}")]:
        assert refusal(user.request(method, f"admin/extensions{end}")) == (403, "forbidden")
    release = Release.objects.get(extension__slug=slug)
    for page in ("extension/", "extension/add/", f"release/{release.pk}/change/", "policy/1/change/"):
        assert staff.get(f"/admin/extensions/{page}").status_code == 403


def test_the_django_admin_reviews_with_the_source_and_the_diff(site, user, slug, upload):
    upload("keep();\nold();\n", approve=True)
    package = zip_package("keep();\n</pre><script>new\u202e()</script>\n", id=slug, version="2.0.0", **NET)

    review = site.post("/admin/extensions/extension/add/", files={"package": package})

    assert "New</span> Sends data to https://one.test: GET /*" in review.text
    assert 'class="removed">-old();' in review.text
    assert f'class="added">+{html.escape("</pre><script>new⟦U+202E⟧()</script>")}' in review.text
    assert (
        site.get(review.url, params={"download": "main.js"})
        .headers["content-disposition"]
        .startswith("attachment")
    )
    assert version_for(user, slug) == "1.0.0"
    site.post(review.url, data={"approve": "Approve"})
    assert version_for(user, slug) == "2.0.0"


def test_the_django_admin_lists_every_problem_of_a_bad_upload(site):
    page = site.post(
        "/admin/extensions/extension/add/", files={"package": zip_package(version="x", tier="y")}
    ).text

    assert "<li>version: " in page
    assert "<li>tier: " in page


def test_the_django_admin_sets_audience_and_settings_and_shows_errors(site, admin, user, slug, upload):
    connections = {"c": {"url_setting": "where", "secret": "key", "allow": ["GET /*"]}}
    upload(approve=True, settings=ADMIN_SETTINGS, connections=connections)
    page = f"/admin/extensions/extension/{Extension.objects.get(slug=slug).pk}"
    form = {"is_enabled": "on", "is_system": "on", "setting_key": "sk-private"}

    assert "must be a URL" in site.post(f"{page}/change/", data=form | {"setting_where": "nowhere"}).text
    site.post(f"{page}/change/", data=form | {"setting_where": "https://one.test"})
    ok(user.post(f"extensions/{slug}/errors", json={"message": "<i>It broke</i>"}))

    assert listed(user, slug).items() >= {"is_system": True, "secrets": {"key": True}}.items()
    shown = site.get(f"{page}/change/").text
    assert "&lt;i&gt;It broke" in shown
    assert "<b>bold" not in shown
    assert "sk-private" not in shown + admin.get("admin/extensions").text + user.get("extensions").text
    site.post(f"{page}/delete/", data={"post": "yes"})
    assert Step.objects.filter(extension=slug).latest("pk").action == "uninstalled"
    assert listed(user, slug) is None


def test_the_django_admin_sets_the_install_policy(site, user):
    site.post(site.get("/admin/extensions/policy/").url, data={"user_installs": "off"})

    assert refusal(install_own(user)) == (403, "forbidden")


def test_a_release_that_sends_a_secret_on_another_route_stays_inactive(user, slug, upload):
    def release(version, **deleting):
        connections = {
            "reads": {"url": "https://one.test", "allow": ["GET /*"], "secret": "key"},
            "deletes": {"url": "https://one.test", "allow": ["DELETE /*"], **deleting},
        }
        fields = {"permissions": ["net:reads", "net:deletes"], "settings": {"key": {"type": "secret"}}}
        return upload(approve=not deleting, version=version, connections=connections, **fields)

    release("1.0.0")

    assert release("2.0.0", secret="key")["releases"][0]["added_claims"] == [
        "Sends data to https://one.test, with your secret “key” as Authorization: DELETE /*"
    ]
    assert version_for(user, slug) == "1.0.0"


@pytest.mark.parametrize(
    ("permission", "told"),
    [
        ("dom:surface-footer", "can replace what is there"),
        ("dom:input-area", "read what you type after them"),
        ("events:chat.*", "even if you never send it"),
    ],
)
def test_users_are_told_of_each_way_to_read_what_they_type(user, slug, upload, permission, told):
    upload(approve=True, **NET | {"permissions": ["net:c", permission]})

    shown = listed(user, slug)

    assert told in " ".join(shown["claims"])
    assert "way to send that elsewhere" in shown["warning"]


def test_uploading_an_earlier_release_that_asks_for_more_does_not_run_it(user, site, slug, upload):
    upload(approve=True, permissions=["chat:read"])
    upload(version="2.0.0")

    package = {"package": zip_package(id=slug, permissions=["chat:read"])}
    review = site.post("/admin/extensions/extension/add/", files=package)

    assert version_for(user, slug) == "2.0.0"
    assert "Roll back to this release" in review.text
    assert "asks for nothing new" not in review.text


def test_choosing_groups_in_the_admin_cannot_leave_it_offered_to_all(user, site, slug, upload):
    upload(approve=True)
    page = f"/admin/extensions/extension/{Extension.objects.get(slug=slug).pk}/change/"
    form = {"is_enabled": "on", "groups": Group.objects.create(name=slug).pk}

    assert "Untick" in site.post(page, data=form | {"is_for_everyone": "on"}).text

    site.post(page, data=form)
    assert listed(user, slug) is None


def test_the_admins_settings_are_kept_as_typed(admin, site, slug, upload):
    notes = {"type": "string", "scope": "admin", "multiline": True}
    connections = {"c": {"url_setting": "where", "secret": "key", "allow": ["GET /*"]}}
    upload(approve=True, settings=ADMIN_SETTINGS | {"notes": notes}, connections=connections)
    page = f"/admin/extensions/extension/{Extension.objects.get(slug=slug).pk}/change/"
    form = {"setting_key": "sk-typed", "setting_notes": "one\r\ntwo"}

    assert 'value="sk-typed"' in site.post(page, data=form | {"setting_where": "no URL"}).text

    site.post(page, data=form | {"setting_where": "https://one.test"})
    assert ok(admin.get(f"admin/extensions/{slug}"))["settings"]["notes"] == "one\ntwo"
    assert "sk-typed" not in site.get(page).text


def test_what_ran_before_review_was_required_is_listed_as_waiting(user, site, slug):
    ok(install_own(user, id=slug))
    waiting = '<td class="field-awaiting_review">1</td>'
    listing = f"/admin/extensions/extension/?q={slug}"
    assert waiting not in site.get(listing).text

    set_policy("review", "someone")
    try:
        assert waiting in site.get(listing).text
    finally:
        set_policy("allow", "someone")
