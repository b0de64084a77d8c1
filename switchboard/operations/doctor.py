"""Tries each thing that the server depends on, and changes none of them."""

import asyncio
import shutil
import uuid
from collections.abc import Callable, Iterator
from functools import partial

from django.apps import apps
from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from chat.models import Provider, ProviderKey
from chat.providers import catalog, kinds
from chat.providers.discovery import discover
from extensions.models import Extension
from extensions.runtimes.sidecar.supervisor import try_out
from switchboard.core import peers
from switchboard.core.errors import Invalid
from switchboard.operations import stored_secrets

LOW_DISK_BYTES = 200 << 20

# It returns what it found, or raises.
Check = tuple[str, Callable[[], str]]


def foundations() -> Iterator[Check]:
    yield "Data folder", _data_folder
    yield "Database", database
    yield "Redis", _redis
    yield "File storage", _file_storage


def stored() -> Iterator[Check]:
    """These need a database that works."""
    yield "Secret key", _secret_key
    for provider in Provider.objects.filter(is_enabled=True).exclude(kind=kinds.LOOPBACK).order_by("name"):
        keys: list[ProviderKey | None] = [*provider.keys.all()]
        for key in keys or [None]:
            yield f"Provider {provider}" + (f", {key}" if key else ""), partial(_provider, provider, key)
    shared = Extension.objects.filter(owner=None, is_enabled=True).select_related("release").order_by("slug")
    for extension in shared:
        if extension.release and extension.release.manifest.tier == "sidecar":
            yield f"Sidecar {extension.slug}", partial(_sidecar, extension)


def database() -> str:
    executor = MigrationExecutor(connection)
    if plan := executor.migration_plan(executor.loader.graph.leaf_nodes()):
        raise Invalid(f"{len(plan)} migrations have yet to run. `serve` runs them.")
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("PRAGMA quick_check(1)")
            if (verdict := cursor.fetchone()[0]) != "ok":
                raise Invalid(f"It is damaged: {verdict}")
    return f"{connection.display_name} {'.'.join(map(str, connection.get_database_version()))}"


def _data_folder() -> str:
    if (free := shutil.disk_usage(settings.DATA_DIR).free) < LOW_DISK_BYTES:
        raise Invalid(f"{settings.DATA_DIR} has only {free >> 20} MiB free.")
    return f"{settings.DATA_DIR}, with {free / (1 << 30):.1f} GiB free"


def _redis() -> str:
    if not settings.REDIS_URL:
        return "not set, so only one process may serve"
    if strangers := peers.with_another_key():
        raise Invalid(
            f"{', '.join(strangers)} has another secret key. Set SWITCHBOARD_SECRET_KEY everywhere."
        )
    return f"{len(peers.others())} processes are serving"


def _file_storage() -> str:
    content = uuid.uuid4().hex
    name = default_storage.save(f"doctor-{content}", ContentFile(content.encode()))
    try:
        with default_storage.open(name) as file:
            if file.read().decode() != content:
                raise Invalid("What was written is not what was read.")
    finally:
        default_storage.delete(name)
    return "S3" if settings.S3_URL else "in the data folder"


def _secret_key() -> str:
    readable, unreadable = stored_secrets.count(apps)
    if unreadable:
        raise Invalid(f"It cannot read {unreadable} of the {readable + unreadable} stored secrets.")
    return f"reads all {readable} stored secrets"


def _provider(provider: Provider, key: ProviderKey | None) -> str:
    _, listings = discover([catalog.upstream_of(provider, key)], provider.named_models())
    return f"lists {len(listings)} models"


def _sidecar(extension: Extension) -> str:
    if extension.trouble:
        raise Invalid(extension.trouble.partition("\n")[0])
    if not extension.release or extension.release.manifest.protocol != "http":
        return "the server has had no trouble with this MCP server"
    if problem := asyncio.run(try_out(extension.release)):
        raise Invalid(problem)
    return "answers"
