"""Each server gets an empty database: SQLite, or one on the PostgreSQL that TEST_POSTGRES_URL names.

Each is a copy of one that has been migrated, since migrating takes longer than most tests.
"""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
import uuid
from functools import cache
from pathlib import Path

import psycopg

ROOT = Path(__file__).resolve().parents[2]
SQLITE = "switchboard.sqlite3"


def new_database(postgres=None, is_empty=False):
    """The environment that selects it."""
    if not (postgres := postgres or os.environ.get("TEST_POSTGRES_URL")):
        return {}
    name, template = f"switchboard_{uuid.uuid4().hex}", f"template_{_schema_digest()}"
    with psycopg.connect(f"{postgres}/postgres", autocommit=True) as connection:
        connection.execute("SELECT pg_advisory_lock(1)")
        if not connection.execute("SELECT 1 FROM pg_database WHERE datname = %s", [template]).fetchone():
            connection.execute(f"CREATE DATABASE {template}")
            with tempfile.TemporaryDirectory() as folder:
                _migrate(folder, f"{postgres}/{template}")
        connection.execute(f"CREATE DATABASE {name} TEMPLATE {'template1' if is_empty else template}")
    return {"DATABASE_URL": f"{postgres}/{name}"}


def copy_sqlite_into(data_dir):
    template = ROOT / ".cache" / f"{_schema_digest()}.sqlite3"
    if not template.exists():
        template.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=template.parent) as folder:
            _migrate(folder, "")
            Path(folder, SQLITE).replace(template)
    data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    shutil.copy(template, data_dir / SQLITE)


@cache
def _schema_digest():
    files = [ROOT / "requirements.txt", ROOT / "switchboard" / "settings.py"]
    for package in ("switchboard", "tools", "extensions", "chat"):
        files += sorted((ROOT / package).rglob("migrations/*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:16]


def _migrate(folder, url):
    environment = os.environ | {"SWITCHBOARD_DATA_DIR": folder, "DATABASE_URL": url}
    command = [sys.executable, ROOT / "manage.py", "migrate", "--skip-checks", "--verbosity=0"]
    subprocess.run(command, env=environment, check=True)
