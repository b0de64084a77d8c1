"""Many tools on offer, of each tier and of a gateway client's own; and calls that are large."""

import sys
from functools import partial
from pathlib import Path

from tests.benchmarks.wide import tool_servers
from tests.benchmarks.wide.vendors import prose, socket_turn, v1_request, vendor_for
from tests.support.client import ok
from tests.support.mcp import add_server
from tests.support.packages import zip_package

PARAMETERS = {
    "type": "object",
    "properties": {
        "size": {"type": "integer", "minimum": 0, "description": "How much to return."},
        "text": {"type": "string", "description": "What to look for."},
        "order": {"enum": ["newest", "oldest", "relevant"]},
        "rows": {"type": "array", "items": {"type": "object", "additionalProperties": {"type": "integer"}}},
    },
    "required": ["size"],
}
PROGRAM = Path(tool_servers.__file__)


def declared(tier, count):
    return [
        {"name": f"{tier}_{n}", "description": prose(200, n), "parameters": PARAMETERS} for n in range(count)
    ]


def install(admin, tier, count):
    if tier == "mcp":
        return add_server(admin, {"command": sys.executable, "args": [str(PROGRAM), "mcp", str(count)]})
    script = "".join(f"def starlark_{n}(ctx, args):\n    return 'é' * args['size']\n" for n in range(count))
    fields = {
        "browser": {},
        "starlark": {"script": script},
        "sidecar": {"entry": "python main.py sidecar", "files": {"main.py": PROGRAM.read_text()}},
    }
    tools = [{**tool, "read_only": True} for tool in declared(tier, count)]
    package = zip_package(tier=tier, tools=tools, **fields[tier])
    return ok(admin.post("admin/extensions", data={"approve": "true"}, files={"file": package}))["id"]


def over_mcp(user, method, expect, **params):
    headers = {"Accept": "application/json, text/event-stream", "MCP-Protocol-Version": "2025-06-18"}
    body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    response = user.post(f"{user.url}/mcp", json=body, headers=headers)
    assert expect in response.text, response.text[:500]


def call_turn(vendor, socket, tool, arguments, calls=1):
    """Returns the work to time."""
    vendor.plays(vendor.reply([], [(tool, arguments)] * calls), vendor.reply())

    def turn():
        answer = socket.ask("Go", vendor.model)
        if tool.startswith("browser"):
            socket.answer(socket.expect("tool.call.*"), result="é" * arguments["size"])
        for call in socket.ending(answer)["parts"][:calls]:
            assert call["result"].startswith("é"), call["result"]

    return turn


def tools_of(bench, vendor, tier):
    count, user, socket = 20 * bench.scale, bench.user, bench.user.socket()
    time, last, installed = partial(bench.time, size=f"{count} tools"), f"{tier}_{count - 1}", []
    time(
        f"Install {tier} tools",
        "REST",
        work=lambda: installed.append(install(bench.admin, tier, count)),
        repeats=1,
    )
    if tier == "browser":
        names = [tool["name"] for tool in declared(tier, count)]
        time("Offer browser tools", "socket", work=lambda: socket.offer(installed[0], *names))
    vendor.plays(vendor.reply())
    time(f"Turn with {tier} tools on offer", "socket", work=lambda: socket_turn(socket, vendor, "Hello"))
    assert last.encode() in vendor.received
    time(
        f"Turn that calls one of many {tier} tools",
        "socket",
        work=call_turn(vendor, socket, last, {"size": 9}),
    )
    time(f"List {tier} tools", "REST", work=lambda: ok(user.get("tools")))
    if tier == "starlark":
        time("List tools", "/mcp", work=lambda: over_mcp(user, "tools/list", last))
        call = {"name": last, "arguments": {"size": 9}}
        time("Call one of many tools", "/mcp", work=lambda: over_mcp(user, "tools/call", "é" * 9, **call))
    length = 100_000 * bench.scale
    time = partial(bench.time, size=f"{length:,} characters", repeats=3)
    time(f"Long result of a {tier} tool", "socket", work=call_turn(vendor, socket, last, {"size": length}))
    long_text = {"size": 9, "text": prose(length)}
    time(f"Long argument to a {tier} tool", "socket", work=call_turn(vendor, socket, last, long_text))
    if tier == "starlark":
        time(
            "Long argument to a tool",
            "/mcp",
            work=lambda: over_mcp(user, "tools/call", "é" * 9, name=last, arguments=long_text),
        )
        calls = 10 * bench.scale
        turn = call_turn(vendor, socket, last, {"size": 5000}, calls)
        bench.time("Turn with many calls, of 10 KB each", "socket", f"{calls} calls", turn, 3)
    if tier == "sidecar":
        table = {"size": 9, "rows": [{"year": 2000 + n % 27, "sold": n} for n in range(length // 100)]}
        turn = call_turn(vendor, socket, last, table)
        bench.time("A table as a tool's argument", "socket", f"{length // 100:,} rows", turn, 3)
    socket.close()
    ok(bench.admin.delete(f"admin/extensions/{installed[0]}"))


def clients_own(bench, vendor):
    tools = [{"type": "function", "function": tool} for tool in declared("own", 20 * bench.scale)]
    vendor.plays(vendor.reply([], [("own_1", {"size": 9})]))
    body = {"model": vendor.model, "messages": [{"role": "user", "content": "Go"}], "tools": tools}
    post = v1_request(bench, "chat/completions", b"own_1", **body)
    bench.time(
        f"The caller's own tools, to {vendor.kind}", "/v1/chat/completions", f"{len(tools)} tools", post
    )


def run(bench):
    with vendor_for(bench, "openai") as vendor:
        for tier in ("browser", "starlark", "sidecar", "mcp"):
            tools_of(bench, vendor, tier)
        clients_own(bench, vendor)
    with vendor_for(bench, "anthropic") as vendor:
        clients_own(bench, vendor)
