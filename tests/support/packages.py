"""Extension packages, written as an author would write them."""

import json
import uuid


def manifest(**fields):
    defaults = {"name": "Test extension", "version": "1.0.0", "tier": "browser", "entry": "main.js"}
    return {"id": f"test-{uuid.uuid4().hex[:8]}", **defaults, **fields}


def write_package(parent, script="", files=None, **fields):
    """Write a package's folder, and return it. The folder is named after the extension's id."""
    content = manifest(**fields)
    folder = parent / uuid.uuid4().hex[:8] / content["id"]
    for path, text in {"manifest.json": json.dumps(content), "main.js": script, **(files or {})}.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    return folder
