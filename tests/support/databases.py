"""Each server gets an empty database: SQLite, or one on the PostgreSQL that TEST_POSTGRES_URL names."""

import os
import uuid

import psycopg


def new_database():
    """The environment that selects it."""
    if not (postgres := os.environ.get("TEST_POSTGRES_URL")):
        return {}
    name = f"switchboard_{uuid.uuid4().hex}"
    with psycopg.connect(f"{postgres}/postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return {"DATABASE_URL": f"{postgres}/{name}"}
