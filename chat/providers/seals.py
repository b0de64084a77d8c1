"""Lets a gateway client keep a provider's opaque data, in the signature of a thinking block.

A seal names the issuer, so that the data goes back to nobody else. It is signed, since what it
holds enters a request without passing the hooks.
"""

from dataclasses import dataclass, field
from typing import Any

import orjson
from django.core import signing

from chat.parts import Reasoning, Replay
from switchboard.core.jsonio import JsonObject, clean_text

THINKING_BLOCKS = {"thinking": "signature", "redacted_thinking": "data"}


@dataclass(slots=True)
class Sealed:
    """What a block stands for: reasoning, and the data of the text before it and of the call after it."""

    reasoning: list[Reasoning] = field(default_factory=list)
    text: Replay | None = None
    call: Replay | None = None


def _signer(shown: str) -> signing.Signer:
    """A seal fits only the text that was shown with it, so a block that anyone has edited is left out."""
    return signing.Signer(salt=f"chat.providers.seals:{clean_text(shown)}")


def _sign(value: JsonObject, shown: str = "") -> str:
    return _signer(shown).sign(signing.b64_encode(orjson.dumps(value)).decode())


def signature_of(replay: Replay, thinking: str = "") -> str:
    """For a block that shows the reasoning's text, if it has any."""
    return _sign({"replay": replay}, thinking)


def hidden(sealed: Sealed) -> str:
    """For a redacted block that carries what had no block of its own."""
    reasoning = [{"text": part.text, "replay": part.replay} for part in sealed.reasoning]
    return _sign({"reasoning": reasoning, "text": sealed.text, "call": sealed.call})


def opened(block: JsonObject) -> Sealed:
    """A block that this server did not seal has no known issuer, and stands for nothing."""
    seal, text = block.get(THINKING_BLOCKS[block["type"]]), block.get("thinking", "")
    if not (isinstance(seal, str) and isinstance(text, str)):
        return Sealed()
    try:
        held: dict[str, Any] = orjson.loads(signing.b64_decode(_signer(text).unsign(seal).encode()))
    except signing.BadSignature:
        return Sealed()
    if "replay" in held:
        return Sealed([Reasoning(text=text, replay=held["replay"])])
    return Sealed([Reasoning(**each) for each in held["reasoning"]], held["text"], held["call"])
