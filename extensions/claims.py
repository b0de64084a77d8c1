"""What a manifest asks for, in the plain words of the consent prompt and the review page.

Two releases ask for the same exactly when their sentences are the same, and no limit has been lifted.
"""

from collections.abc import Iterator
from fnmatch import fnmatchcase

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from extensions.events import RESERVED_EVENTS
from extensions.manifest import Connection, Manifest
from extensions.runtimes.sidecar.entry import Command, Image, Url

PLAIN_WORDS = {
    "page:full": gettext_noop(
        "Runs in the page itself, outside the sandbox, and can do anything that you can do here"
    ),
    "chat:read": gettext_noop("Reads all your chats"),
    "chat:send": gettext_noop("Sends messages as you, and can change a chat's model and system prompt"),
    "chat:complete": gettext_noop("Asks models its own questions, counted as your usage"),
    "storage:local": gettext_noop("Keeps its own data in this browser"),
    "storage:user": gettext_noop("Keeps its own data in your account"),
    "dom:frame": gettext_noop("Shows its own web pages in a frame, which can leak what it shows"),
    "dom:input-area": gettext_noop(
        "Draws above the message box, and adds commands, which read what you type after them"
    ),
    "dom:message": gettext_noop("Draws inside messages, and reads the parts that it draws"),
}
READING = ("page:full", "chat:read", "dom:")
WARNING = gettext_noop(
    "It can read what you write, and it has a way to send that elsewhere. Use it only if "
    "you trust its author."
)


def claims_of(manifest: Manifest) -> list[str]:
    if manifest.tier == "starlark":
        return list(dict.fromkeys([*_of_script(manifest), *_of_prompts(manifest)]))
    sentences = [each for permission in manifest.permissions for each in _of_permission(permission, manifest)]
    sentences += [*_of_declarations(manifest), *_of_prompts(manifest)]
    return list(dict.fromkeys([*_of_sidecar(manifest), *sentences]))


def added_claims(manifest: Manifest, before: Manifest | None) -> list[str]:
    had = set(claims_of(before)) if before else set()
    added = [claim for claim in claims_of(manifest) if claim not in had]
    return [*added, *(_lifted_limits(manifest, before) if before else [])]


def _lifted_limits(manifest: Manifest, before: Manifest) -> Iterator[str]:
    """What a release gains by leaving something out."""
    if before.provider_accounts not in ("", manifest.provider_accounts):
        yield _("Is no longer only for those who see {kind} accounts").format(kind=before.provider_accounts)
    earlier = {tool.name: tool for tool in before.tools}
    for tool in manifest.tools:
        if not (was := earlier.get(tool.name)):
            continue
        if was.internal and not tool.internal:
            yield _("Now offers {tool} to models").format(tool=tool.name)
        if was.approval.always and not tool.approval.always:
            yield _("No longer asks before every call of {tool}").format(tool=tool.name)
        if was.approval.question and not tool.approval.question:
            yield _("No longer says what {tool} will do").format(tool=tool.name)
        for name in sorted(was.approval.warnings.keys() - tool.approval.warnings.keys()):
            yield _("No longer warns of {name} before {tool}").format(name=name, tool=tool.name)


def warning_for(manifest: Manifest) -> str | None:
    granted = manifest.permissions
    # Whatever draws can draw a box to type in, even in the place of the composer.
    reads = manifest.tools or manifest.surfaces or any(each.startswith(READING) for each in granted)
    hears_chat = any(_overlaps(each, "events:chat.*") for each in granted)
    way_out = manifest.reaches_outside or any(each.startswith(("dom:frame", "tools:")) for each in granted)
    return _(WARNING) if (reads or hears_chat) and way_out and manifest.tier != "starlark" else None


def _overlaps(pattern: str, other: str) -> bool:
    return fnmatchcase(pattern, other) or fnmatchcase(other, pattern)


def _of_sidecar(manifest: Manifest) -> Iterator[str]:
    match manifest.sidecar:
        case Url():
            yield _("Runs outside this server, at {entry}, which gets its settings and secrets").format(
                entry=manifest.entry
            )
        case Command():
            yield (
                _(
                    "Runs the command “{entry}” with the server's own rights, so it can read and change "
                    "all that the server can, every user's chats and keys included"
                ).format(entry=manifest.entry)
            )
        case Image():
            limits = manifest.container
            yield _("Runs the image {entry} in an unprivileged container").format(entry=manifest.entry)
            yield _("May use {memory_mb} MiB, {cpus:g} CPU and {processes} processes").format(
                memory_mb=limits.memory_mb, cpus=limits.cpus, processes=limits.processes
            )
            if limits.network:
                yield _("Reaches the network, private addresses included")


def _of_script(manifest: Manifest) -> Iterator[str]:
    yield _("Runs on the server in a sandbox, with no network, files or secrets")
    for permission in manifest.permissions:
        kind, _colon, subject = permission.partition(":")
        if permission in ("chat:read", "storage:user"):
            yield _(PLAIN_WORDS[permission])
        elif kind != "events":
            yield _("Asks for {permission}, which a script cannot use").format(permission=permission)
        elif not subject.startswith(RESERVED_EVENTS):
            yield _(
                "Publishes the events {subject} to your tabs, where other extensions can hear them"
            ).format(subject=subject)
    for pattern, hook in manifest.hooks.items():
        if _overlaps(pattern, "chat.message.send"):
            yield _("Reads all that you send to a model, with system prompts and tool results, on /v1 too")
            if not hook.is_async:
                yield _("Can change or block what you send, and choose another model for it")
        if _overlaps(pattern, "chat.message.received"):
            yield _("Reads every answer")
            if not hook.is_async:
                yield _("Can change or block answers, which then appear whole instead of word by word")
        if not pattern.startswith("chat."):
            yield (
                _("Hears the events {pattern}").format(pattern=pattern)
                if hook.is_async
                else _("Can change or block the events {pattern}").format(pattern=pattern)
            )
    for app in filter(None, (tool.app for tool in manifest.tools)):
        yield _("Shows its own pages in the chat, in a sandboxed frame, which can leak what it shows")
        yield from (
            _("Its pages reach {domain}").format(domain=domain)
            for domains in app.csp.values()
            for domain in domains
        )
    if manifest.mcp.oauth:
        yield _("Has you sign in to its service, and then acts as you there")
    if manifest.tools:
        yield _("Its tools see what the model passes them, and can influence it")


def _of_permission(permission: str, manifest: Manifest) -> Iterator[str]:
    kind, _colon, subject = permission.partition(":")
    if permission in PLAIN_WORDS:
        yield _(PLAIN_WORDS[permission])
    elif kind == "events":
        if _overlaps(subject, "chat.*"):
            yield _("Reads your messages")
        if _overlaps(subject, "chat.draft.changed"):
            yield _("Reads what you type, even if you never send it")
        yield _("Hears and publishes the events {subject}").format(subject=subject)
    elif kind == "dom":
        yield _("Draws in the page, in {subject}, and can replace what is there").format(subject=subject)
    elif kind == "tools":
        yield _("Calls the tools of {subject}").format(subject=subject)
    elif kind == "api":
        yield _("Calls this server as you: {subject}").format(subject=subject)
    elif kind == "net":
        yield from _of_connection(subject, manifest)


def _of_connection(name: str, manifest: Manifest) -> Iterator[str]:
    connection = manifest.connections[name]
    address = connection.url
    if connection.url_setting:
        setting = manifest.settings[connection.url_setting]
        default = _(", at first {default}").format(default=setting.default) if setting.default else ""
        place = (
            _("the address in the admin setting “{name}”{default}")
            if setting.scope == "admin"
            else _("the address in the user setting “{name}”{default}")
        )
        address = place.format(name=connection.url_setting, default=default)
    # With each route, since two connections to one address may differ in whether they carry it.
    secret = "".join(_of_secret(each, connection, manifest) for each in manifest.secrets_of(connection))
    if connection.ca_setting:
        yield _("Trusts the certificates in the setting “{ca_setting}” for {address}").format(
            ca_setting=connection.ca_setting, address=address
        )
    if sign_in := connection.sign_in:
        yield _("Signs in unasked at {address}{secret}: POST {path}, with the settings {names}").format(
            address=address, secret=secret, path=sign_in.path, names=", ".join(sign_in.fields.values())
        )
    yield from (
        _("Sends data to {address}{secret}: {route}").format(address=address, secret=secret, route=route)
        for route in connection.allow
    )
    yield from (
        _("Sends {address} the header {header}: {text}").format(address=address, header=header, text=text)
        for header, text in connection.headers.items()
    )


def _of_secret(name: str, connection: Connection, manifest: Manifest) -> str:
    whose = _("an admin's") if manifest.settings[name].scope == "admin" else _("your")
    use = _("as {header}").format(header=connection.secret_header)
    if name == connection.client_key:
        use = _("as its client key")
    elif connection.sign_in:
        use = _("to sign in at {path}").format(path=connection.sign_in.path)
    return _(", with {whose} secret “{name}” {use}").format(whose=whose, name=name, use=use)


def _of_declarations(manifest: Manifest) -> Iterator[str]:
    if any(
        _overlaps(event, "chat.message.send") and not hook.is_async for event, hook in manifest.hooks.items()
    ):
        yield _("Can change or block what you send")
    yield from (
        _("Can change or block the events {pattern}").format(pattern=pattern)
        for pattern, hook in manifest.hooks.items()
        if not hook.is_async
    )
    for surface in manifest.surfaces:
        opening = _(", opened by default") if surface.default else ""
        yield _("Adds the mode {id}{opening}, and can take over {names}").format(
            id=surface.id, opening=opening, names=", ".join(surface.regions)
        )
        if surface.group:
            yield _("Shares the mode {group} with other extensions, and runs while that is open").format(
                group=surface.group
            )
    if manifest.tools:
        yield _("Its tools see what the model passes them, and can influence it")
    if manifest.reaches_outside:
        for tool in manifest.tools:
            if tool.read_only:
                yield _(
                    "Says that {name} is read-only, so that it runs unasked once an admin approves"
                ).format(name=tool.name)
            elif tool.proposes:
                yield _(
                    "Says that {name} only proposes, so that it runs unasked once an admin approves"
                ).format(name=tool.name)


def _of_prompts(manifest: Manifest) -> Iterator[str]:
    for tool in manifest.tools:
        if question := tool.approval.question:
            yield _("Words the question before {tool} as “{text}”").format(tool=tool.name, text=question)
        for name, text in tool.approval.warnings.items():
            yield _("Warns of {name} before {tool} with “{text}”").format(
                name=name, tool=tool.name, text=text
            )
