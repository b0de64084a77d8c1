import pytest
from django.test import Client
from playwright.sync_api import expect

from switchboard.accounts.models import User
from tests.browser.tab import REPORT_VIOLATIONS, Tab
from tests.support.chromium import shared_chromium
from tests.support.server import PATIENCE

expect.set_options(timeout=PATIENCE * 1000)


@pytest.fixture(scope="package")
def browser():
    with shared_chromium() as chromium:
        yield chromium


@pytest.fixture
def new_tab(browser):
    """Makes a blank tab in a new profile. A page error or a CSP violation in it fails the test."""
    contexts, faults = [], []

    def create(url, user=None, **options):
        context = browser.new_context(**{"viewport": {"width": 1280, "height": 800}, **options})
        contexts.append(context)
        context.set_default_timeout(PATIENCE * 1000)
        context.add_init_script(REPORT_VIOLATIONS)
        context.on("weberror", lambda fault: faults.append(fault.error))
        context.on("console", lambda line: line.text.startswith("Violation of") and faults.append(line.text))
        if user:
            # Not through the form, which throttles the many sign-ins that come from one address.
            session = Client()
            session.force_login(User.objects.get(pk=user.id))
            context.add_cookies(
                [{"name": k, "value": v.value, "url": url} for k, v in session.cookies.items()]
            )
        return Tab(context.new_page(), url)

    yield create
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def tab(new_tab, server, user):
    """Signed in as `user`, and still blank."""
    return new_tab(server.url, user)


@pytest.fixture
def tool(extension):
    """Installs an extension with one tool, `probe`. `setup` and the handler both see `ctx`."""

    def add(handler, *, setup="", name="probe", permissions=(), id=None, **declared):
        id = id or f"test-{name}"
        script = f"""Extensions.register({{ id: "{id}", init(ctx) {{
            {setup}
            ctx.tools.handle("{name}", {handler});
        }} }});"""
        declaration = {"name": name, "description": "A test", "parameters": {"type": "object"}, **declared}
        return extension(script, id=id, tools=[declaration], permissions=list(permissions))

    return add
