"""A server with default settings, and the stopwatch that each area of the wide benchmark uses."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass

from tests.benchmarks import products
from tests.benchmarks.wide import bystander
from tests.support.client import Client
from tests.support.server import ROOT, Server, free_port

PASSWORD = "a benchmark's password"


@dataclass
class Timing:
    feature: str
    door: str
    size: str
    ms: float
    stall_ms: float
    others_wait_ms: float


class Bench:
    """`scale` is 1 for the usual size and 10 for ten times that. The scripted models are `bench/…`."""

    def __init__(self, server, scale, upstream_url):
        self.server, self.scale, self.upstream_url, self.timings = server, scale, upstream_url, []
        server.run("add_provider", "bench", "--kind", "openai", "--base-url", upstream_url)
        names = ("user", "reader", "asker")
        token, *others = server.run("create_token", *names, "--create-user").stdout.split()
        admins = server.run("create_token", "admin", "--create-user", "--admin").stdout.strip()
        self.cookies = self.inside(sign_in, "user", "admin")
        self.user = Client(server.url, token, "user", PASSWORD)
        self.admin = Client(server.url, admins, "admin", PASSWORD)
        self.user.timeout = self.admin.timeout = 600
        self._bystander = subprocess.Popen(
            [sys.executable, "-m", bystander.__name__, server.url, *others],
            cwd=ROOT,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def inside(self, function, *arguments):
        """Call a module's function in a process that has the server's database. Both ways are JSON."""
        script = (
            f"import json; from {function.__module__} import {function.__name__} as function; "
            f"print(json.dumps(function(*json.loads({json.dumps(arguments)!r}))))"
        )
        return json.loads(self.server.run("shell", "-c", script, timeout=None).stdout.splitlines()[-1])

    def time(self, feature, door, size, work, repeats=5):
        """Record the median time of `work`, and the worst that two other users felt meanwhile.

        `work` checks its own result. If it returns a float, that is its time in milliseconds.
        """
        times = []
        self._felt()
        for _ in range(repeats):
            started = time.perf_counter()
            own = work()
            times.append(own if isinstance(own, float) else (time.perf_counter() - started) * 1000)
        self.timings.append(Timing(feature, door, size, statistics.median(times), *self._felt()))
        print(self.timings[-1], file=sys.stderr)

    def _felt(self):
        print(file=self._bystander.stdin, flush=True)
        return map(float, self._bystander.stdout.readline().split())

    def close(self):
        self._bystander.communicate()


def sign_in(*names):
    """Give each user the password, and return each one's session cookies."""
    from django.test import Client as Browser

    from switchboard.accounts.models import User

    cookies = {}
    for user in User.objects.filter(username__in=names):
        user.set_password(PASSWORD)
        user.save()
        (browser := Browser()).force_login(user)
        cookies[user.username] = {name: each.value for name, each in browser.cookies.items()}
    return cookies


@contextmanager
def bench_at(scale):
    port = free_port()
    with products.upstream(port), tempfile.TemporaryDirectory() as folder:
        server = Server(folder, has_test_defaults=False).start()
        try:
            bench = Bench(server, scale, f"http://127.0.0.1:{port}/v1")
            try:
                yield bench
            finally:
                bench.close()
        finally:
            server.stop()
            assert "Traceback" not in server.log, server.log
