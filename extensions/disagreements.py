"""What is wrong between the fields of a manifest, each of which is right in itself."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from extensions import permissions
from extensions.runtimes.sidecar.entry import read_entry

if TYPE_CHECKING:
    from extensions.manifest import Connection, Setting


def disagreements_in(fields: Mapping[str, Any]) -> Iterator[str]:
    """A field that is wrong in itself is absent, and nothing is said of it."""
    tools, granted = fields.get("tools", []), fields.get("permissions")
    optional = fields.get("optional_dependencies", {})
    yield from _misplaced_modes(fields)
    for kind, names in [
        ("tools", [t.name for t in tools]),
        ("surfaces", [s.id for s in fields.get("surfaces", [])]),
    ]:
        yield from (
            f"{kind}: {name} is declared more than once" for name, n in Counter(names).items() if n > 1
        )
    for index, tool in enumerate(tools):
        if "tier" in fields and tool.tier not in (None, fields["tier"]):
            yield f"tools[{index}].tier: must be the extension's own tier, {fields['tier']}"
        named = {*re.findall(r"\{(\w+)\}", tool.approval.question), *tool.approval.warnings}
        for name in sorted(named - set(tool.parameters.get("properties", {}))):
            yield f"tools[{index}].approval: {name} is not one of its parameters"
        if tool.needs and tool.needs not in optional:
            yield f"tools[{index}].needs: {tool.needs} is not in optional_dependencies"
    if fields.get("tier") == "sidecar" and "entry" in fields:
        try:
            read_entry(fields["entry"], may_be_image=fields.get("protocol") == "http")
        except ValueError as error:
            yield f"entry: {error}"
    for event in fields.get("hooks", {}):
        if granted is not None and not permissions.allows_event(granted, event):
            yield f"hooks.{event}: needs the permission events:{event}"
    for index, permission in enumerate(granted or []):
        kind, _, subject = permission.partition(":")
        section = {"net": "connections", "tools": "dependencies"}.get(kind, "")
        is_exempt = kind == "tools" and subject in (*optional, fields.get("id"))
        if section in fields and subject not in fields[section] and not is_exempt:
            yield f"permissions[{index}]: {subject} is not in {section}"
    if "settings" in fields:
        for name, connection in fields.get("connections", {}).items():
            yield from (
                f"connections.{name}.{each}" for each in _misused_settings(connection, fields["settings"])
            )


def _misplaced_modes(fields: Mapping[str, Any]) -> Iterator[str]:
    modes = fields.get("modes", [])
    if modes and (fields.get("tier") == "starlark" or fields.get("protocol") == "mcp"):
        yield "modes: only a browser extension or a sidecar has them"
    if modes and "surfaces" in fields:
        own = [surface.id for surface in fields["surfaces"]]
        yield from (
            f"modes: {each} is not in surfaces" for each in modes if "/" not in each and each not in own
        )
        yield from (f"modes: must list {each}, or it could never open" for each in own if each not in modes)


def _misused_settings(connection: Connection, settings: Mapping[str, Setting]) -> Iterator[str]:
    signing_in = connection.sign_in.fields.values() if connection.sign_in else []
    for field, name, types in [
        ("url_setting", connection.url_setting, ["string"]),
        ("ca_setting", connection.ca_setting, ["string"]),
        ("client_certificate_setting", connection.client_certificate_setting, ["string"]),
        ("secret", connection.secret, ["secret"]),
        ("client_key", connection.client_key, ["secret"]),
        *(("sign_in.fields", each, ["string", "secret"]) for each in signing_in),
    ]:
        if name and not (name in settings and settings[name].type in types):
            yield f"{field}: must name a setting of the type " + " or ".join(f'"{each}"' for each in types)
    if (authority := settings.get(connection.ca_setting or "")) and authority.default:
        yield "ca_setting: must have no default, or the package would choose whom the server trusts"
    credentials = [settings[name] for name in connection.credential_settings if name in settings]
    if any((each.type, each.scope) == ("secret", "admin") for each in credentials):
        for field, name in [("url_setting", connection.url_setting), ("ca_setting", connection.ca_setting)]:
            if name and name in settings and settings[name].scope == "user":
                yield f"{field}: must have the scope admin, or a user could send the admin's secret anywhere"
