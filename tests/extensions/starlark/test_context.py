"""Tools, and what `ctx` and the helpers give a script."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.extensions.starlark.scripts import call, error, faults_of, result, stored, switch_off
from tests.support.client import ok
from tests.support.model import Gate, calls, says
from tests.support.server import eventually


def test_a_tool_runs_unasked_and_returns_text_or_json(user, script):
    script("""
        def double(ctx, args):
            return {"twice": args["n"] * 2, "big": 1 << 70, "pair": (1, None), "text": "é\\x00😀"}
        def greet(ctx, args):
            return "Hello, " + ctx.user.username
    """)

    part = call(user, "greet")
    assert (part["result"], part["location"]) == (f"Hello, {user.username}", "starlark")
    assert result(user, "double", n=4) == {"twice": 8, "big": 1 << 70, "pair": [1, None], "text": "é\0😀"}


def test_a_tool_with_a_dash_in_its_name_has_an_underscore_in_its_function(user, script):
    script("def get_one(ctx, arguments): return 1", tools=[{"name": "get-one"}])

    assert result(user, "get-one") == 1


def test_a_script_gets_its_settings_and_user_but_no_secret(user, admin, script):
    settings = {
        "tone": {"type": "string", "default": "dry"},
        "limit": {"type": "number", "scope": "admin", "default": 1},
        "key": {"type": "secret"},
    }
    slug = script("def show(ctx, args): return [ctx.settings, ctx.user]", settings=settings)
    ok(admin.put(f"admin/extensions/{slug}", json={"settings": {"limit": 5}}))
    ok(user.post(f"extensions/{slug}/settings", json={"settings": {"tone": "warm", "key": "hunter2"}}))

    assert result(user, "show") == [
        {"tone": "warm", "limit": 5},
        {"id": user.id, "username": user.username, "role": "user", "groups": []},
    ]
    assert result(admin, "show")[0]["tone"] == "dry"


def test_the_store_is_kept_for_each_user_and_extension(user, stranger, script):
    script(
        """
        def put(ctx, args):
            ctx.storage.set("note", args)
            ctx.storage.set("gone", 1)
            ctx.storage.delete("gone")
        def get(ctx, args):
            return [ctx.storage.get("note", "nothing"), ctx.storage.keys()]
        """,
        permissions=["storage:user"],
    )
    script('def peek(ctx, args): return ctx.storage.get("note")', permissions=["storage:user"])

    call(user, "put", text="milk")

    assert result(user, "get") == [{"text": "milk"}, ["note"]]
    assert result(stranger, "get") == ["nothing", []]
    assert result(user, "peek") is None


def test_a_counter_loses_no_count_when_turns_run_together(user, script):
    slug = script('def count(ctx, args): return ctx.storage.add("n")', permissions=["storage:user"])

    with ThreadPoolExecutor(6) as threads:
        counts = list(threads.map(lambda _: result(user, "count"), range(12)))

    assert sorted(counts) == list(range(1, 13))
    assert stored(slug, "n") == 12


def test_a_script_reads_the_acting_users_chats_only(user, stranger, script):
    script(
        """
        def read(ctx, args):
            return [[m["role"], m["content"]] for m in ctx.chat.messages(args.get("chat"))][:2]
        def titles(ctx, args):
            return [c["title"] for c in ctx.chat.conversations()]
        """,
        permissions=["chat:read"],
    )
    user.ask(chat := user.new_chat(), "Private")

    expected = [["user", "Private"], ["assistant", "Private"]]
    assert result(user, "read", chat) == expected
    assert user.ask(user.new_chat(), f'call read {{"chat": "{chat}"}}')["content"].count("Private") == 2
    theirs = stranger.ask(stranger.new_chat(), f'call read {{"chat": "{chat}"}}')["parts"][0]
    assert "There is no such conversation" in theirs["result"]
    assert "Private" in result(user, "titles")
    assert "Private" not in result(stranger, "titles")


@pytest.mark.parametrize(
    ("expression", "permission"),
    [
        ('ctx.storage.get("a")', "storage:user"),
        ('ctx.storage.set("a", 1)', "storage:user"),
        ("ctx.storage.keys()", "storage:user"),
        ("ctx.chat.conversations()", "chat:read"),
        ("ctx.chat.messages()", "chat:read"),
        ('ctx.events.publish("notes.saved")', "events:notes.saved"),
    ],
)
def test_what_was_not_declared_is_refused_with_its_line(user, script, expression, permission):
    slug = script(f"def probe(ctx, args):\n    value = {expression}\n    return [value]")

    assert (
        error(user, "probe") == f'main.star, line 2, column 13: {slug} needs the permission "{permission}".'
    )


def test_misusing_ctx_is_one_error(user, script):
    mistakes = {
        "ctx.storage.get(5)": "5 does not fit here",
        'ctx.storage.set("", 1)': "A key has 1 to 200 characters",
        'ctx.storage.set("a", "x" * 300000)': "larger than 256 KiB",
        '[ctx.storage.set("a", "x"), ctx.storage.add("a")]': "Only a number",
        'ctx.chat.messages("no id")': "valid UUID",
        "ctx.chat.conversations(limit = 0)": "greater than or equal to 1",
        "[ctx.storage.keys() for _ in range(1000)]": "200 times",
        "ctx.storage.get()": ": missing 1 required positional argument: 'key'",
        "ctx.storage.set('a', ctx.log)": "JSON",
        're.search("(", "")': "missing )",
    }
    source = "".join(f"def t{n}(ctx, args): return {each}\n" for n, each in enumerate(mistakes))
    script(source, permissions=["storage:user", "chat:read"])

    for n, expected in enumerate(mistakes.values()):
        assert expected in error(user, f"t{n}")


def test_a_published_event_reaches_that_users_sockets_only(user, stranger, script):
    script('def tell(ctx, args): ctx.events.publish(args["name"], {"n": 1})', permissions=["events:*"])
    socket, other = user.socket(), stranger.socket()

    for name in ("notes.saved", "cluster.alert.disk"):
        call(user, "tell", name=name)
        assert socket.expect(name) == {"n": 1}
    for name in ("tool.decide", "tool.result.1", "tool.x", "chat.message.send", "chat.message.received"):
        assert f"cannot publish {name}" in error(user, "tell", name=name)
    for name in ("error", "user.presence", "extension.changed", "model.selected"):
        assert f"cannot publish {name}" in error(user, "tell", name=name)
    assert "An event's name" in error(user, "tell", name='a","data":{}}')

    other.ending(other.ask("Hello"))
    assert not other.all_seen("notes.*")


def test_the_helpers(user, script):
    script(r"""
        def helpers(ctx, args):
            return [
                re.search(r"(\d+)-(x)?", "a 12- b"), re.search("z", "a"), re.fullmatch("a.", "abc"),
                re.findall(r"\d", "a1b2"), re.sub("a(.)", r"\1", "abac", count = 1), re.split(", *", "a, b"),
                re.escape("a.b"), json.decode(json.encode({"a": [1]})),
                time.format(0), time.format(0, "%H:%M", zone = "Asia/Tokyo"), time.parse("1970-01-02"),
                time.now() > 1700000000,
            ]
    """)

    assert result(user, "helpers") == [
        *(["12-", "12", None], None, None, ["1", "2"], "bac", ["a", "b"], r"a\.b", {"a": [1]}),
        *("1970-01-01T00:00:00+00:00", "09:00", 86400, True),
    ]


def test_a_log_line_cannot_forge_another(server, user, script):
    slug = script('def note(ctx, args): ctx.log("one\\ntwo", 3)')

    call(user, "note")

    eventually(lambda: f"{slug}: 'one\\ntwo 3'" in server.log)


def test_a_rejection_is_for_the_model_and_a_failure_for_the_admin_too(user, script):
    slug = script("""
        def refuse(ctx, args):
            return ctx.reject("Give a city.")
        def broken(ctx, args):
            total = 1
            return total + args["missing"]
    """)

    assert error(user, "refuse") == "Give a city."
    expected = 'main.star, line 5, column 20: Key `"missing"` was not found'
    assert error(user, "broken") == expected
    assert faults_of(slug) == [f"broken: {expected}"]


def test_a_tool_that_is_switched_off_mid_turn_does_not_run(user, admin, model, script):
    slug = script('def wipe(ctx, args): return "Wiped"')
    model.script([gate := Gate(), calls("wipe")], says("Done"))
    socket = user.socket()
    answer = socket.ask("Go", model.id)
    model.request(1)

    switch_off(admin, slug)
    gate.open()

    assert "no longer available" in socket.ending(answer)["parts"][0]["result"]
