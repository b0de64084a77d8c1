"""Requests and answers that are large in one piece: texts, files, images, vectors and long streams."""

import base64
import io
import json
import random
from functools import partial

from PIL import Image

from tests.benchmarks.wide.vendors import prose, rest_turn, socket_turn, v1_request, vendor_for
from tests.support.files import upload
from tests.support.model import raw

DIMENSIONS = 1536
HELLO = [{"role": "user", "content": "Hello"}]


def long_message(bench, vendor, socket):
    text = prose(100_000 * bench.scale)
    time = partial(bench.time, "Send one long message", size=f"{len(text):,} characters")
    time("socket", work=lambda: socket_turn(socket, vendor, text))
    time("REST", work=lambda: rest_turn(bench, vendor, text))
    body = {"model": vendor.model, "messages": [{"role": "user", "content": text}]}
    time("/v1/chat/completions", work=v1_request(bench, "chat/completions", **body))


def attachments(bench, vendor, socket):
    Image.effect_noise((1600, 1200), 12).convert("RGB").save(photo := io.BytesIO(), "JPEG", quality=80)
    contents = {"200 KB files": ("notes.txt", prose(170_000).encode()), "photos": ("a.jpg", photo.getvalue())}
    for what, (name, content) in contents.items():
        chat, count, file = bench.user.new_chat(), 2 * bench.scale, upload(bench.user, name, content)
        for _ in range(count):
            rest_turn(bench, vendor, "Look at this.", chat, files=[file])
        turn = partial(socket_turn, socket, vendor, "Compare them.", conversation_id=chat)
        bench.time(f"Turn after {what} were attached", "socket", f"{count} files", turn)
        assert len(vendor.received) > count * 170_000


def images(bench, vendor):
    pictures = [base64.b64encode(random.randbytes(750_000)).decode() for _ in range(2 * bench.scale)]
    forms = {
        "chat/completions": lambda data: {
            "type": "image_url",
            "image_url": {"url": f"data:image/png;base64,{data}"},
        },
        "messages": lambda data: {
            "type": "image",
            "source": {"type": "base64", "media_type": "image/png", "data": data},
        },
    }
    for route, form in forms.items():
        content = [{"type": "text", "text": prose(200)}, *map(form, pictures)]
        post = v1_request(bench, route, model=vendor.model, messages=[{"role": "user", "content": content}])
        bench.time(f"Send images, to {vendor.kind}", f"/v1/{route}", f"{len(pictures)} MB", post, repeats=3)
        assert all(picture.encode() in vendor.received for picture in pictures)


def embeddings(bench, vendor):
    count, vector = (
        200 * bench.scale,
        json.dumps([round(random.uniform(-1, 1), 9) for _ in range(DIMENSIONS)]),
    )
    data = ",".join(f'{{"object": "embedding", "index": {n}, "embedding": {vector}}}' for n in range(count))
    reply = raw(f'{{"object": "list", "data": [{data}]}}'.encode(), content_type="application/json")
    for encoding in ("float", "base64"):
        vendor.server.script(*[reply] * 3)
        body = {"model": vendor.model, "input": [prose(400)] * count, "encoding_format": encoding}
        post = v1_request(bench, "embeddings", b'"index":%d' % (count - 1), **body)
        bench.time(
            f"Embeddings that come as floats, as {encoding}", "/v1/embeddings", f"{count:,} texts", post, 3
        )


def long_answer(bench, vendor, socket):
    """It comes all at once, as from a cache or a proxy that has held it back."""
    count = 2000 * bench.scale
    vendor.plays(vendor.reply([*(f"{n} " for n in range(count - 1)), "Done."]))
    time = partial(bench.time, f"Long answer, from {vendor.kind}", size=f"{count:,} chunks", repeats=3)
    time("socket", work=lambda: socket_turn(socket, vendor, "Hello"))
    route = "messages" if vendor.kind == "anthropic" else "chat/completions"
    time(f"/v1/{route}", work=v1_request(bench, route, model=vendor.model, messages=HELLO, stream=True))
    if vendor.kind == "openai":
        time("REST", work=lambda: rest_turn(bench, vendor, "Hello"))
        time(
            "/v1/messages",
            work=v1_request(bench, "messages", model=vendor.model, messages=HELLO, stream=True),
        )
        time(f"/v1/{route}, not streamed", work=v1_request(bench, route, model=vendor.model, messages=HELLO))


def run(bench):
    socket = bench.user.socket()
    with vendor_for(bench, "openai") as vendor:
        long_message(bench, vendor, socket)
        attachments(bench, vendor, socket)
        images(bench, vendor)
        embeddings(bench, vendor)
        long_answer(bench, vendor, socket)
    with vendor_for(bench, "anthropic") as vendor:
        images(bench, vendor)
        long_answer(bench, vendor, socket)
    for kind in ("responses", "commandcode-private"):
        with vendor_for(bench, kind) as vendor:
            long_answer(bench, vendor, socket)
