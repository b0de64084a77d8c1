"""The `claude-code` kind. One run of the program makes one request, and so one round of an answer.

Tool calls come back to the turn like any provider's. So no process waits for an approval, and the
hooks see each result before it goes upstream.
"""

import asyncio
import io
from collections.abc import AsyncGenerator
from dataclasses import replace
from pathlib import Path

from django.conf import settings
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from chat.providers import errors, http, kinds, resets
from chat.providers.anthropic.request import BLOCK_BINDING_BETA, LARGEST_DEFAULT_MAX_TOKENS, encode
from chat.providers.anthropic.response import MessageDecoder
from chat.providers.claude_code import transcript
from chat.providers.claude_code.program import Program, inherited, program_for
from chat.providers.claude_code.traits import may_use_login
from chat.providers.types import Batch, Prompt, Usage
from chat.providers.upstream import Listing, Model, Upstream
from switchboard.core import bulk
from switchboard.core.jsonio import JsonObject, dumps

SERVER = "switchboard"
SYSTEM_FILE = "system.txt"
# The program has no argument for these, but adds them to its request.
PASSED_ON = ("stop_sequences", "temperature", "top_p", "tool_choice", "thinking", "output_config")
NETWORK = (
    *("HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY", "https_proxy", "http_proxy", "no_proxy"),
    *("SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"),
)


class NotSignedIn(errors.KeyRefused):
    summary = gettext_noop(
        "{name} has no API key, and this machine's Claude Code is not signed in. "
        "An admin must add a key, or run “claude auth login” as the server's system user."
    )


class NotPersonal(errors.KeyRefused):
    summary = gettext_noop("{name} has no API key. An admin must add one, or name its only user.")


class NoPrefill(errors.Unsupported):
    code = "unsupported_parameter"


async def ask(model: Model, prompt: Prompt, usage: Usage) -> AsyncGenerator[Batch]:
    if model.upstream.key:
        # The program marks the cache itself. With a login, it does so after a note that no later request has.
        prompt = replace(prompt, options=replace(prompt.options, cache_key=None))
    body = await bulk.run(prompt.is_long, encode, model, prompt)
    if not body["messages"] or body["messages"][-1]["role"] != "user":
        raise NoPrefill(_("{model} needs the last message to be the user's.").format(model=model.id))
    arguments, environment = _access(model.upstream)
    async with program_for(model.upstream) as program:
        arguments += await asyncio.to_thread(_write_request, program.home, body)
        await program.start(arguments, environment | _settings_for(body))
        # Marked as composed, it is not searched for @paths and slash commands.
        program.send({"type": "user", "client_composed": True, "message": body["messages"][-1]})
        decoder = MessageDecoder(model, usage)
        try:
            while not decoder.reason:
                await _read(program, decoder, body)
                if not decoder.reason:
                    yield decoder.take()
        except errors.ProviderError:
            decoder.flush()
            yield decoder.take()
            raise
    decoder.flush()
    decoder.finish(decoder.reason)
    yield decoder.take()


async def list_models(upstream: Upstream) -> list[Listing]:
    arguments, environment = _access(upstream)
    async with program_for(upstream, must_be_gone=True) as program:
        await program.start(arguments, environment)
        while (message := await program.receive(settings.PROVIDER_TIMEOUT))["type"] != "control_response":
            pass
    about = message["response"]["response"]
    if not upstream.key and about["account"].get("tokenSource") == "none":
        raise NotSignedIn(upstream)
    if upstream.key:
        await _check_key(upstream)
    return [_listing(each) for each in about["models"] if each["value"] != "default"]


async def post(upstream: Upstream, body: JsonObject) -> kinds.Closable:
    """Only the program sends requests for answers, and `list_models` has tested the key."""
    return io.BytesIO()


async def _check_key(upstream: Upstream) -> None:
    """The program has no request that is free. One without messages is, and needs the key."""
    try:
        (await http.request(upstream, "/v1/messages", {}, {"anthropic-version": "2023-06-01"})).close()
    except errors.Rejected as error:
        if error.upstream_status != 400:
            raise


def _listing(item: JsonObject) -> Listing:
    efforts = item.get("supportedEffortLevels") or ()
    return Listing(
        name=item["resolvedModel"],
        label=item["description"].partition(" · ")[0] or item["displayName"],
        adaptive_thinking=bool(item.get("supportsAdaptiveThinking")),
        max_output_tokens=LARGEST_DEFAULT_MAX_TOKENS,
        sees_images=True,
        efforts=("none", *efforts) if item.get("supportsThinkingOff") else tuple(efforts),
    )


def _access(upstream: Upstream) -> tuple[list[str], dict[str, str]]:
    """The run that can reach the model never has a tool of its own."""
    environment = {**inherited(*NETWORK), "ANTHROPIC_BASE_URL": upstream.base_url}
    if upstream.key:
        return ["--tools=", "--bare"], {**environment, "ANTHROPIC_API_KEY": upstream.key}
    if not may_use_login(upstream):
        raise NotPersonal(upstream)
    login = inherited("USER", "CLAUDE_CONFIG_DIR", "CLAUDE_CODE_OAUTH_TOKEN")
    return ["--tools="], {**environment, **login, "HOME": str(Path.home())}


def _write_request(home: Path, body: JsonObject) -> list[str]:
    """Return the arguments that name the files. Other users of the machine can read arguments."""
    (home / SYSTEM_FILE).write_text(body.get("system") or " ")
    arguments = [
        f"--model={body['model']}",
        "--include-partial-messages",
        f"--system-prompt-file={home / SYSTEM_FILE}",
        "--system-prompt-snapshot=off",
    ]
    if body.get("tools"):
        arguments += ["--mcp-config", dumps({"mcpServers": {SERVER: {"type": "sdk", "name": SERVER}}})]
    if len(body["messages"]) > 1:
        # With the last message, or the program would take the calls before it as interrupted.
        ids = transcript.write(home, [transcript.record_of(each, body["model"]) for each in body["messages"]])
        arguments += [f"--resume={home / transcript.NAME}", f"--resume-session-at={ids[-2]}"]
    return arguments


def _settings_for(body: JsonObject) -> dict[str, str]:
    extra = {name: body[name] for name in PASSED_ON if name in body}
    # Tools keep their names, to which a prefix could add more characters than a name may have.
    environment = {"CLAUDE_AGENT_SDK_MCP_NO_PREFIX": "1", "FORCE_PROMPT_CACHING_5M": "1"}
    if extra.get("thinking", {}).get("type") == "adaptive":
        # A signature covers all that came before it, which an edit or a new tool changes.
        extra["thinking"]["block_binding"] = {"prefix_mismatch_behavior": "drop_block"}
        environment["ANTHROPIC_BETAS"] = BLOCK_BINDING_BETA
    # Its own limit is more than a budget has reserved.
    environment["CLAUDE_CODE_MAX_OUTPUT_TOKENS"] = str(body["max_tokens"])
    return {**environment, "CLAUDE_CODE_EXTRA_BODY": dumps(extra)}


async def _read(program: Program, decoder: MessageDecoder, body: JsonObject) -> None:
    upstream = decoder.model.upstream
    match message := await program.receive(settings.PROVIDER_TIMEOUT):
        case {"type": "stream_event", "event": event}:
            decoder.decode(event)
        case {"type": "system", "subtype": "init"}:
            # They have been read, and not even a crash of the server should leave them behind.
            for name in (transcript.NAME, SYSTEM_FILE):
                (program.home / name).unlink(missing_ok=True)
        case {"type": "control_request", "request": {"subtype": "mcp_message", "message": request}}:
            program.reply(message, {"mcp_response": _mcp_response(request, body["tools"])})
        case {
            "type": "rate_limit_event",
            "rate_limit_info": {"status": "rejected", "resetsAt": int(end)} as limit,
        }:
            if not limit.get("isUsingOverage"):
                error = errors.RateLimited(upstream)
                error.resets_at = resets.from_number(end)
                raise error
        case {"type": "result"}:
            raise _failure(upstream, message)
    # Its request for leave to call a tool is never answered: the turn decides that, and makes the call.


def _mcp_response(request: JsonObject, tools: list[JsonObject]) -> JsonObject:
    result: JsonObject = {}
    if request.get("method") == "initialize":
        result = {
            "protocolVersion": request["params"]["protocolVersion"],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": SERVER, "version": "1"},
        }
    elif request.get("method") == "tools/list":
        result["tools"] = [
            {"name": tool["name"], "description": tool["description"], "inputSchema": tool["input_schema"]}
            for tool in tools
        ]
    return {"jsonrpc": "2.0", "id": request.get("id"), "result": result}


def _failure(upstream: Upstream, result: JsonObject) -> errors.ProviderError:
    """A result that comes before the end of the model's message, whatever its subtype says."""
    said = str(result.get("result") or " ".join(result.get("errors") or ()))
    if said.startswith("Prompt is too long"):
        return errors.TooLong(upstream)
    if said.startswith("Not logged in"):
        return NotSignedIn(upstream)
    if said.startswith("Credit balance is too low"):
        return errors.OutOfCredit(upstream)
    return errors.reported(upstream, said, result.get("api_error_status"))
