"""What the other users feel when nothing much happens, to read the other rows against."""

import time

from tests.support.client import ok


def run(bench):
    bench.time("Nothing, for 2 s", "", "", lambda: time.sleep(2), repeats=1)
    bench.time("Who am I", "REST", "", lambda: ok(bench.user.get("me")))
