"""Makes sure that there is a browser to test in: Chromium from PATH, else the system's, else Playwright's."""

import shutil
import subprocess
import sys

from tests.support.system import apt_install

if __name__ == "__main__" and not (shutil.which("chromium") or shutil.which("chromium-browser")):
    apt_install("chromium", "fonts-dejavu-core")
    if not shutil.which("chromium"):
        subprocess.run([sys.executable, "-m", "playwright", "install", "--with-deps", "chromium"], check=True)
