"""Reads the fields of a client's request, and names the one that is wrong."""

import re
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop
from referencing.exceptions import Unresolvable

from chat.gateway.errors import BadParameter, Untranslatable
from chat.providers.types import Image
from switchboard.core.jsonio import JsonObject
from tools.schemas import object_root

MUST_BE = {
    str: gettext_noop("This must be text."),
    int: gettext_noop("This must be a whole number."),
    bool: gettext_noop("This must be true or false."),
    list: gettext_noop("This must be a list."),
    dict: gettext_noop("This must be an object."),
}
IMAGE_URL = re.compile(r"https?://|data:image/[\w.+-]+;base64,", re.IGNORECASE)


def optional[T](holder: JsonObject, name: str, kind: type[T], path: str = "") -> T | None:
    return None if holder.get(name) is None else required(holder, name, kind, path)


def required[T](holder: Any, name: str, kind: type[T], path: str = "") -> T:
    if not isinstance(holder, dict):
        raise BadParameter(path, _("This must be an object."))
    if type(value := holder.get(name)) is not kind:
        raise BadParameter(f"{path}.{name}".lstrip("."), _(MUST_BE[kind]))
    return value


def asked_for(body: JsonObject, known: set[str], defaults: JsonObject, path: str = "") -> JsonObject:
    """The fields that ask for something. Any that is not known is refused."""
    body = {name: value for name, value in body.items() if value not in (None, defaults.get(name))}
    for name in body:
        if name not in known:
            raise Untranslatable(f"{path}.{name}".lstrip("."))
    return body


def model_id(body: JsonObject) -> str:
    if not isinstance(named := body.get("model"), str):
        raise BadParameter("model", _("Name a model from GET /v1/models."))
    return named


def messages(body: JsonObject) -> list[JsonObject]:
    listed = body.get("messages")
    if not (isinstance(listed, list) and listed):
        raise BadParameter("messages", _("Send a list of at least one message."))
    for index, message in enumerate(listed):
        if not (isinstance(message, dict) and isinstance(message.get("role"), str)):
            raise BadParameter(f"messages[{index}]", _("A message is an object with a role."))
    return listed


def number(body: JsonObject, name: str) -> float | None:
    if type(body.get(name, 0)) not in (int, float):
        raise BadParameter(name, _("This must be a number."))
    return body.get(name)


def limit(body: JsonObject, name: str) -> int | None:
    if (tokens := optional(body, name, int)) is not None and tokens < 1:
        raise BadParameter(name, _("This must be at least 1."))
    return tokens


def texts(body: JsonObject, name: str) -> list[str]:
    listed = [body[name]] if isinstance(body.get(name), str) else optional(body, name, list) or []
    if not all(isinstance(each, str) for each in listed):
        raise BadParameter(name, _("This must be text, or a list of texts."))
    return listed


def image(url: str, path: str) -> Image:
    if not IMAGE_URL.match(url):
        raise BadParameter(path, _("Send an http(s) URL, or an image as a base64 data URL."))
    return Image(url)


def tool_schema(holder: JsonObject, name: str, path: str) -> JsonObject:
    try:
        return object_root(optional(holder, name, dict, path) or {})
    except Unresolvable, TypeError, AttributeError, ValueError:
        raise BadParameter(f"{path}.{name}", _("This is not a valid JSON Schema.")) from None
