"""Each user's recent archives, so that a large project is sent once. Only a sandbox ever unpacks one."""

from pathlib import Path
from typing import BinaryIO

MAX_LAYER_BYTES = 128 << 20
MAX_TOTAL_BYTES = 1 << 30
MAX_LAYERS = 1000


class Refusal(Exception):
    """The text is for the user."""


class Layers:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def has(self, user: str, name: str) -> bool:
        return self._path(user, name).exists()

    def open(self, user: str, name: str) -> BinaryIO:
        self._path(user, name).touch()
        return self._path(user, name).open("rb")

    def append(self, user: str, name: str, offset: int, piece: bytes, is_last: bool) -> None:
        if offset + len(piece) > MAX_LAYER_BYTES:
            raise Refusal(f"The project is larger than {MAX_LAYER_BYTES >> 20} MiB, compressed.")
        draft = self._path(user, name).with_suffix(".part")
        with draft.open("ab" if offset else "wb") as file:
            if file.tell() != offset:
                raise Refusal("The copy of the project was interrupted. Try again.")
            file.write(piece)
        if is_last:
            draft.replace(self._path(user, name))
        self._forget_oldest()

    def _path(self, user: str, name: str) -> Path:
        return self._folder / f"{user}-{name}"

    def _forget_oldest(self) -> None:
        total = 0
        newest_first = sorted(self._folder.iterdir(), key=lambda path: -path.stat().st_mtime)
        for count, path in enumerate(newest_first):
            total += path.stat().st_size
            if total > MAX_TOTAL_BYTES or count >= MAX_LAYERS:
                path.unlink()
