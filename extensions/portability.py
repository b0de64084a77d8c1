"""What a user takes along of their extensions: choices, settings, stored values and their own packages.

Never a secret.
"""

import io
import zipfile
from collections.abc import Iterator
from typing import IO, Any

import orjson
from django.db import transaction
from django.db.models import Q
from django.utils.translation import gettext as _
from pydantic import BaseModel

from extensions import personal, records, registry, storage
from extensions.models import Extension, Preference, ReleaseFile, StoredRecord, StoredValue
from extensions.package import read_zip
from switchboard.accounts.models import User
from switchboard.core import config, jsonio
from switchboard.core.errors import Conflict, InvalidJson

# The values, and room for their keys.
MAX_STORAGE_FILE_BYTES = 2 * storage.MAX_BYTES
MAX_RECORDS_FILE_BYTES = records.MAX_BYTES + records.MAX_RECORDS * 2 * records.MAX_SUMMARY_BYTES


class ExtensionRecord(BaseModel):
    id: str
    is_own: bool = False
    is_enabled: bool = True
    settings: dict[str, Any] = {}
    # Members of the archive.
    storage: str | None = None
    records: str | None = None
    package: str | None = None


def exported(user: User) -> Iterator[tuple[ExtensionRecord, dict[str, bytes]]]:
    """Each extension that holds anything of the user's, with the members that its record names."""
    preferences = {each.extension_id: each for each in Preference.objects.filter(user=user)}
    values = StoredValue.objects.filter(user=user)
    used = Q(pk__in=preferences) | Q(pk__in=values.values("extension")) | Q(pk__in=personal.own_of(user))
    used |= Q(pk__in=StoredRecord.objects.filter(user=user).values("extension"))
    for extension in Extension.objects.filter(used).order_by("slug"):
        preference = preferences.get(extension.pk) or Preference()
        record = ExtensionRecord(
            id=extension.slug,
            is_own=bool(extension.owner_id),
            is_enabled=preference.is_enabled,
            settings=preference.settings,
        )
        folder, members = f"extensions/{'own' if record.is_own else 'shared'}/{extension.slug}", {}
        if stored := values.filter(extension=extension).order_by("key").values_list("key", "value_json"):
            record.storage = f"{folder}.json"
            pairs = ",\n".join(f"{jsonio.dumps(key)}:{value}" for key, value in stored)
            members[record.storage] = f"{{{pairs}}}".encode()
        if lines := b"".join(records.exported(user, extension)):
            record.records = f"{folder}.jsonl"
            members[record.records] = lines
        if record.is_own and extension.release_id:
            record.package = f"{folder}.zip"
            members[record.package] = _zipped(extension)
        yield record, members


def _zipped(extension: Extension) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as package:
        for file in ReleaseFile.objects.filter(release=extension.release_id).order_by("path"):
            package.writestr(file.path, bytes(file.content))
    return packed.getvalue()


def restore_package(user: User, record: ExtensionRecord, file: IO[bytes]) -> bool:
    """It arrives switched off, since opening a file is no consent to run the code in it."""
    package = read_zip(file)
    if package.manifest.id != record.id or personal.own_of(user).filter(slug=record.id).exists():
        return False
    with transaction.atomic():
        extension = personal.install(user, package).extension
        Preference.objects.update_or_create(user=user, extension=extension, defaults={"is_enabled": False})
    return True


@transaction.atomic
def restore(user: User, record: ExtensionRecord, values_json: bytes, record_lines: bytes) -> bool:
    """Add the settings and data that the user does not have here. Return whether there were any."""
    personal.lock(user)
    for installed in registry.installed_for(user.pk):
        # A user's own extension never inherits what a shared one kept, nor the other way round.
        if (installed.extension.slug, bool(installed.extension.owner_id)) == (record.id, record.is_own):
            return (
                _restore_preference(installed, record)
                | _restore_values(user, installed, values_json)
                | records.restore(user, installed.extension, record_lines)
            )
    raise Conflict(_("You do not have this extension here. Import the archive again once you do."))


def _restore_preference(installed: registry.Installed, record: ExtensionRecord) -> bool:
    preference, declared = installed.preference, installed.manifest.settings
    changes = {
        name: value
        for name, value in record.settings.items()
        if name in declared
        and name not in preference.settings
        and (declared[name].scope == "user" and declared[name].type != "secret")
        and not declared[name].problem_with(value)
    }
    switches_off = preference._state.adding and not record.is_enabled
    if changes or switches_off:
        installed.settings.change("user", changes)
        preference.is_enabled = preference.is_enabled and not switches_off
        preference.save()
        config.changed()
    return bool(changes or switches_off)


def _restore_values(user: User, installed: registry.Installed, values_json: bytes) -> bool:
    try:
        given = orjson.loads(values_json).items()
    except ValueError, AttributeError:
        raise InvalidJson(_("Its stored values are not a JSON object.")) from None
    present = set(storage.keys(user.pk, installed.extension))
    new = {jsonio.clean_text(key): jsonio.clean(value) for key, value in given if key not in present}
    storage.change_for(user, installed.extension, new)
    return bool(new)
