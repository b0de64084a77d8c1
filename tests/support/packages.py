"""Extension packages, written as an author would write them."""

import io
import json
import uuid
import zipfile


def manifest(**fields):
    defaults = {"name": "Test extension", "version": "1.0.0", "tier": "browser", "entry": "main.js"}
    return {"id": f"test-{uuid.uuid4().hex[:8]}", **defaults, **fields}


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    buffer.seek(0)
    return buffer


def zip_package(script="", files=None, **fields):
    return zipped({"manifest.json": json.dumps(manifest(**fields)), "main.js": script, **(files or {})})


def install_own(user, script="", **fields):
    """As the settings dialog does, once the user has consented."""
    return user.post("extensions", data={"consent": "true"}, files={"file": zip_package(script, **fields)})


def listed(user, extension_id, **query):
    extensions = user.get("extensions", params=query).json()["results"]
    return next((each for each in extensions if each["id"] == extension_id), None)


def write_package(parent, script="", files=None, **fields):
    """Write a package's folder, and return it. The folder is named after the extension's id."""
    content = manifest(**fields)
    folder = parent / uuid.uuid4().hex[:8] / content["id"]
    for path, text in {"manifest.json": json.dumps(content), "main.js": script, **(files or {})}.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    return folder
