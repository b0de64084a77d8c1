"""Reads a provider's response, for every wire format and every door."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import suppress

from chat.providers import errors, sse
from chat.providers.decoding import Decoder
from chat.providers.http import Body
from chat.providers.types import Batch
from switchboard.core.errors import InvalidJson

# With more open streams than this, each waits between reads, so that one read takes several chunks
# and the work after it is done once for all of them.
FEW_STREAMS = 24
PAUSE_PER_STREAM = 0.0005
LONGEST_PAUSE = 0.06

_open: set[Body] = set()


async def read(
    request: Callable[[], Awaitable[Body]], decoder: Decoder, framing: type[sse.Splitter] = sse.Splitter
) -> AsyncGenerator[Batch]:
    """Yield each read's events. What arrived before a failure is yielded before it is raised."""
    body = await request()
    _open.add(body)
    splitter = framing()
    failure = None
    has_begun = False
    try:
        try:
            while chunk := await _next_chunk(body, decoder):
                _decode(splitter.feed(chunk), decoder)
                if decoder.is_over:
                    break
                batch = decoder.take()
                yield batch
                has_begun = has_begun or bool(batch)
                if has_begun and len(_open) > FEW_STREAMS and not decoder.reason:
                    await body.gather(min((len(_open) - FEW_STREAMS) * PAUSE_PER_STREAM, LONGEST_PAUSE))
            else:
                _decode_rest(splitter.close(), decoder)
        except errors.ProviderError as error:
            failure = error
        decoder.flush()
        if not failure and decoder.reason:
            decoder.finish(decoder.reason)
        yield decoder.take()
        if failure or not decoder.reason:
            raise failure or errors.CutOff(decoder.model.upstream)
        await _keep_connection(body)
    finally:
        _open.discard(body)
        body.close()


async def _next_chunk(body: Body, decoder: Decoder) -> bytes:
    try:
        return await body.read()
    except errors.CutOff, errors.TimedOut:
        # After the finish reason, only the usage can be missing.
        if decoder.reason:
            return b""
        raise


def _decode(payloads: list[bytes], decoder: Decoder) -> None:
    for payload in payloads:
        try:
            for document in sse.documents(payload):
                decoder.decode(document)
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError, InvalidJson) as error:
            raise errors.Unintelligible(decoder.model.upstream, payload.decode(errors="replace")) from error
        if decoder.is_over:
            return


def _decode_rest(payloads: list[bytes], decoder: Decoder) -> None:
    try:
        _decode(payloads, decoder)
    except errors.Unintelligible as error:
        # JSON that stops halfway is no fault of its own: the connection closed there.
        if not (isinstance(error.__cause__, ValueError) and payloads[-1].startswith((b"{", b"[D"))):
            raise


async def _keep_connection(body: Body) -> None:
    """A connection can serve another request only if this response is read to its very end."""
    if not body.has_ended:
        with suppress(TimeoutError, errors.ProviderError):
            async with asyncio.timeout(0.05):
                await body.read()
