"""Chat Completions chunks, for scripting what the scripted model is too correct to send."""


def delta(**fields):
    return {"choices": [{"index": 0, "delta": fields}]}


def fragment(name=None, arguments=None, **fields):
    function = {key: value for key, value in (("name", name), ("arguments", arguments)) if value is not None}
    return delta(tool_calls=[{**fields, "function": function} if function else fields])


def finish(reason="stop", **fields):
    return {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}], **fields}
