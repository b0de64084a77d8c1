# What every script starts with. The functions whose names begin with _ come from child.py.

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
    _log(" ".join([str(value) for value in values]))

def context__(call):
    return struct(
        event = call["event"],
        settings = call["settings"],
        user = struct(**call["user"]),
        log = print,
        reject = _reject,
        storage = struct(
            get = _storage_get,
            set = _storage_set,
            add = _storage_add,
            delete = _storage_delete,
            keys = _storage_keys,
        ),
        chat = struct(conversations = _chat_conversations, messages = _chat_messages),
        events = struct(publish = _events_publish),
    )
