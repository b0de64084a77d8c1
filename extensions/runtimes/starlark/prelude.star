# What every script starts with. The names that begin with _ are Python functions of worker.py.

re = struct(
    search = _re_search,
    fullmatch = _re_fullmatch,
    findall = _re_findall,
    sub = _re_sub,
    split = _re_split,
    escape = _re_escape,
)
time = struct(now = _time_now, format = _time_format, parse = _time_parse)

def print(*values):
    _ask("log", " ".join([str(value) for value in values]))

def _context(call):
    return struct(
        event = call["event"],
        settings = call["settings"],
        user = struct(**call["user"]),
        log = print,
        reject = lambda reason: _reject(str(reason)),
        storage = _STORAGE,
        chat = _CHAT,
        events = _EVENTS,
    )

def _get(key, default = None):
    value = _ask("get", key)
    return default if value == None else value

_STORAGE = struct(
    get = _get,
    set = lambda key, value: _ask("set", key, value),
    add = lambda key, amount = 1: _ask("add", key, amount),
    delete = lambda key: _ask("set", key, None),
    keys = lambda: _ask("keys"),
)
_CHAT = struct(
    conversations = lambda limit = 20: _ask("conversations", limit),
    messages = lambda conversation_id = None, limit = 20: _ask("messages", conversation_id, limit),
)
_EVENTS = struct(publish = lambda name, data = None: _ask("publish", name, data or {}))
