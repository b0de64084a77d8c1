"""Whether this process is on its way out. It then finishes what it has begun, and begins nothing."""

_is_stopping = False


def is_stopping() -> bool:
    return _is_stopping


def begin_stopping() -> None:
    global _is_stopping
    _is_stopping = True
