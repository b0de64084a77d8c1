"""One Chromium for all who need it. Each import of a fixture is a fixture of its own, and a thread can
run only one Playwright."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

FEATURES_OFF = [
    # Every window would load these two pages for its address bar, at a second of processor time.
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup"),
    # This list replaces Playwright's own.
    *("AvoidUnnecessaryBeforeUnloadCheckSync", "AvoidCorsURLLoaderRestartOnRedirect", "PaintHolding"),
    *("DestroyProfileOnBrowserClose", "HttpsUpgrades", "HttpsFirstBalancedModeAutoEnable", "LensOverlay"),
    *("MediaRouter", "SuppressFullscreenFromUnfocusedView", "ThirdPartyStoragePartitioning", "AimEnabled"),
    *("OptimizationHints", "NetworkTimeServiceQuerying", "PreconnectToSearch"),
]

# The same pair, once for each of its users.
_held = []


def whole_program():
    return shutil.which("chromium") or shutil.which("chromium-browser")


def launch(playwright, resolver_rules):
    return playwright.chromium.launch(
        # The shell has no window around the page, and takes a fifth less processor time.
        executable_path=shutil.which("chromium-headless-shell") or whole_program(),
        args=[
            f"--host-resolver-rules={resolver_rules}",
            "--no-proxy-server",
            f"--disable-features={','.join(FEATURES_OFF)}",
        ],
    )


def _start():
    playwright = sync_playwright().start()
    try:
        # Unlike localhost, this name is no secure context.
        return playwright, launch(playwright, "MAP switchboard.test 127.0.0.1")
    except BaseException:
        playwright.stop()
        raise


@contextmanager
def shared_chromium():
    playwright, chromium = _held[0] if _held else _start()
    _held.append((playwright, chromium))
    try:
        yield chromium
    finally:
        _held.pop()
        if not _held:
            playwright.stop()
