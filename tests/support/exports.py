"""Small exports, written as each product writes them, and a user bringing one."""

import io
import json
import zipfile

from PIL import Image

from tests.support.client import ok
from tests.support.server import eventually

# 2024-01-01T00:00:00Z
EPOCH = 1_704_067_200


def png(colour="teal"):
    picture = io.BytesIO()
    Image.new("RGB", (48, 32), colour).save(picture, "PNG")
    return picture.getvalue()


def zip_of(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content if isinstance(content, str | bytes) else json.dumps(content))
    return packed.getvalue()


def gpt_node(parent, role, content, *, at=0, name=None, **more):
    content = content if isinstance(content, dict) else {"content_type": "text", "parts": [content]}
    author = {"role": role, "name": name}
    return {
        "parent": parent,
        "message": {"author": author, "content": content, "create_time": EPOCH + at, **more},
    }


def gpt_chat(title, *texts, **nodes):
    """The texts take turns, as the nodes m0, m1 and so on."""
    mapping = {"root": {"parent": None, "message": None}}
    for number, text in enumerate(texts):
        parent = f"m{number - 1}" if number else "root"
        mapping[f"m{number}"] = gpt_node(parent, ("user", "assistant")[number % 2], text, at=number)
    mapping |= nodes
    times = {"create_time": EPOCH, "update_time": EPOCH + len(mapping)}
    return {
        "conversation_id": title,
        "title": title,
        **times,
        "current_node": [*mapping][-1],
        "mapping": mapping,
    }


def gpt_image(asset, *texts):
    pointer = {"content_type": "image_asset_pointer", "asset_pointer": f"sediment://{asset}"}
    return {"content_type": "multimodal_text", "parts": [pointer, *texts]}


def upload(user, content, name="export.zip", piece=4 << 20):
    """Send a file as the page does, and return its import."""
    content = content if isinstance(content, bytes) else json.dumps(content).encode()
    job = ok(user.post("imports", json={"name": name, "size": len(content)}))
    for offset in range(0, len(content), piece):
        path = f"imports/{job['id']}/content?offset={offset}"
        job = ok(user.put(path, content=content[offset : offset + piece]))
    return job


def ended(user, job, seconds=60):
    def check():
        current = ok(user.get(f"imports/{job['id']}"))
        return current["status"] in ("done", "failed") and current

    return eventually(check, seconds)
