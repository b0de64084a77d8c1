import ast
import re

from tests.support.server import ROOT

UNITS = {"": 1, " KiB": 1 << 10, " MiB": 1 << 20, " GiB": 1 << 30}
INTAKE, BOUNDS = "switchboard/server/intake.py", "switchboard/server/bounds.py"
# For each row, the file and the constants that hold its figures.
SOURCES = {
    "Request body": "switchboard/settings.py MAX_BODY_BYTES",
    "Request body without valid credentials": f"{INTAKE} MAX_ANONYMOUS_BODY_BYTES",
    "Uploaded file": "switchboard/settings.py UPLOAD_LIMITS",
    "A user's unfinished imports": "chat/importers/uploads.py MAX_BYTES",
    "An import's ZIP": "chat/importers/bundle.py MAX_MEMBERS MAX_RATIO MAX_UNPACKED_BYTES",
    "Extension package": "extensions/package.py MAX_FILES MAX_BYTES",
    "Socket frame": "switchboard/settings.py MAX_FRAME_BYTES",
    "JSON": "switchboard/core/jsonio.py MAX_DEPTH MAX_VALUES",
    "Message or system prompt": "chat/models/conversations.py MAX_TEXT_CHARACTERS",
    "Title": "chat/revisions/forks.py TITLE_LIMIT",
    "Tool result": "tools/router.py MAX_RESULT_CHARACTERS",
    "Tool calls in one round": "chat/turn/runner.py MAX_CALLS_PER_ROUND",
    "Rounds of tool calls in a turn": "chat/turn/runner.py MAX_ROUNDS",
    "Time to send a request": "switchboard/settings.py REQUEST_TIMEOUT",
    "Connections that are idle, or unfinished and anonymous": (
        f"{INTAKE} MAX_ANONYMOUS_BYTES_IN_ALL CONNECTION_BYTES"
    ),
    "A user's large requests under way": f"{INTAKE} MAX_USERS_BODY_BYTES MAX_USERS_UPLOAD_BYTES",
    "A user's calls on connections": "extensions/api/connections.py QUEUES",
    "A user's sockets and event streams": "switchboard/sockets/consumer.py MAX_SOCKETS_PER_USER",
    "Pages and REST requests being worked on": "switchboard/asgi.py MAX_VIEWS_AT_ONCE",
    "Frames that wait to be handled": f"{BOUNDS} MAX_UNHANDLED_FRAMES MAX_UNHANDLED_BYTES",
    "Events that a socket or stream has not read": f"{BOUNDS} MAX_UNSENT_BYTES",
    "Unread output and waiting frames, of all clients": f"{BOUNDS} MAX_HELD_BYTES_IN_ALL",
}


def numbers_in(node):
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.LShift):
        return [node.left.value << node.right.value]
    if isinstance(node, ast.Constant):
        return [] if isinstance(node.value, str) else [node.value]
    return [number for child in ast.iter_child_nodes(node) for number in numbers_in(child)]


def figures_in(file, *names):
    """From the source, since importing the server would replace this process's event loop."""
    found = {}
    for statement in ast.parse((ROOT / file).read_text()).body:
        if isinstance(statement, ast.Assign):
            target, value = statement.targets[0], statement.value
            pairs = (
                zip(target.elts, value.elts, strict=True)
                if isinstance(value, ast.Tuple) and isinstance(target, ast.Tuple)
                else [(target, value)]
            )
            found |= {ast.unparse(name): each for name, each in pairs}
    return [number for name in names for number in numbers_in(found[name])]


def test_the_table_of_limits_has_the_figures_of_the_code():
    table = (ROOT / "docs/security.md").read_text().partition("| What | Limit | Past it |")[2]

    documented = {
        what: [
            int(number.replace(",", "")) * UNITS[unit]
            for number, unit in re.findall(r"(\d[\d,]*)( [KMG]iB)?", limit)
        ]
        for what, limit in re.findall(r"^\| (.+?) \| (.+?) \|", table, re.M)
    }

    assert documented == {what: figures_in(*source.split()) for what, source in SOURCES.items()}
