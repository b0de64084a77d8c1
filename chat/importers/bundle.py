"""An export as people bring it: one JSON file, a ZIP, a ZIP zipped again, or an unpacked folder."""

import posixpath
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import IO

from django.conf import settings
from django.utils.translation import gettext as _

from chat.importers.errors import Unreadable

MAX_UNPACKED_BYTES = 50 << 30
MAX_MEMBERS = 250_000
# Chats shrink to about a fifth, and the most repetitive to a fiftieth. A bomb shrinks to a thousandth.
MAX_RATIO = 200
ALWAYS_FINE_BYTES = 32 << 20

READ_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OSError)

_CONVERSATIONS = re.compile(r"conversations(-\d+)?\.jsonl?", re.IGNORECASE)
_ASSET_ID = re.compile(r"file[-_][A-Za-z0-9]+")


@dataclass(frozen=True, slots=True)
class Member:
    path: str
    size: int
    open: Callable[[], IO[bytes]]

    @property
    def name(self) -> str:
        return posixpath.basename(self.path)

    def read(self) -> bytes:
        with self.open() as file:
            return file.read()


class Bundle:
    def __init__(self, members: list[Member]) -> None:
        self._members = {member.path: member for member in sorted(members, key=lambda each: each.path)}

    @cached_property
    def documents(self) -> list[Member]:
        """The files that may hold conversations."""
        members = list(self._members.values())
        named = [each for each in members if _CONVERSATIONS.fullmatch(each.name)]
        # Any deeper ones are files that a user once attached to a chat.
        top = min((each.path.count("/") for each in named), default=0)
        return [each for each in named if each.path.count("/") == top] or [
            each for each in members if each.name.lower().endswith((".json", ".jsonl", ".ndjson"))
        ]

    def beside(self, document: Member, path: str) -> Member | None:
        return self._members.get(posixpath.join(posixpath.dirname(document.path), path))

    def file(self, document: Member, path: str) -> Member | None:
        """By its path or, as ChatGPT refers to one, by the id that its name starts with."""
        return self.beside(document, path) or self._by_id.get(path)

    @cached_property
    def _by_id(self) -> dict[str, Member]:
        ids = ((_ASSET_ID.match(member.name), member) for member in self._members.values())
        return {found[0]: member for found, member in ids if found}


class _LoneFile(Bundle):
    @cached_property
    def documents(self) -> list[Member]:
        return list(self._members.values())


@contextmanager
def open_bundle(path: Path, name: str) -> Iterator[Bundle]:
    with ExitStack() as stack:
        try:
            bundle = _opened(path, name, stack)
        except (*READ_ERRORS, ValueError) as error:
            raise unreadable(error) from None
        if not bundle.documents:
            raise Unreadable(_("It holds no conversations.json, nor any other JSON file."))
        yield bundle


def unreadable(error: Exception) -> Unreadable:
    if isinstance(error, OSError) and error.strerror:
        return Unreadable(_("It cannot be read: %(cause)s.") % {"cause": error.strerror})
    return Unreadable(_("The ZIP is damaged or was not downloaded whole: %(cause)s.") % {"cause": error})


def _opened(path: Path, name: str, stack: ExitStack) -> Bundle:
    if path.is_dir():
        files = {each.relative_to(path).as_posix(): each for each in path.rglob("*") if each.is_file()}
        return Bundle([_on_disk(file, name) for name, file in files.items() if not _is_clutter(name)])
    file = stack.enter_context(path.open("rb"))
    if file.read(2) != b"PK":
        return _LoneFile([_on_disk(path, name)])
    size = path.stat().st_size
    members = _zipped(stack.enter_context(zipfile.ZipFile(file)), size)
    if not any(_CONVERSATIONS.fullmatch(member.name) for member in members):
        inner = [member for member in members if member.name.lower().endswith(".zip")]
        members += [each for member in inner[:100] for each in _nested(member, stack)]
        _check_size(members, size)
    return Bundle(members)


def _on_disk(path: Path, name: str) -> Member:
    return Member(name, path.stat().st_size, lambda: path.open("rb"))


def _nested(outer: Member, stack: ExitStack) -> list[Member]:
    # A member cannot seek back without being unpacked again from its start.
    copy = stack.enter_context(tempfile.TemporaryFile(dir=settings.DATA_DIR))  # noqa: SIM115
    with outer.open() as source:
        shutil.copyfileobj(source, copy)
    members = _zipped(stack.enter_context(zipfile.ZipFile(copy)), outer.size)
    return [Member(f"{outer.name}/{each.path}", each.size, each.open) for each in members]


def _zipped(archive: zipfile.ZipFile, size: int) -> list[Member]:
    entries = [each for each in archive.infolist() if not each.is_dir()]
    if any(each.flag_bits & 1 for each in entries):
        raise Unreadable(_("The ZIP has a password. Unpack it, and zip it again without one."))
    # Python bounds the output of these two methods only.
    if any(each.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for each in entries):
        raise Unreadable(_("The ZIP is compressed in an unusual way. Zip it again with Deflate."))
    members = [
        # Old versions of PowerShell separate folders with backslashes.
        Member(each.filename.replace("\\", "/"), each.file_size, partial(archive.open, each))
        for each in entries
    ]
    _check_size(members, size)
    return [member for member in members if not _is_clutter(member.path)]


def _check_size(members: list[Member], packed: int) -> None:
    """Python reads no more of a member than its stated size."""
    if len(members) > MAX_MEMBERS:
        raise Unreadable(_("The ZIP holds more than %(count)d files.") % {"count": MAX_MEMBERS})
    unpacked = sum(member.size for member in members)
    if unpacked > min(MAX_UNPACKED_BYTES, max(ALWAYS_FINE_BYTES, packed * MAX_RATIO)):
        raise Unreadable(
            _("The ZIP would unpack to %(size)d MiB, far more than an export of its size holds.")
            % {"size": unpacked >> 20}
        )


def _is_clutter(path: str) -> bool:
    return "__MACOSX" in path.split("/") or posixpath.basename(path).startswith("._")
