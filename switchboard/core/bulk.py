"""Work that grows with what a user brings, and would hold every stream if it were done on the event loop."""

import asyncio
from collections.abc import Callable, Iterator

# Each takes a few milliseconds. For less, the trip to a thread would cost more than it saves.
MANY_BYTES = 64 << 10
MANY_ITEMS = 200


async def run[**P, T](is_large: bool, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """A thread gives way only between calls into C, so the function must make no long one."""
    if is_large:
        return await asyncio.to_thread(function, *args, **kwargs)
    return function(*args, **kwargs)


def pieces[T: (bytes, str)](whole: T) -> Iterator[T]:
    """Each short enough for one call into C."""
    return (whole[start : start + MANY_BYTES] for start in range(0, len(whole), MANY_BYTES))
