"""Reads an extension from a folder or a zip."""

import hashlib
import io
import json
import posixpath
import re
import stat
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from django.utils.translation import gettext as _

from extensions.errors import InvalidPackage
from extensions.manifest import Manifest, read_manifest
from extensions.runtimes.base import runtime_of
from switchboard.core import jsonio

MANIFEST = "manifest.json"
MAX_BYTES = 25 << 20
MAX_MANIFEST_BYTES = 1 << 20
MAX_FILES = 2000
MAX_PATH_LENGTH = 255
CLUTTER = {"__MACOSX", "Thumbs.db", "desktop.ini", "node_modules", "__pycache__"}


@dataclass(frozen=True, slots=True)
class Member:
    path: str
    is_plain_file: bool
    open: Callable[[], IO[bytes]]


@dataclass(frozen=True, slots=True)
class Package:
    manifest: Manifest
    files: dict[str, bytes]

    @property
    def digest(self) -> str:
        digest = hashlib.sha256()
        for path, content in sorted(self.files.items()):
            digest.update(f"{path}\0{len(content)}\0".encode() + content)
        return digest.hexdigest()


def read_path(path: Path, *, is_checked: bool = False) -> Package:
    """`is_checked` spares a folder its tier's own check, which may start a process."""
    try:
        if path.is_dir():
            return _package(_read(_members_of_folder(path, path)), is_checked)
        with path.open("rb") as file:
            return read_zip(file)
    except OSError as error:
        raise InvalidPackage(
            _("{filename} cannot be read: {strerror}.").format(
                filename=error.filename, strerror=error.strerror
            )
        ) from None


def read_zip(file: IO[bytes]) -> Package:
    try:
        with zipfile.ZipFile(file) as archive:
            files = _read(_members_of_zip(archive))
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, NotImplementedError) as error:
        raise InvalidPackage(_("This is not a zip that can be read: {error}.").format(error=error)) from None
    return _package(files)


def read_script(script: str, manifest: str) -> Package:
    """A pasted script. Without a manifest it gets one that asks for nothing."""
    if manifest.strip():
        fields = jsonio.parse_object(manifest.removeprefix("\ufeff"))
    elif registered := re.search(
        r"""Extensions\.register\(\s*\{[^{}]{0,200}?\bid['"]?\s*:\s*['"`]([^'"`]+)""", script
    ):
        fields = {"id": registered[1], "name": registered[1]}
    else:
        raise InvalidPackage(
            _("The script has no Extensions.register({id: ...}). Paste its manifest.json too.")
        )
    fields = {"version": "1.0.0", "tier": "browser", **fields, "entry": "main.js"}
    files = {MANIFEST: json.dumps(fields, indent=2, ensure_ascii=False), "main.js": script}
    return read_files({path: text.encode() for path, text in files.items()})


def read_files(files: dict[str, bytes]) -> Package:
    return _package(
        _read(Member(path, True, partial(io.BytesIO, content)) for path, content in files.items())
    )


def _is_clutter(name: str) -> bool:
    return name in CLUTTER or name.startswith(".")


def _members_of_folder(folder: Path, root: Path) -> Iterator[Member]:
    for path in folder.iterdir():
        if _is_clutter(path.name):
            continue
        mode = path.lstat().st_mode
        if stat.S_ISDIR(mode):
            yield from _members_of_folder(path, root)
        else:
            yield Member(path.relative_to(root).as_posix(), stat.S_ISREG(mode), partial(_open, path))


def _open(path: Path) -> IO[bytes]:
    return path.open("rb")


def _members_of_zip(archive: zipfile.ZipFile) -> Iterator[Member]:
    for info in archive.infolist():
        # Windows PowerShell writes backslashes.
        name = info.filename.replace("\\", "/")
        if name.startswith("/") or name[1:2] == ":" or ".." in name.split("/"):
            raise InvalidPackage(_("{filename} points outside the package.").format(filename=info.filename))
        path = posixpath.normpath(name)
        if name.endswith("/") or any(map(_is_clutter, path.split("/"))):
            continue
        if info.flag_bits & 1:
            raise InvalidPackage(_("This zip is protected by a password. Make it again without one."))
        # zipfile bounds what it inflates for these two methods only.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InvalidPackage(
                _("{path} is compressed in an unusual way. Make the zip again with Deflate.").format(
                    path=path
                )
            )
        yield Member(path, not stat.S_ISLNK(info.external_attr >> 16), partial(archive.open, info))


def _read(members: Iterable[Member]) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    room = MAX_BYTES
    for member in members:
        if not member.is_plain_file:
            raise InvalidPackage(
                _("{path} is a link or a special file, and only plain files are taken.").format(
                    path=member.path
                )
            )
        if member.path in files:
            raise InvalidPackage(_("{path} is in the package twice.").format(path=member.path))
        if len(member.path) > MAX_PATH_LENGTH or not member.path.isprintable():
            raise InvalidPackage(
                _("{path!r} is too long a path, or has unprintable characters.").format(path=member.path[:80])
            )
        if len(files) == MAX_FILES:
            raise InvalidPackage(_("The package has more than {limit:,} files.").format(limit=MAX_FILES))
        with member.open() as file:
            files[member.path] = file.read(room + 1)
        if (room := room - len(files[member.path])) < 0:
            raise InvalidPackage(_("The package holds more than {limit} MiB.").format(limit=MAX_BYTES >> 20))
    return files


def _package(files: dict[str, bytes], is_checked: bool = False) -> Package:
    # Zipping a folder, rather than its contents, puts everything inside it.
    if enclosing := posixpath.commonpath([posixpath.dirname(path) for path in files] or [""]):
        files = {path.removeprefix(f"{enclosing}/"): content for path, content in files.items()}
    if MANIFEST not in files:
        raise InvalidPackage(_("The package has no {name} at its top level.").format(name=MANIFEST))
    if len(files[MANIFEST]) > MAX_MANIFEST_BYTES:
        raise InvalidPackage(
            _("{name} is larger than {size} MiB.").format(name=MANIFEST, size=MAX_MANIFEST_BYTES >> 20)
        )
    manifest = read_manifest(files[MANIFEST])
    package = Package(manifest if manifest.tier == "sidecar" else _with_entry_file(manifest, files), files)
    if manifest.tier != "browser" and not is_checked:
        runtime_of(manifest).check(package)
    return package


def _with_entry_file(manifest: Manifest, files: dict[str, bytes]) -> Manifest:
    entry = posixpath.normpath(manifest.entry)
    if entry not in files:
        raise InvalidPackage(_("entry: {entry} is not in the package.").format(entry=manifest.entry))
    try:
        files[entry].decode()
    except UnicodeDecodeError:
        raise InvalidPackage(
            _("entry: {entry} is not UTF-8 text. Save it again as UTF-8.").format(entry=entry)
        ) from None
    return manifest.model_copy(update={"entry": entry})
