"""Open WebUI's chats, as its page and its API export them."""

import html
import re
from collections.abc import Iterator

from django.utils.translation import gettext as _

from chat.archive.records import ConversationRecord
from chat.importers.tree import Node, Piece, Result, Tree, role_of, tool_call
from chat.importers.values import as_text, count, fields, items, key, moment, objects, text
from chat.models import Role, Status
from chat.parts import Reasoning, Text
from switchboard.core import jsonio
from switchboard.core.errors import InvalidJson
from switchboard.core.jsonio import JsonObject

NAME = "Open WebUI"

DETAILS = re.compile(r'<details type="(reasoning|tool_calls)"([^>]*+)>')
ATTRIBUTE = re.compile(r'\b(\w++)="([^"]*+)"')


def _chat_in(source: JsonObject) -> JsonObject:
    return fields(source.get("chat")) or source


def recognises(source: JsonObject) -> bool:
    return "messages" in fields(_chat_in(source).get("history")) or "messages" in fields(source.get("chat"))


def read(source: JsonObject) -> ConversationRecord:
    chat = _chat_in(source)
    history, options = fields(chat.get("history")), fields(chat.get("params"))
    linked = fields(history.get("messages"))
    tree = Tree(NAME, key(source.get("id")) or key(chat.get("id")) or min(linked, default=""))
    for message_id, message in linked.items():
        tree.add(_node(message_id or "root", key(fields(message).get("parentId")), fields(message), tree))
    # Chats that were made through its API have only the flat list.
    for index, message in enumerate([] if linked else objects(chat.get("messages"))):
        tree.add(_node(str(index), str(index - 1), message, tree))
    tags = items(fields(source.get("meta")).get("tags")) or items(chat.get("tags"))
    names = ((text(tag) or text(fields(tag).get("name")))[:50] for tag in tags)
    return tree.record(
        title=text(source.get("title")) or text(chat.get("title")),
        leaf=key(history.get("currentId")) or key(source.get("current_message_id")),
        created_at=moment(source.get("created_at") or chat.get("timestamp")),
        updated_at=moment(source.get("updated_at")),
        system_prompt=text(options.get("system")) or text(chat.get("system")),
        tags=list(dict.fromkeys(filter(None, names)))[:20],
        is_archived=bool(source.get("archived")),
        is_pinned=bool(source.get("pinned")),
    )


def _node(node_key: str, parent: str, message: JsonObject, tree: Tree) -> Node:
    role, content = role_of(message.get("role")), as_text(message.get("content"))
    pieces = [piece for item in objects(message.get("output")) for piece in _output(item)]
    if not pieces:
        pieces = list(_embedded(content)) if role == Role.ASSISTANT else [Text(text=content)]
    usage, error = fields(message.get("usage")), message.get("error")
    return Node(
        key=node_key,
        parent=parent,
        role=role,
        pieces=[*pieces, *_files(node_key, message, tree)],
        created_at=moment(message.get("timestamp")),
        model=text(message.get("model")),
        status=Status.STOPPED if message.get("done") is False else Status.COMPLETE,
        error=(as_text(fields(error).get("content")) or text(error) or _("It failed.")) if error else "",
        input_tokens=count(usage.get("prompt_tokens", usage.get("input_tokens"))),
        output_tokens=count(usage.get("completion_tokens", usage.get("output_tokens"))),
    )


def _output(item: JsonObject) -> Iterator[Piece]:
    def joined(blocks: object) -> str:
        return text(blocks) or "".join(text(block.get("text")) for block in objects(blocks))

    match item.get("type"):
        case "message" if said := joined(item.get("content")):
            yield Text(text=said)
        case "reasoning":
            yield Reasoning(text=joined(item.get("content")) or joined(item.get("summary")))
        case "function_call":
            yield tool_call(text(item.get("name")), as_text(item.get("arguments")), key(item.get("call_id")))
        case "function_call_output":
            yield Result(text=as_text(item.get("output")), call_id=key(item.get("call_id")))


def _embedded(content: str) -> Iterator[Piece]:
    """Older versions keep reasoning and tool calls in the text, as HTML."""
    start = 0
    while (found := DETAILS.search(content, start)) and (end := content.find("</details>", found.end())) > 0:
        yield Text(text=content[start : found.start()].strip())
        if found[1] == "reasoning":
            quoted = content[found.end() : end].split("</summary>", 1)[-1]
            yield Reasoning(text=re.sub(r"(?m)^> ?", "", html.unescape(quoted)).strip())
        else:
            given = {name: _decoded(value) for name, value in ATTRIBUTE.findall(found[2])}
            yield tool_call(given.get("name", ""), given.get("arguments", ""), given.get("id", ""))
            if "result" in given:
                yield Result(text=given["result"], call_id=given.get("id", ""))
        start = end + len("</details>")
    yield Text(text=content[start:].strip() if start else content)


def _decoded(attribute: str) -> str:
    """Text is written there as a JSON string."""
    value = jsonio.clean_text(html.unescape(attribute))
    try:
        return text(jsonio.parse(value)) if value.startswith('"') else value
    except InvalidJson:
        return value


def _files(message_key: str, message: JsonObject, tree: Tree) -> Iterator[Piece]:
    for index, file in enumerate(objects(message.get("files"))):
        file_key, name = f"{message_key} {index}", text(file.get("name"))
        if content := text(fields(fields(file.get("file")).get("data")).get("content")):
            yield tree.attach_text(file_key, name, content)
        else:
            yield tree.attach_url(file_key, name, text(file.get("url")))
