"""A provider with many models, some of them with list prices."""

from contextlib import closing
from itertools import count

import httpx2

from tests.benchmarks.wide.vendors import Vendor, socket_turn
from tests.support.client import ok

FAMILIES = ("gpt-4o-2024", "claude-sonnet-4", "meta-llama/llama-3.3-70b", "qwen/qwen3", "someone/fine-tune")


def listing(number):
    return {
        "id": f"{FAMILIES[number % len(FAMILIES)]}-{number}",
        "name": f"Model {number}",
        "description": "A model for everyday work. " * 20,
        "context_length": 128_000 if number % 2 else None,
        "architecture": {"input_modalities": ["text", "image"], "output_modalities": ["text"]},
        "supported_parameters": ["tools", "temperature", "reasoning"],
    }


def run(bench):
    models = [listing(number) for number in range(50 * bench.scale)]
    size, user, admin = f"{len(models)} models", bench.user, bench.admin
    browser = httpx2.Client(base_url=user.url, cookies=bench.cookies["admin"], timeout=60, trust_env=False)
    with closing(Vendor("openai", models)) as vendor, browser:

        def add_by_command():
            options = ("--kind", "openai", "--base-url", vendor.server.url, "--key-env", "KEY")
            bench.server.run("add_provider", "other", *options, KEY=vendor.server.key)

        def listed(path, field):
            assert len(ok(user.get(path))[field]) > len(models)

        def after_a_change(work):
            return lambda: (
                ok(admin.patch(f"admin/providers/{vendor.id}", json={"allowed_models": "*"})),
                work(),
            )

        def page(path):
            return lambda: browser.get(path).raise_for_status()

        bench.time("Add a provider", "REST", size, lambda: vendor.join(admin), repeats=1)
        bench.time(
            "Refresh a provider's models",
            "REST",
            size,
            lambda: ok(admin.post(f"admin/providers/{vendor.id}/refresh")),
            3,
        )
        bench.time("List the models", "REST", size, lambda: listed("models", "results"))
        bench.time("List the models", "/v1/models", size, lambda: listed(f"{user.url}/v1/models", "data"))
        bench.time(
            "Change a provider, and list the models",
            "REST",
            size,
            after_a_change(lambda: listed("models", "results")),
        )
        bench.time("List the providers", "REST", size, lambda: ok(admin.get("admin/providers")))
        bench.time("List the models", "admin", size, page("/admin/chat/providermodel/"), 3)
        bench.time("Open a provider", "admin", size, page(f"/admin/chat/provider/{vendor.id}/change/"), 3)
        bench.time("Serve the page, among many models", "page", size, page("/"))
        vendor.plays(vendor.reply())
        socket, numbers = user.socket(), count()

        def turn():
            vendor.model = f"openai/{models[next(numbers)]['id']}"
            socket_turn(socket, vendor, "Hello")

        bench.time("First turn with one of many models", "socket", size, turn)
        bench.time("Add a provider", "command", size, add_by_command, repeats=1)
