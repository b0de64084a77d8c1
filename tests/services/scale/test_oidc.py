"""Signing in through a real OpenID provider, behind nginx with TLS and a sub-path."""

import json
import subprocess
from pathlib import Path
from textwrap import dedent

import pytest
from platformdirs import user_cache_path
from playwright.sync_api import expect

from tests.services import programs
from tests.services.scale.nginx import nginx
from tests.support.forms import code_for
from tests.support.server import eventually, free_port

PACKAGE = "oidc-provider@9.13.3"


class Company:
    """The provider, and a server that trusts it."""

    def __init__(self, server, new_tab, people):
        self.server, self._new_tab, self._people = server, new_tab, people
        self.public = server.environment["SWITCHBOARD_PUBLIC_URL"]

    def arrive(self, subject, path="/two-step", **claims):
        """By default at a page that is quicker to load than the chat."""
        self._people.write_text(json.dumps({subject: claims}))
        tab = self._new_tab(self.public, ignore_https_errors=True)
        tab.page.goto(self.public + path)
        tab.page.get_by_role("link", name="Continue with Acme").click()
        tab.page.get_by_label("Who").fill(subject)
        tab.page.keyboard.press("Enter")
        tab.page.wait_for_url(f"{self.public}/**")
        return tab

    def shell(self, code):
        return self.server.run("shell", "--verbosity", "0", "-c", dedent(code)).stdout

    def groups(self, tab, name):
        """As an admin's tab shows them."""
        tab.page.goto(f"{self.public}/admin/accounts/user/")
        tab.page.get_by_role("link", name=name, exact=True).last.click()
        tab.page.wait_for_selector("#id_groups_to")
        return tab.page.locator("#id_groups_to option").all_inner_texts()


def me(tab):
    return tab.page.evaluate("fetch('/chat/api/v1/me').then((answer) => answer.json())")


def post(tab, path, body, kind="application/x-www-form-urlencoded"):
    token = next(each["value"] for each in tab.page.context.cookies() if each["name"] == "switchboard_csrf")
    request = {"method": "POST", "body": body, "headers": {"X-CSRFToken": token, "Content-Type": kind}}
    return tab.page.evaluate("async (args) => (await fetch(...args)).status", [f"/chat/{path}", request])


@pytest.fixture
def company(new_server, new_tab, tmp_path):
    packages = user_cache_path("chat-switchboard-tests") / PACKAGE
    if not (packages / "package-lock.json").exists():
        install = ["npm", "install", "--prefix", packages, "--ignore-scripts", "--no-audit", "--no-fund"]
        subprocess.run([*install, PACKAGE], check=True)
    port, provider_port, people = free_port(), free_port(), tmp_path / "people.json"
    public, script = (
        f"https://switchboard.test:{port}/chat",
        Path(__file__).with_name("identity_provider.mjs"),
    )
    with programs.daemons(tmp_path) as start:
        start("node", script, packages, str(provider_port), f"{public}/login/oidc/callback", people)
        server = new_server(
            port=free_port(),
            SWITCHBOARD_PUBLIC_URL=public,
            SWITCHBOARD_OIDC_ISSUER=f"http://127.0.0.1:{provider_port}/",
            SWITCHBOARD_OIDC_CLIENT_ID="switchboard",
            SWITCHBOARD_OIDC_CLIENT_SECRET="the client's secret",
            SWITCHBOARD_OIDC_NAME="Acme",
            SWITCHBOARD_OIDC_SCOPES="groups",
            SWITCHBOARD_OIDC_ADMIN_GROUPS="it",
            SWITCHBOARD_OIDC_ALLOWED_GROUPS="staff",
        )
        eventually(lambda: programs.is_listening(provider_port))
        with nginx(tmp_path, port, [server]):
            yield Company(server, new_tab, people)
    assert "Traceback" not in server.log, server.log


def test_the_provider_decides_who_comes_in_and_with_what_rights(company):
    company.shell("""
        research, sales, by_hand = (Group.objects.create(name=n) for n in ("research", "sales", "by hand"))
        User.objects.create_user("ada", "ada@example.org", "a long enough phrase").groups.add(by_hand)
    """)
    ada = {"preferred_username": "Ada", "email": "ada@example.org"}
    boss = company.arrive("0", "/admin/", preferred_username="boss", groups=["it"])
    expect(boss.page).to_have_url(f"{company.public}/admin/")

    namesake = company.arrive("1", **ada, email_verified=False, groups=["staff"])
    assert me(namesake)["username"].casefold() != "ada"

    tab = company.arrive("2", **ada, email_verified=True, groups=["it", "research", "by hand", "unknown"])
    assert me(tab).items() >= {"username": "ada", "role": "admin"}.items()
    assert sorted(company.groups(boss, "ada")) == ["by hand", "research"]
    tab = company.arrive("2", groups=["staff", "sales"])
    assert me(tab).items() >= {"username": "ada", "role": "user"}.items()
    assert sorted(company.groups(boss, "ada")) == ["by hand", "sales"]

    tab = company.arrive("2", groups=["sales"])
    expect(tab.page.get_by_text("no group that may use this server")).to_be_visible()
    assert company.groups(boss, "ada") == ["by hand"]
    expect(company.arrive("").page.get_by_text("did not finish")).to_be_visible()

    # One who has no password can still take a second step, whose secret outlasts a new secret key.
    page = namesake.page
    page.goto(f"{company.public}/password")
    expect(page.get_by_text("This account has no password")).to_be_visible()
    page.goto(f"{company.public}/two-step/on")
    key = page.locator(".two-step-key").inner_text()
    page.get_by_role("textbox", name="Code").fill(code_for(key))
    page.keyboard.press("Enter")
    expect(page.get_by_role("listitem")).to_have_count(10)
    company.server.stop()
    assert company.server.run("rotate_secret_key").stdout.startswith("2 secrets")
    company.server.environment |= {
        "SWITCHBOARD_PASSWORD_SIGN_IN": "false",
        "SWITCHBOARD_OIDC_GROUP_MAP": "it=Ops",
    }
    company.server.start()

    tab = company.arrive("1", groups=["it", "sales"])
    assert me(tab)["error"]["code"] == "not_authenticated"
    tab.page.get_by_label("Code").fill(code_for(key))
    tab.page.keyboard.press("Enter")
    tab.page.wait_for_url(f"{company.public}/two-step")
    assert company.groups(tab, me(tab)["username"]) == ["Ops"]
    leaving = json.dumps({"username": me(tab)["username"]})
    assert post(tab, "api/v1/me/deletion", leaving, "application/json") == 204
    assert post(tab, "login", "login=ada&password=a+long+enough+phrase") == 403
    assert me(tab)["error"]["code"] == "not_authenticated"
