"""Makes sure that there is a browser to test in: Chromium from PATH, else the system's, else Playwright's."""

import subprocess
import sys

from tests.support.chromium import whole_program
from tests.support.system import apt_install

if __name__ == "__main__" and not whole_program():
    apt_install("chromium", "chromium-headless-shell", "fonts-dejavu-core")
    if not whole_program():
        subprocess.run([sys.executable, "-m", "playwright", "install", "--with-deps", "chromium"], check=True)
