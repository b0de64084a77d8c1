"""What a request that is passed on whole can ask for, beyond one answer from its model at the usual rate."""

from typing import Any

from switchboard.core.jsonio import JsonObject

# Each field's values that leave the rate as it is listed, or lower it.
USUAL: dict[str, tuple[str, ...]] = {
    "service_tier": ("auto", "default", "flex", "standard_only"),
    "speed": ("standard",),
    "inference_geo": ("global",),
    "audio": (),
    "web_search_options": (),
}
# OpenRouter's, Anthropic's and LiteLLM's ways to name a substitute.
SUBSTITUTES = ("models", "fallbacks", "context_window_fallbacks", "content_policy_fallbacks")
FETCHING_FIELDS = ("web_search_options", "plugins", "mcp_servers", "container", "thread")
FETCHING_TOOLS = ("web_search", "web_fetch", "code_execution", "advisor", "openrouter:")


def other_models(body: JsonObject) -> dict[str, list[str]]:
    """By field, the names of the models that the provider is told to ask as well."""
    named = {field: _names_in(_items(body, field)) for field in SUBSTITUTES}
    # Anthropic's advisor is a second model.
    named["tools"] = _names_in([tool.get("model") for tool in _tools(body)])
    return {field: names for field, names in named.items() if names}


def surcharge(body: JsonObject) -> str | None:
    """A field that makes the answer dearer than its model's price says."""
    dearer = [field for field, usual in USUAL.items() if body.get(field) not in (None, *usual)]
    return next(iter([*dearer, *other_models(body)]), None)


def fetches(body: JsonObject) -> bool:
    """The provider will add input of its own, such as web pages."""
    has_tool = any(str(tool.get("type")).startswith(FETCHING_TOOLS) for tool in _tools(body))
    return has_tool or any(body.get(field) is not None for field in FETCHING_FIELDS)


def _items(body: JsonObject, field: str) -> list[Any]:
    return value if isinstance(value := body.get(field), list) else []


def _tools(body: JsonObject) -> list[JsonObject]:
    return [tool for tool in _items(body, "tools") if isinstance(tool, dict)]


def _names_in(value: Any) -> list[str]:
    match value:
        case str():
            return [value]
        case {"model": name}:
            return _names_in(name)
        case dict():
            return _names_in(list(value.values()))
        case list():
            return [name for each in value for name in _names_in(each)]
    return []
