"""The providers that set-up offers by name, and how each departs from its wire format."""

import re
from dataclasses import dataclass
from typing import Literal
from urllib.parse import urlsplit

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from switchboard.core.jsonio import JsonObject


@dataclass(frozen=True, slots=True, kw_only=True)
class Preset:
    id: str
    label: str
    kind: str = "openai"
    base_url: str = ""
    needs_key: bool = True
    hint: str = ""
    # Recognises the provider when only its URL was given.
    host: str = ""

    # Its id in genai-prices. A model on your own hardware has no list price.
    price_list: str | None = None
    # The one spelling of the output limit that it obeys.
    limit_field: Literal["max_tokens", "max_completion_tokens"] | None = None
    # A header that carries the key, besides Authorization.
    key_header: str | None = None
    accepts_stream_options: bool = True
    call_id_pattern: str = r"[A-Za-z0-9_-]{1,40}"
    # With tools on offer, it refuses an assistant message that has no reasoning_content.
    requires_reasoning: bool = False
    # It refuses a user's message straight after a tool's result, as a stopped turn leaves it.
    requires_answer_to_tools: bool = False

    @property
    def is_local(self) -> bool:
        """It runs on the admin's own hardware, and so costs nothing by the token."""
        return not (self.needs_key or self.price_list)

    @property
    def advice(self) -> str:
        """The hint, in the user's language."""
        return self.hint and _(self.hint)

    def as_json(self) -> JsonObject:
        fields = ("id", "label", "kind", "base_url", "needs_key")
        return {field: getattr(self, field) for field in fields} | {"hint": self.advice}


_ALL = [
    Preset(
        id="openai",
        label="OpenAI",
        base_url="https://api.openai.com/v1",
        hint=gettext_noop("Create a key at platform.openai.com."),
        host=r"(\w+\.)?api\.openai\.com",
        price_list="openai",
        limit_field="max_completion_tokens",
    ),
    Preset(
        id="responses",
        label="OpenAI (Responses API)",
        kind="responses",
        base_url="https://api.openai.com/v1",
        hint=gettext_noop(
            "Create a key at platform.openai.com. Models keep their reasoning between tool calls."
        ),
        host=r"(\w+\.)?api\.openai\.com",
        price_list="openai",
    ),
    Preset(
        id="anthropic",
        label="Anthropic",
        kind="anthropic",
        base_url="https://api.anthropic.com",
        hint=gettext_noop("Create a key at platform.claude.com."),
        host=r"api\.anthropic\.com",
        price_list="anthropic",
    ),
    Preset(
        id="openrouter",
        label="OpenRouter",
        base_url="https://openrouter.ai/api/v1",
        hint=gettext_noop("Create a key at openrouter.ai/keys."),
        host=r"openrouter\.ai",
        price_list="openrouter",
        limit_field="max_tokens",
    ),
    Preset(
        id="gemini",
        label="Gemini",
        base_url="https://generativelanguage.googleapis.com/v1beta/openai",
        hint=gettext_noop("Create a key at aistudio.google.com."),
        host=r"generativelanguage\.googleapis\.com",
        price_list="google",
    ),
    Preset(
        id="deepseek",
        label="DeepSeek",
        base_url="https://api.deepseek.com/v1",
        hint=gettext_noop("Create a key at platform.deepseek.com."),
        host=r"api\.deepseek\.com",
        price_list="deepseek",
        limit_field="max_tokens",
        requires_reasoning=True,
    ),
    Preset(
        id="mistral",
        label="Mistral",
        base_url="https://api.mistral.ai/v1",
        hint=gettext_noop("Create a key at console.mistral.ai."),
        host=r"(api|codestral)\.mistral\.ai",
        price_list="mistral",
        limit_field="max_tokens",
        accepts_stream_options=False,
        call_id_pattern=r"[A-Za-z0-9]{9}",
        requires_answer_to_tools=True,
    ),
    Preset(
        id="groq",
        label="Groq",
        base_url="https://api.groq.com/openai/v1",
        hint=gettext_noop("Create a key at console.groq.com."),
        host=r"api\.groq\.com",
        price_list="groq",
    ),
    Preset(
        id="azure",
        label="Azure OpenAI",
        hint=gettext_noop(
            "Paste your resource's endpoint, or a deployment's target URI. Models are deployment names."
        ),
        host=r".+\.(openai|cognitiveservices|services\.ai)\.azure\.com",
        price_list="azure",
        limit_field="max_completion_tokens",
        key_header="api-key",
    ),
    Preset(
        id="ollama",
        label="Ollama",
        base_url="http://127.0.0.1:11434/v1",
        needs_key=False,
        hint=gettext_noop("Start Ollama and pull a model first."),
        limit_field="max_tokens",
    ),
    Preset(
        id="vllm",
        label="vLLM",
        needs_key=False,
        hint=gettext_noop("The address of `vllm serve`. For tools, start it with --enable-auto-tool-choice."),
    ),
    Preset(
        id="llama.cpp",
        label="llama.cpp",
        base_url="http://127.0.0.1:8080/v1",
        needs_key=False,
        hint=gettext_noop("The address of llama-server. For tools, start it with --jinja."),
    ),
    Preset(
        id="commandcode",
        label="Command Code",
        kind="commandcode",
        base_url="https://api.commandcode.ai",
        hint=gettext_noop("Create a key at commandcode.ai. Every plan but Go has the Provider API."),
        host=r"api\.commandcode\.ai",
        limit_field="max_tokens",
    ),
    Preset(
        id="claude-code",
        label="Claude Code",
        kind="claude-code",
        base_url="https://api.anthropic.com",
        needs_key=False,
        hint=gettext_noop(
            "To share it, give an Anthropic API key. This machine's own login serves one user only."
        ),
        price_list="anthropic",
        key_header="x-api-key",
    ),
]
PRESETS = {preset.id: preset for preset in _ALL}

OLLAMA_PORT = 11434


def preset_at(url: str, kind: str | None) -> Preset | None:
    parts = urlsplit(url)
    of_kind = (each for each in _ALL if kind in (None, each.kind))
    found = next((each for each in of_kind if re.fullmatch(each.host, parts.hostname or "")), None)
    if not found and parts.port == OLLAMA_PORT:
        found = PRESETS["ollama"]
    return found if found and kind in (None, found.kind) else None


def preset_for(preset_id: str, kind: str) -> Preset:
    """A server of no known make gets its wire format as written, and that vendor's list prices."""
    if preset := PRESETS.get(preset_id):
        return preset
    if kind in ("commandcode", "claude-code"):
        # Only the vendor speaks these, at whatever address.
        return PRESETS[kind]
    if kind == "loopback":
        return Preset(id="", label="Loopback", kind=kind, needs_key=False)
    # Servers that copied the Messages API before it moved to Authorization know only this header.
    key_header = "x-api-key" if kind == "anthropic" else None
    vendor = "openai" if kind == "responses" else kind
    return Preset(id="", label="", kind=kind, needs_key=False, price_list=vendor, key_header=key_header)
