"""One Chromium for all who need it. Each import of a fixture is a fixture of its own, and a thread can
run only one Playwright."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

# The same pair, once for each of its users.
_held = []


def _launch():
    playwright = sync_playwright().start()
    try:
        return playwright, playwright.chromium.launch(
            executable_path=shutil.which("chromium") or shutil.which("chromium-browser"),
            # Unlike localhost, this name is no secure context.
            args=["--host-resolver-rules=MAP switchboard.test 127.0.0.1", "--no-proxy-server"],
        )
    except BaseException:
        playwright.stop()
        raise


@contextmanager
def shared_chromium():
    playwright, chromium = _held[0] if _held else _launch()
    _held.append((playwright, chromium))
    try:
        yield chromium
    finally:
        _held.pop()
        if not _held:
            playwright.stop()
