"""A `tools/call` result, as the model, the user and an app each get it."""

import base64
import binascii

from switchboard.core import jsonio
from switchboard.core.jsonio import JsonObject
from tools.protocol import Output, ToolError

# Providers refuse an image whose base64 is longer than 5 MiB.
MAX_IMAGE_CHARACTERS = 5 << 20
MAX_IMAGES = 8
MAX_APP_CHARACTERS = 4 << 20
# The type comes from the bytes, since a provider refuses a whole chat over one wrong label.
SIGNATURES = {b"\x89PNG\r\n\x1a\n": "png", b"\xff\xd8\xff": "jpeg", b"GIF8": "gif"}


def output_of(result: JsonObject, *, for_app: bool) -> Output:
    texts: list[str] = []
    images: list[str] = []
    blocks = result.get("content", [])
    for block in blocks:
        if block["type"] != "image":
            texts.append(_text_of(block))
        elif len(images) == MAX_IMAGES or len(block["data"]) > MAX_IMAGE_CHARACTERS:
            texts.append("[An image was left out: it is too large, or one too many.]")
        elif url := _data_url(block["data"]):
            images.append(url)
        else:
            texts.append("[An image was left out: it is not a PNG, JPEG, GIF or WebP.]")
    structured = result.get("structuredContent")
    # Beside text it is a repeat, or is meant for the tool's page.
    if structured is not None and not any(block.get("text") for block in blocks):
        texts.append(jsonio.dumps(structured))
    text = "\n\n".join(texts)
    if result.get("isError"):
        raise ToolError(text or "The tool failed, and did not say why.")
    return Output(text, images, app=_for_app(result) if for_app else None)


def _text_of(block: JsonObject) -> str:
    match block:
        case {"type": "text", "text": str(text)}:
            return text
        case {"type": "resource", "resource": {"text": str(text), "uri": uri}}:
            return f"[{uri}]\n{text}"
        case {"type": "resource", "resource": {"uri": uri}}:
            return f"[The file {uri} was left out: it is not text.]"
        case {"type": "resource_link", "name": name, "uri": uri}:
            return f"[{name}]({uri}) {block.get('description', '')}".rstrip()
    return f"[Content of the type {block['type']} was left out.]"


def _data_url(data: str) -> str | None:
    try:
        content = base64.b64decode(data)
    except binascii.Error, ValueError:
        return None
    kind = next((kind for start, kind in SIGNATURES.items() if content.startswith(start)), None)
    if content[:4] == b"RIFF" and content[8:12] == b"WEBP":
        kind = "webp"
    return kind and f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def _for_app(result: JsonObject) -> JsonObject:
    if len(jsonio.dumps(result)) > MAX_APP_CHARACTERS:
        text = f"The result is larger than the {MAX_APP_CHARACTERS >> 20} MiB that an app can be given."
        result = {"isError": True, "content": [{"type": "text", "text": text}]}
    return {"result": result}
