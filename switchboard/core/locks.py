import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import connection

from switchboard.core.datadir import locked


@contextmanager
def alone(job: str) -> Iterator[None]:
    """Keep out every other process that does this job on this database, on any host."""
    if connection.vendor != "postgresql":
        with locked(settings.DATA_DIR / f"{job}.lock"):
            yield
        return
    number = zlib.crc32(f"switchboard {job}".encode())
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [number])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [number])
