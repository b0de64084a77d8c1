"""A bad script costs one error message, whether at install or when it runs."""

import signal
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from extensions.models import StoredValue
from extensions.runtimes.starlark.pool import STRIKES
from tests.extensions.starlark.scripts import call, error, faults_of, result, upload
from tests.support.client import Client, ok, refusal
from tests.support.model import Gate, says
from tests.support.server import eventually

SLOW, CRASHED = "It ran for more than", "It crashed"
# Whether time or memory runs out first depends on the machine.
EITHER = ": It "
# Each is a function's body. `n` is 1, which keeps it from being worked out when the script loads.
BODIES = {
    "nested loop": ("for a in range(1000000 * n):\n  for b in range(1000000):\n    pass", SLOW),
    "comprehension": ("return [a for a in range(1000000 * n) for b in range(1000000) if b < 0]", SLOW),
    "long built-in": ("return [max(range(2000000000 * n)) for _ in range(50)]", SLOW),
    "squaring": ("x = 3 * n\nfor _ in range(40):\n  x = x * x", EITHER),
    "backtracking": ('return re.search("(a+)+$", "a" * 64 * n + "b")', SLOW),
    "repeat out of range": ('return "x" * (2147483648 * n)', "line"),
    "huge text": ('return len("x" * (2147483647 * n))', CRASHED),
    "huge list": ("return len([0] * (1000000000 * n))", CRASHED),
    "doubling": ('x = "x" * n\nfor _ in range(60):\n  x += x', EITHER),
    "recursion": ("return bad(n)", "stack overflow"),
    "deep json": ('return json.decode("[" * 5000 * n + "]" * 5000)', "recursion limit"),
}
RESULTS = {
    "deep result": ("x = []\nfor _ in range(5000):\n  x = [x]\nreturn x", "main.star"),
    "cyclic result": ("x = []\nx.append(x)\nreturn x", "main.star"),
    "exploding result": ("x = []\nfor _ in range(40):\n  x = [x, x]\nreturn x", EITHER),
    "huge result": ('return "x" * 20000000 * n', "larger than 8 MiB"),
    "function result": ("return bad", "Only values that JSON can hold"),
}
UNLOADABLE = {
    "power": ('return "x" * (2**31)', "line 2, column 18: Parse error"),
    "constant": ('return "x" * 2000000000', CRASHED),
    "brackets": (f"return {'[' * 5000}{']' * 5000}", CRASHED),
    "sum": (f"return {' + '.join(['n'] * 20000)}", CRASHED),
}


def source_of(body):
    return "def bad(n):\n  " + body.replace("\n", "\n  ") + "\ndef probe(ctx, args): return bad(len(args))\n"


def cases(table):
    return pytest.mark.parametrize(("body", "expected"), table.values(), ids=table)


def workers_of(server):
    children = psutil.Process(server.process.pid).children()
    return [each for each in children if each.status() != "zombie" and "child.py" in " ".join(each.cmdline())]


@pytest.fixture
def bystander(stranger, model):
    """Another user's answer, which is under way before the test and must end whole after it."""
    gate, socket = Gate(), stranger.socket()
    model.script([says("Before, "), gate, says("after.")])
    answer = socket.ask("Hello", model.id)
    socket.expect("chat.message.delta")
    yield
    gate.open()
    ended = socket.ending(answer)
    assert (ended["status"], ended["content"]) == ("complete", "Before, after.")


@cases(BODIES | UNLOADABLE)
def test_at_install(admin, bystander, body, expected):
    response = upload(admin, source_of(body) + ("" if (body, expected) in UNLOADABLE.values() else "bad(1)"))

    assert refusal(response) == (400, "invalid_package")
    assert expected in response.json()["error"]["message"]


@cases(BODIES | RESULTS)
def test_at_run_time(user, script, bystander, body, expected):
    script(source_of(body) + "def fine(ctx, args): return 1", timeout=4 if expected in (SLOW, EITHER) else 30)

    assert expected in error(user, "probe", n=1)
    assert result(user, "fine") == 1


def test_an_argument_nested_too_deeply_is_a_tool_error(user, script):
    script("def probe(ctx, args): return 1")

    answer = user.ask(user.new_chat(), f'call probe {{"a": {"[" * 2000}{"]" * 2000}}}')

    assert "nested" in answer["parts"][0]["result"]


@pytest.mark.parametrize(
    ("source", "fields", "expected"),
    [
        ("x = 1\ndef f(:\n", {}, "main.star, line 2, column 7: Parse error"),
        ("def f():\n    return nothing", {}, "main.star, line 2, column 12: Variable `nothing` not found"),
        ("def f():\n\treturn 1", {}, "tabs are not allowed"),
        ("def f():", {}, "main.star, line 1, column"),
        ('load("other.star", "x")', {}, "main.star, line 1, column 1"),
        ("x = 1", {"tools": [{"name": "x"}]}, "The tool x needs “def x(ctx, args):” in main.star."),
        ("", {"tools": [{"name": "max"}]}, "def max(ctx, args):"),
        ("", {"tools": [{"name": "print"}]}, "def print(ctx, args):"),
        ("def a_b(c, a): pass", {"tools": [{"name": "a-b"}, {"name": "a.b"}]}, "share the function a_b"),
        (
            "",
            {"hooks": {"chat.message.send": {}}, "permissions": ["events:chat.*"]},
            "def on_chat_message_send(ctx, event):",
        ),
        ("def on_chat_message_sent(ctx, event): pass", {}, "no such event reaches the server"),
        pytest.param("#" * 2_000_000, {}, "larger than 1 MiB", id="huge"),
    ],
)
def test_a_mistake_is_named_at_install(admin, source, fields, expected):
    response = upload(admin, source, **fields)

    assert refusal(response) == (400, "invalid_package")
    assert expected in response.json()["error"]["message"]


def test_a_script_saved_on_windows_runs(user, script):
    script("", tools=[{"name": "one"}], files={"main.star": "\ufeffdef one(ctx, args):\r\n    return 1\r\n"})

    assert result(user, "one") == 1


def test_stuck_tools_delay_neither_their_hook_nor_another_extension(new_user, script):
    slug = script(
        """
        def spin(ctx, args):
            ctx.storage.add("started")
            return [max(range(2000000000 + len(args))) for _ in range(50)]
        def on_chat_message_send(ctx, event):
            return None
        """,
        permissions=["storage:user"],
    )
    script("def fine(ctx, args): return 1")
    started = StoredValue.objects.filter(extension__slug=slug)
    stuck = []
    for user in (new_user(), new_user()):
        socket = user.socket()
        stuck += [(user, socket.ask("call spin {}")) for _ in range(3)]
        eventually(started.filter(user=user.id).exists)

    assert result(new_user(), "fine") == 1

    assert [row.value_json for row in started] == ["1", "1"]
    for user, answer in reversed(stuck):
        assert ok(user.post(f"messages/{answer['id']}/stop", json={}))["status"] == "stopped"


def test_a_hook_that_keeps_crashing_is_held_back_and_still_blocks(new_user, script):
    slug = script("""
        def on_chat_message_send(ctx, event):
            if event["content"] == "boom":
                return {"content": "x" * (2000000000 + len(event))}
    """)
    first, *others, last = (new_user() for _ in range(STRIKES + 1))

    def code(user, text):
        return (user.ask(user.new_chat(), text)["error"] or {}).get("code")

    assert [code(first, "boom") for _ in range(STRIKES)] == ["hook_failed"] * STRIKES
    assert code(first, "Harmless") == "hook_failed"
    assert code(last, "Harmless") is None
    # Nobody waits for a fault to be stored, so their order is not fixed.
    crashed, held = sorted(faults_of(slug, 2), key=lambda fault: "held back" in fault)
    assert (CRASHED in crashed, "held back" in held) == (True, True)

    with ThreadPoolExecutor() as threads:
        assert set(threads.map(lambda user: code(user, "boom"), others)) == {"hook_failed"}
    assert code(last, "Harmless") == "hook_failed"


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_workers_start_when_needed_know_nothing_and_end_with_the_server(new_server, ending):
    server = new_server()
    token = server.run("create_token", "root", "--create-user", "--admin").stdout.strip()
    with Client(server.url, token) as admin:
        admin.ask(admin.new_chat(), "Hello")
        assert not workers_of(server)
        slug = ok(upload(admin, "def one(ctx, args): return 1"))["id"]
        call(admin, "one")
        (first,) = workers_of(server)
        call(admin, "one")
        assert workers_of(server) == [first]
        assert first.environ() == {}
        assert not any("starlark.c" in each.path for each in psutil.Process(server.process.pid).memory_maps())

        first.kill()
        eventually(lambda: not workers_of(server))
        assert result(admin, "one") == 1
        assert workers_of(server)

        ok(upload(admin, "def one(ctx, args): return 2", id=slug))
        eventually(lambda: not workers_of(server))
        assert result(admin, "one") == 2
        (second,) = workers_of(server)

    server.stop(ending)
    eventually(lambda: not second.is_running() or second.status() == "zombie")
