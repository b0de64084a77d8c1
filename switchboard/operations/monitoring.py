"""/readyz and /metrics."""

import asyncio
import os
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import suppress

from django.conf import settings
from django.db import Error as DatabaseError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_LATEST, REGISTRY, Metric, generate_latest

from switchboard.core import bus, metrics, peers
from switchboard.core.background import spawn
from switchboard.core.errors import NotAuthenticated, NotFound
from switchboard.core.jsonio import JsonObject
from switchboard.core.models import ConfigVersion

_announced_at = 0.0


@require_safe
@never_cache
def readyz(request: HttpRequest) -> JsonResponse:
    checks = {"database": True, "bus": bus.is_connected()}
    try:
        ConfigVersion.objects.exists()
    except DatabaseError:
        checks["database"] = False
    is_ready = all(checks.values())
    return JsonResponse(
        {"status": "ok" if is_ready else "unavailable", **checks}, status=200 if is_ready else 503
    )


@require_safe
@never_cache
def scrape(request: HttpRequest) -> HttpResponse:
    """For every process, since a scraper cannot choose which one it reaches."""
    if not settings.METRICS_TOKEN:
        return JsonResponse(
            {"error": NotFound("route until SWITCHBOARD_METRICS_TOKEN is set").body()}, status=404
        )
    if not constant_time_compare(
        request.headers.get("Authorization", ""), f"Bearer {settings.METRICS_TOKEN}"
    ):
        refusal = NotAuthenticated("Send SWITCHBOARD_METRICS_TOKEN as 'Authorization: Bearer TOKEN'.")
        return JsonResponse({"error": refusal.body()}, status=401)
    processes = [_description()]
    with suppress(OSError):
        processes += peers.others()
    return HttpResponse(generate_latest(_Merged(processes)), CONTENT_TYPE_LATEST)


async def beat() -> None:
    global _announced_at
    loop = asyncio.get_running_loop()
    loop.call_at(due := loop.time() + 0.5, lambda: metrics.loop_delay.observe(max(0, loop.time() - due)))
    if settings.REDIS_URL and bus.is_connected() and time.monotonic() - _announced_at > peers.EVERY_SECONDS:
        _announced_at = time.monotonic()
        spawn(_with_redis(lambda: peers.announce(**_description())))


async def leave() -> None:
    if settings.REDIS_URL:
        await _with_redis(peers.leave)


async def _with_redis(action: Callable[[], None]) -> None:
    # The bus reports an outage.
    with suppress(OSError):
        await asyncio.to_thread(action)


def _description() -> JsonObject:
    families = [
        [
            each.name,
            each.documentation,
            each.type,
            [[sample.name, sample.labels, sample.value] for sample in each.samples],
        ]
        for each in REGISTRY.collect()
    ]
    return {"name": f"{socket.gethostname()}:{os.getpid()}", "metrics": families}


class _Merged:
    def __init__(self, processes: list[JsonObject]) -> None:
        self._processes = processes

    def collect(self) -> Iterator[Metric]:
        merged: dict[str, Metric] = {}
        for process in self._processes:
            for name, documentation, kind, samples in process["metrics"]:
                family = merged.setdefault(name, Metric(name, documentation, kind))
                for sample, labels, value in samples:
                    family.add_sample(sample, {**labels, "process": process["name"]}, value)
        return iter(merged.values())
