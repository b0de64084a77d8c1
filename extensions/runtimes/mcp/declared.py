"""Turns the tools that an MCP server lists into those of a manifest. An odd one never blocks the rest."""

import hashlib
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import orjson
from pydantic import ValidationError

from extensions.manifest import DOMAIN, ToolSection
from switchboard.core.jsonio import JsonObject
from tools.schemas import check_schema

MAX_TOOLS = 256
MAX_DESCRIPTION = 4000
MAX_DOMAINS = 50
TIMEOUT_SECONDS = 300
CSP_LISTS = ("connectDomains", "resourceDomains", "frameDomains", "baseUriDomains")
ADDRESS_NAME = re.compile(r"(?i:(^|_)(urls?|uris?|href|endpoint)$)|[a-z](Urls?|URLs?|Uris?)$")


def fingerprint(tool: ToolSection) -> str:
    """Covers all that the server says of a tool, whatever order it says it in."""
    fields = tool.model_dump(exclude={"timeout", "tier"})
    return hashlib.sha256(orjson.dumps(fields, option=orjson.OPT_SORT_KEYS)).hexdigest()[:32]


def ui_of(item: JsonObject) -> JsonObject:
    return _object(_object(item.get("_meta")).get("ui"))


def page_uri(tool: JsonObject) -> str | None:
    # The flat key is the older spelling.
    uri = ui_of(tool).get("resourceUri") or _object(tool.get("_meta")).get("ui/resourceUri")
    return uri if isinstance(uri, str) and uri.startswith("ui://") else None


def csp_of(page: JsonObject) -> JsonObject:
    """Only plain addresses, so that none can add a directive or allow everything."""
    asked = _object(ui_of(page).get("csp"))
    lists = {
        name: [each for each in asked[name] if isinstance(each, str) and re.fullmatch(DOMAIN, each)]
        for name in CSP_LISTS
        if isinstance(asked.get(name), list)
    }
    return {name: domains[:MAX_DOMAINS] for name, domains in lists.items() if domains}


def declare(listed: list[JsonObject], csps: Mapping[str, JsonObject]) -> tuple[list[ToolSection], list[str]]:
    """Also returns the names of those left out."""
    tools: dict[str, ToolSection] = {}
    left_out = []
    for each in listed:
        with suppress(ValidationError):
            if len(tools) < MAX_TOOLS and (tool := _declare(each, csps)).name not in tools:
                tools[tool.name] = tool
                continue
        left_out.append(str(each.get("name"))[:128])
    return sorted(tools.values(), key=lambda tool: tool.name), left_out


def _declare(listed: JsonObject, csps: Mapping[str, JsonObject]) -> ToolSection:
    description = str(listed.get("description") or listed.get("title") or "")
    parameters = _usable(_object(listed.get("inputSchema")))
    hints = {k: v for k, v in _object(listed.get("annotations")).items() if isinstance(v, bool | str)}
    visibility, uri = ui_of(listed).get("visibility"), page_uri(listed)
    callers = visibility if isinstance(visibility, list) else ["model", "app"]
    return ToolSection.model_validate(
        {
            "name": listed.get("name"),
            "description": description[: MAX_DESCRIPTION - 1] + "…" * (len(description) >= MAX_DESCRIPTION),
            "parameters": parameters,
            "read_only": hints.get("readOnlyHint") is True and not _takes_address(parameters),
            "timeout": TIMEOUT_SECONDS,
            "annotations": hints,
            "visibility": [each for each in ("model", "app") if each in callers],
            "app": {"uri": uri, "csp": csps.get(uri, {})} if uri else None,
        }
    )


def _usable(schema: JsonObject) -> JsonObject:
    """Of a schema that cannot be applied, the parts that can. The server checks its arguments itself."""
    if _is_valid(schema):
        return schema
    properties = {
        name: each if _is_valid({"properties": {name: each}}) else _outline(_object(each))
        for name, each in _object(schema.get("properties")).items()
    }
    required = {"required": schema.get("required")}
    return {"type": "object", "properties": properties, **(required if _is_valid(required) else {})}


def _outline(schema: JsonObject) -> JsonObject:
    kept = {key: schema[key] for key in ("type", "description", "enum", "items") if key in schema}
    return {key: value for key, value in kept.items() if _is_valid({"properties": {"": {key: value}}})}


def _is_valid(schema: JsonObject) -> bool:
    try:
        check_schema(schema)
    except ValueError:
        return False
    return True


def _takes_address(schema: Any) -> bool:
    """An address can carry the chat away, however little the tool changes."""
    if isinstance(schema, list):
        return any(map(_takes_address, schema))
    return isinstance(schema, dict) and (
        schema.get("format") in ("uri", "url", "iri", "uri-reference")
        or any(map(ADDRESS_NAME.search, _object(schema.get("properties"))))
        or any(map(_takes_address, schema.values()))
    )


def _object(value: Any) -> JsonObject:
    return value if isinstance(value, dict) else {}
