"""The values of an extension's settings. Secrets are write-only, and bound to where they are sent."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _
from yarl import URL

from extensions.errors import InvalidSettings
from extensions.manifest import Connection, Manifest, Setting
from extensions.models import Configurable, Extension, Preference
from extensions.runtimes.sidecar.entry import Url
from switchboard.core import secrets
from switchboard.core.jsonio import JsonObject
from switchboard.core.outbound import check_base_url


@dataclass(frozen=True, slots=True)
class Settings:
    """As one user has them: their own values, and the admin's."""

    manifest: Manifest
    extension: Extension
    preference: Preference

    def values(self) -> JsonObject:
        return {
            name: self._value(name) for name, each in self.manifest.settings.items() if each.type != "secret"
        }

    def secrets_set(self) -> dict[str, bool]:
        settings = self.manifest.settings.items()
        return {name: self._holds_secret(name) for name, each in settings if each.type == "secret"}

    def secret(self, name: str) -> str | None:
        return (
            secrets.decrypt(self._holder(name).secrets[name]["value"]) if self._holds_secret(name) else None
        )

    def base_url(self, connection: Connection) -> str | None:
        try:
            return connection.url or check_base_url(self._value(connection.url_setting or "") or "")
        except ValueError:
            return None

    def is_entered_by_admin(self, connection: Connection) -> bool:
        name = connection.url_setting
        return bool(name and self._holder(name) is self.extension and self._stored(name) is not None)

    def change(self, scope: str, changes: Mapping[str, Any]) -> None:
        """Apply all or none, for the caller to save. None, or an empty secret, goes back to the default."""
        if problems := {
            name: text for name, value in changes.items() if (text := self._problem(scope, name, value))
        }:
            raise InvalidSettings(problems)
        # Secrets last, so that each is bound to the address that is saved with it.
        for name in sorted(changes, key=lambda name: self.manifest.settings[name].type == "secret"):
            holder, value = self._holder(name), changes[name]
            holder.settings.pop(name, None)
            holder.secrets.pop(name, None)
            if self.manifest.settings[name].type != "secret":
                holder.settings |= {} if value is None else {name: value}
            elif value and value.strip():
                holder.secrets[name] = {
                    "value": secrets.encrypt(value.strip()),
                    "origins": self._origins(name),
                }
        self.drop_unbound_secrets(self.extension if scope == "admin" else self.preference)

    def drop_unbound_secrets(self, holder: Configurable) -> bool:
        """Clear each secret whose address has changed. Return whether there was one."""
        unbound = [
            name for name, stored in holder.secrets.items() if stored["origins"] != self._origins(name)
        ]
        for name in unbound:
            del holder.secrets[name]
        return bool(unbound)

    def _holder(self, name: str) -> Configurable:
        return self.extension if self.manifest.settings[name].scope == "admin" else self.preference

    def _stored(self, name: str) -> Any:
        """None also where a newer release has changed the setting's type or choices."""
        value = self._holder(name).settings.get(name)
        return None if self.manifest.settings[name].problem_with(value) else value

    def _value(self, name: str) -> Any:
        stored = self._stored(name)
        return self.manifest.settings[name].default if stored is None else stored

    def _holds_secret(self, name: str) -> bool:
        stored = self._holder(name).secrets.get(name)
        return bool(stored and stored["origins"] == self._origins(name))

    def _origins(self, secret: str) -> list[str]:
        connections = self.manifest.connections.values()
        urls = [self.base_url(each) for each in connections if secret in each.credential_settings]
        if isinstance(sidecar := self.manifest.sidecar, Url):
            urls.append(str(sidecar.url))
        return sorted({str(URL(url).origin()) for url in urls if url})

    def _problem(self, scope: str, name: str, value: Any) -> str | None:
        setting: Setting | None = self.manifest.settings.get(name)
        if setting is None:
            return _("is not a setting of this extension")
        if setting.scope != scope:
            return (
                _("is filled in by an admin") if setting.scope == "admin" else _("is filled in by each user")
            )
        if value is None:
            return None
        if problem := setting.problem_with(value):
            return problem
        in_header = any(each.secret == name for each in self.manifest.connections.values())
        if in_header and not value.strip().isprintable():
            return _("must be one line, since it is sent in a header")
        if value and any(each.url_setting == name for each in self.manifest.connections.values()):
            try:
                check_base_url(value)
            except ValueError as error:
                return str(error)
        return None
