import time

from redis import Redis

from tests.services import programs
from tests.services.scale.support import tokens_for
from tests.support.client import Client
from tests.support.forms import submit, visitor
from tests.support.server import eventually

LIMIT = 30


def guess(server, name):
    return submit(visitor(server.url), "/login", login=name, password="wrong").status_code


def test_processes_share_their_limits_and_keep_them_without_redis(new_server, shared):
    with programs.redis() as redis:
        options = shared | {"REDIS_URL": redis.url, "SWITCHBOARD_USER_REQUESTS_PER_MINUTE": str(LIMIT)}
        servers = first, second = [new_server(**options) for _ in range(2)]
        ada, bo = tokens_for(first, "ada", "bo")
        here, there = (Client(server.url, ada) for server in servers)
        assert [here.get("me").status_code for _ in range(LIMIT + 1)] == [200] * LIMIT + [429]

        there.get("me")
        with Redis.from_url(redis.url) as store:
            eventually(
                lambda: [store.get(key) for key in store.keys("*rate:user:*")] == [b"%d" % (LIMIT + 1)]
            )
        assert [guess(servers[n % 2], "ada") for n in range(6)] == [200] * 5 + [429]
        # The second has served too few to refuse by its own count.
        assert any(time.sleep(0.2) or there.get("me").status_code == 429 for _ in range(LIMIT - 2))

    assert [guess(first, "bo") for _ in range(6)] == [200] * 5 + [429]
    assert guess(first, "ada") == 429
    alone = Client(second.url, bo)
    assert [alone.get("me").status_code for _ in range(LIMIT + 1)] == [200] * LIMIT + [429]
