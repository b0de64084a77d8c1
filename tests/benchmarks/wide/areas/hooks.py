"""Many Starlark extensions, each with a hook: on send or on received, blocking or not."""

from functools import partial
from itertools import cycle, islice

import httpx2

from tests.benchmarks.hooks import looks_at
from tests.benchmarks.wide.areas.histories import as_completions, store_chat
from tests.benchmarks.wide.vendors import prose, rest_turn, socket_turn, v1_request, vendor_for
from tests.support.client import ok
from tests.support.packages import write_package, zip_package

SEND, RECEIVED = "chat.message.send", "chat.message.received"
# An event, and whether the hook is async.
KINDS = [(SEND, False), (RECEIVED, False), (SEND, True), (RECEIVED, True), (SEND, False)]


def fields_of(event, is_async):
    hooks = {event: {"async": is_async}}
    return {"script": looks_at(event), "tier": "starlark", "hooks": hooks, "permissions": [f"events:{event}"]}


def install(bench, *kind):
    files = {"file": zip_package(**fields_of(*kind))}
    slug = ok(bench.admin.post("admin/extensions", data={"approve": "true"}, files=files))["id"]
    # The two others measure what they feel of this user's work, so they do not run the hooks themselves.
    ok(bench.admin.put(f"admin/extensions/{slug}", json={"is_for_everyone": False, "groups": ["hooked"]}))
    return slug


def make_group():
    from switchboard.accounts.models import User

    User.objects.get(username="user").groups.create(name="hooked")


def large_inputs(bench, vendor, socket):
    """Through one blocking hook on each event."""
    count, chat = 100 * bench.scale, bench.user.new_chat()
    bench.inside(store_chat, chat, count)
    turn = partial(socket_turn, socket, vendor, "And now?", conversation_id=chat)
    post = v1_request(bench, "chat/completions", model=vendor.model, messages=list(as_completions(count)))
    for door, work in (("socket", turn), ("/v1/chat/completions", post)):
        bench.time("Turn after a history that a hook has not seen", door, f"{count:,} messages", work, 1)
        bench.time("Turn after a history that a hook has seen", door, f"{count:,} messages", work)
    text = prose(100_000 * bench.scale)
    turn = partial(socket_turn, socket, vendor, text)
    bench.time("Send one long message through a hook", "socket", f"{len(text):,} characters", turn)
    chunks = [*(f"{n} " for n in range(2000 * bench.scale - 1)), "Done."]
    vendor.plays(vendor.reply(chunks))
    time = partial(
        bench.time, "Long answer through a blocking hook", size=f"{len(chunks):,} chunks", repeats=3
    )
    time("socket", work=lambda: socket_turn(socket, vendor, "Hello"))
    body = {"model": vendor.model, "messages": [{"role": "user", "content": "Hello"}], "stream": True}
    time("/v1/chat/completions", work=v1_request(bench, "chat/completions", **body))
    vendor.plays(vendor.reply())


def many(bench, vendor, socket, slugs):
    user, time = bench.user, partial(bench.time, size=f"{len(slugs)} extensions")
    turn, states = partial(socket_turn, socket, vendor, prose(300)), cycle([False, True])

    def switch(client, method, path):
        return lambda: ok(client.request(method, path, json={"is_enabled": next(states)}))

    time("First turn with hooks that have not run", "socket", work=turn, repeats=1)
    time("Turn with hooks", "socket", work=turn)
    time("Turn with hooks", "REST", work=lambda: rest_turn(bench, vendor, "Hello"))
    body = {"model": vendor.model, "messages": [{"role": "user", "content": "Hello"}]}
    time("Turn with hooks", "/v1/chat/completions", work=v1_request(bench, "chat/completions", **body))
    unwanted = {"messages": [{"role": "user", "content": "xyzzy"}]}
    assert user.post(f"{user.url}/v1/chat/completions", json=body | unwanted).is_client_error
    time("List your extensions", "REST", work=lambda: ok(user.get("extensions?all=true")))
    time("List the server's extensions", "REST", work=lambda: ok(bench.admin.get("admin/extensions")))
    with httpx2.Client(base_url=user.url, cookies=bench.cookies["admin"], trust_env=False) as browser:
        time(
            "List the server's extensions",
            "admin",
            work=lambda: browser.get("/admin/extensions/extension/").raise_for_status(),
        )
    own = switch(user, "POST", f"extensions/{slugs[0]}/settings")
    time("Switch an extension for yourself", "REST", work=own, repeats=4)
    everyones = switch(bench.admin, "PUT", f"admin/extensions/{slugs[0]}")
    time("Switch an extension for everyone", "REST", work=everyones, repeats=4)
    time("The same, and the first turn after it", "socket", work=lambda: (everyones(), turn()), repeats=4)
    folder = write_package(bench.server.folder, **fields_of(SEND, True))
    time(
        "Install one more extension",
        "command",
        work=lambda: bench.server.run("install_extension", folder),
        repeats=1,
    )


def run(bench):
    bench.inside(make_group)
    socket, kinds = bench.user.socket(), islice(cycle(KINDS), 5 * bench.scale)
    with vendor_for(bench, "openai") as vendor:
        slugs = [install(bench, *next(kinds)) for _ in range(2)]
        large_inputs(bench, vendor, socket)
        bench.time(
            "Install an extension",
            "REST",
            f"{5 * bench.scale} extensions",
            lambda: slugs.append(install(bench, *next(kinds))),
            5 * bench.scale - 2,
        )
        many(bench, vendor, socket, slugs)
