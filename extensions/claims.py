"""What a manifest asks for, in the plain words of the consent prompt and the review page.

Two releases ask for the same exactly when their sentences are the same.
"""

from collections.abc import Iterator
from fnmatch import fnmatchcase

from extensions.events import RESERVED_EVENTS
from extensions.manifest import Connection, Manifest
from extensions.runtimes.sidecar.entry import Command, Image, Url

PLAIN_WORDS = {
    "page:full": "Runs in the page itself, outside the sandbox, and can do anything that you can do here",
    "chat:read": "Reads all your chats",
    "chat:send": "Sends messages as you, and can change a chat's model and system prompt",
    "chat:complete": "Asks models its own questions, counted as your usage",
    "storage:local": "Keeps its own data in this browser",
    "storage:user": "Keeps its own data in your account",
    "dom:frame": "Shows its own web pages in a frame, which can leak what it shows",
    "dom:input-area": "Draws above the message box, and adds commands, which read what you type after them",
    "dom:message": "Draws inside messages, and reads the parts that it draws",
}
READING = ("page:full", "chat:read", "dom:")
WARNING = (
    "It can read what you write, and it has a way to send that elsewhere. "
    "Use it only if you trust its author."
)


def claims_of(manifest: Manifest) -> list[str]:
    if manifest.tier == "starlark":
        return list(dict.fromkeys(_of_script(manifest)))
    sentences = [each for permission in manifest.permissions for each in _of_permission(permission, manifest)]
    return list(dict.fromkeys([*_of_sidecar(manifest), *sentences, *_of_declarations(manifest)]))


def added_claims(manifest: Manifest, before: Manifest | None) -> list[str]:
    had = set(claims_of(before)) if before else set()
    return [claim for claim in claims_of(manifest) if claim not in had]


def warning_for(manifest: Manifest) -> str | None:
    granted = manifest.permissions
    # Whatever draws can draw a box to type in, even in the place of the composer.
    reads = manifest.tools or manifest.surfaces or any(each.startswith(READING) for each in granted)
    hears_chat = any(_overlaps(each, "events:chat.*") for each in granted)
    way_out = manifest.reaches_outside or any(each.startswith(("dom:frame", "tools:")) for each in granted)
    return WARNING if (reads or hears_chat) and way_out and manifest.tier != "starlark" else None


def _overlaps(pattern: str, other: str) -> bool:
    return fnmatchcase(pattern, other) or fnmatchcase(other, pattern)


def _of_sidecar(manifest: Manifest) -> Iterator[str]:
    match manifest.sidecar:
        case Url():
            yield f"Runs outside this server, at {manifest.entry}, which gets its settings and secrets"
        case Command():
            yield (
                f"Runs the command “{manifest.entry}” with the server's own rights, "
                "so it can read and change all that the server can, every user's chats and keys included"
            )
        case Image():
            limits = manifest.container
            yield f"Runs the image {manifest.entry} in an unprivileged container"
            yield f"May use {limits.memory_mb} MiB, {limits.cpus:g} CPU and {limits.processes} processes"
            if limits.network:
                yield "Reaches the network, private addresses included"


def _of_script(manifest: Manifest) -> Iterator[str]:
    yield "Runs on the server in a sandbox, with no network, files or secrets"
    for permission in manifest.permissions:
        kind, _, subject = permission.partition(":")
        if permission in ("chat:read", "storage:user"):
            yield PLAIN_WORDS[permission]
        elif kind != "events":
            yield f"Asks for {permission}, which a script cannot use"
        elif not subject.startswith(RESERVED_EVENTS):
            yield f"Publishes the events {subject} to your tabs, where other extensions can hear them"
    for pattern, hook in manifest.hooks.items():
        if _overlaps(pattern, "chat.message.send"):
            yield "Reads all that you send to a model, with system prompts and tool results, on /v1 too"
            if not hook.is_async:
                yield "Can change or block what you send, and choose another model for it"
        if _overlaps(pattern, "chat.message.received"):
            yield "Reads every answer"
            if not hook.is_async:
                yield "Can change or block answers, which then appear whole instead of word by word"
        if not pattern.startswith("chat."):
            yield f"{'Hears' if hook.is_async else 'Can change or block'} the events {pattern}"
    for app in filter(None, (tool.app for tool in manifest.tools)):
        yield "Shows its own pages in the chat, in a sandboxed frame, which can leak what it shows"
        yield from (f"Its pages reach {domain}" for domains in app.csp.values() for domain in domains)
    if manifest.mcp.oauth:
        yield "Has you sign in to its service, and then acts as you there"
    if manifest.tools:
        yield "Its tools see what the model passes them, and can influence it"


def _of_permission(permission: str, manifest: Manifest) -> Iterator[str]:
    kind, _, subject = permission.partition(":")
    if permission in PLAIN_WORDS:
        yield PLAIN_WORDS[permission]
    elif kind == "events":
        if _overlaps(subject, "chat.*"):
            yield "Reads your messages"
        if _overlaps(subject, "chat.draft.changed"):
            yield "Reads what you type, even if you never send it"
        yield f"Hears and publishes the events {subject}"
    elif kind == "dom":
        yield f"Draws in the page, in {subject}, and can replace what is there"
    elif kind == "tools":
        yield f"Calls the tools of {subject}"
    elif kind == "api":
        yield f"Calls this server as you: {subject}"
    elif kind == "net":
        yield from _of_connection(subject, manifest)


def _of_connection(name: str, manifest: Manifest) -> Iterator[str]:
    connection = manifest.connections[name]
    address = connection.url
    if connection.url_setting:
        setting = manifest.settings[connection.url_setting]
        default = f", at first {setting.default}" if setting.default else ""
        address = f"the address in the {setting.scope} setting “{connection.url_setting}”{default}"
    # With each route, since two connections to one address may differ in whether they carry it.
    secret = "".join(_of_secret(each, connection, manifest) for each in manifest.secrets_of(connection))
    if connection.ca_setting:
        yield f"Trusts the certificates in the setting “{connection.ca_setting}” for {address}"
    yield from (f"Sends data to {address}{secret}: {route}" for route in connection.allow)
    yield from (f"Sends {address} the header {header}: {text}" for header, text in connection.headers.items())


def _of_secret(name: str, connection: Connection, manifest: Manifest) -> str:
    whose = "an admin's" if manifest.settings[name].scope == "admin" else "your"
    use = f"as {connection.secret_header}"
    if name == connection.client_key:
        use = "as its client key"
    elif connection.sign_in:
        use = f"to sign in at {connection.sign_in.path}"
    return f", with {whose} secret “{name}” {use}"


def _of_declarations(manifest: Manifest) -> Iterator[str]:
    if any(
        _overlaps(event, "chat.message.send") and not hook.is_async for event, hook in manifest.hooks.items()
    ):
        yield "Can change or block what you send"
    yield from (
        f"Can change or block the events {event}"
        for event, hook in manifest.hooks.items()
        if not hook.is_async
    )
    for surface in manifest.surfaces:
        opening = ", opened by default" if surface.default else ""
        yield f"Adds the mode {surface.id}{opening}, and can take over {', '.join(surface.regions)}"
        if surface.group:
            yield f"Shares the mode {surface.group} with other extensions, and runs while that is open"
    if manifest.tools:
        yield "Its tools see what the model passes them, and can influence it"
    if manifest.reaches_outside:
        for tool in manifest.tools:
            if tool.read_only:
                yield f"Says that {tool.name} is read-only, so that it runs unasked once an admin approves"
            elif tool.proposes:
                yield f"Says that {tool.name} only proposes, so that it runs unasked once an admin approves"
