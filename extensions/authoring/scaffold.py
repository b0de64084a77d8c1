"""The files that a new extension starts from."""

import json
from pathlib import Path
from string import Template

from extensions.manifest import manifest_schema, read_manifest
from switchboard.core.errors import Conflict

HERE = Path(__file__).parent
TIERS = sorted(folder.name for folder in (HERE / "starters").iterdir())


def starter_files(extension_id: str, tier: str) -> dict[str, str]:
    name = extension_id.rpartition(".")[2].replace("-", " ").replace("_", " ").capitalize()
    return {
        path.name: Template(path.read_text()).safe_substitute(id=extension_id, name=name)
        for path in (HERE / "starters" / tier).iterdir()
        if path.is_file()
    }


def write_starter(folder: Path, extension_id: str, tier: str) -> None:
    files = starter_files(extension_id, tier)
    read_manifest(files["manifest.json"].encode())
    files["manifest.schema.json"] = json.dumps(manifest_schema(), indent=2) + "\n"
    if tier == "browser":
        files["switchboard.d.ts"] = (HERE / "switchboard.d.ts").read_text()
    if folder.exists():
        raise Conflict(f"{folder} exists already.")
    folder.mkdir(parents=True)
    for path, text in files.items():
        (folder / path).write_text(text)
