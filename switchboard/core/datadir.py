"""The data folder. Settings import this, so it cannot use Django."""

import fcntl
import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep out the other processes that share this data folder."""
    with path.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def claim(path: Path) -> bool:
    """Lock a file until this process ends, however it ends. False if another process has it."""
    descriptor = os.open(path, os.O_CREAT | os.O_RDWR, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        return False
    return True


def new_secret_key() -> str:
    return secrets.token_urlsafe(48)


def secret_keys_in(folder: Path) -> list[str]:
    """Made on first use. The first is the one in use; any others are left by a rotation that was cut off."""
    path = folder / "secret_key"
    if not (path.exists() and path.read_text().split()):
        with locked(folder / "secret_key.lock"):
            if not (path.exists() and path.read_text().split()):
                write_secret_keys(folder, [new_secret_key()])
    return path.read_text().split()


def write_secret_keys(folder: Path, keys: list[str]) -> None:
    """Readable by their owner alone, and on the disk before anything is encrypted with them."""
    with tempfile.NamedTemporaryFile("w", dir=folder, delete=False) as draft:
        draft.write("\n".join(keys))
        draft.flush()
        os.fsync(draft.fileno())
    Path(draft.name).replace(folder / "secret_key")
    directory = os.open(folder, os.O_RDONLY)
    os.fsync(directory)
    os.close(directory)
