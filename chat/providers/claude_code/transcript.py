"""Writes our history as the transcript that the program resumes. None is ever used twice."""

from collections.abc import Sequence
from pathlib import Path
from uuid import uuid4

import orjson
from django.utils import timezone

from switchboard.core.jsonio import JsonObject

NAME = "transcript.jsonl"


def record_of(message: JsonObject, model_name: str = "") -> JsonObject:
    """From a message in the Messages format."""
    if message["role"] == "assistant":
        # The program joins messages that share an id, and drops the thinking of another model.
        message = {**message, "id": f"msg_{uuid4().hex}", "type": "message", "model": model_name}
    return {"type": message["role"], "message": message}


def write(home: Path, records: Sequence[JsonObject]) -> list[str]:
    """Return the id that each record got."""
    ids = [str(uuid4()) for _ in records]
    shared = {"sessionId": str(uuid4()), "timestamp": timezone.now().isoformat(timespec="milliseconds")}
    with (home / NAME).open("wb") as file:
        for record, own, parent in zip(records, ids, [None, *ids], strict=False):
            file.write(orjson.dumps({**record, **shared, "uuid": own, "parentUuid": parent}) + b"\n")
    return ids
