"""The pages around signing in, as a browser without scripts uses them."""

import base64
import re
import time

import httpx2
from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor.totp import TOTP

from tests.support.server import PATIENCE


def visitor(url, address=None):
    """Loopback counts as a proxy, so it may name the client's address."""
    headers = {"X-Forwarded-For": address} if address else {}
    return httpx2.Client(base_url=url, headers=headers, timeout=PATIENCE, trust_env=False)


def submit(browser, path, headers=None, **fields):
    page = browser.get(path, follow_redirects=True)
    form = fields | {"csrfmiddlewaretoken": browser.cookies["switchboard_csrf"]}
    return browser.post(page.url, data=form, headers=headers, follow_redirects=True)


def link_in(text):
    return re.search(r"https?://[^\s<]+/(invitation|password/reset)/[^\s<]+", text)[0]


def code_for(key, seconds_ahead=0):
    return TOTP(base64.b32decode(key), 6, SHA1(), 30).generate(time.time() + seconds_ahead).decode()
