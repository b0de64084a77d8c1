"""LibreChat's export of one conversation, whether nested or flat."""

from collections.abc import Iterator

from django.utils.translation import gettext as _

from chat.archive.records import ConversationRecord
from chat.importers.tree import Node, Piece, Result, Tree, tool_call
from chat.importers.values import as_text, fields, key, moment, objects, text
from chat.models import Role, Status
from chat.parts import Reasoning, Text
from switchboard.core.jsonio import JsonObject

NAME = "LibreChat"


def recognises(source: JsonObject) -> bool:
    return "conversationId" in source and isinstance(
        source.get("messagesTree") or source.get("messages"), list
    )


def read(source: JsonObject) -> ConversationRecord:
    tree = Tree(NAME, key(source["conversationId"]) or text(source.get("title")))
    options = fields(source.get("options"))
    roots = objects(source.get("messagesTree") or source.get("messages"))
    stack: list[tuple[JsonObject, str | None]] = [(message, None) for message in reversed(roots)]
    previous, number = "", 0
    while stack:
        message, nested_in = stack.pop()
        stated = key(message["parentMessageId"]) if "parentMessageId" in message else previous
        node = _node(key(message.get("messageId")) or str(number), nested_in or stated, message, tree)
        tree.add(node)
        previous, number = node.key, number + 1
        stack += [(child, node.key) for child in reversed(objects(message.get("children")))]
    return tree.record(
        title=text(source.get("title")),
        leaf="",
        created_at=None,
        updated_at=None,
        system_prompt=text(options.get("promptPrefix")),
    )


def _node(node_key: str, parent: str, message: JsonObject, tree: Tree) -> Node:
    blocks, said = objects(message.get("content")), text(message.get("text"))
    is_question = bool(message.get("isCreatedByUser"))
    errors = [
        as_text(each.get("error") or each.get("text")) for each in blocks if each.get("type") == "error"
    ]
    if message.get("error") and not is_question:
        errors, said = [*errors, said], ""
    pieces = [piece for block in blocks for piece in _pieces(block)]
    if not any(isinstance(piece, Text) for piece in pieces):
        pieces.append(Text(text=said))
    files = objects(message.get("files")) + objects([block.get("image_file") for block in blocks])
    for index, file in enumerate(files):
        file_key, name, content = f"{node_key} {index}", text(file.get("filename")), text(file.get("text"))
        url = text(file.get("filepath"))
        pieces.append(
            tree.attach_text(file_key, name, content) if content else tree.attach_url(file_key, name, url)
        )
    return Node(
        key=node_key,
        parent=parent,
        role=Role.USER if is_question else Role.ASSISTANT,
        pieces=pieces,
        created_at=moment(message.get("createdAt")),
        model=text(message.get("model")),
        status=Status.STOPPED if message.get("unfinished") else Status.COMPLETE,
        error=(errors[0] or _("It failed.")) if errors and not is_question else "",
        finish_reason=text(message.get("finish_reason")),
    )


def _pieces(block: JsonObject) -> Iterator[Piece]:
    def value(name: str) -> str:
        return text(block.get(name)) or text(fields(block.get(name)).get("value"))

    match block.get("type"):
        case "text" if said := value("text"):
            yield Text(text=said)
        case "think":
            yield Reasoning(text=value("think"))
        case "tool_call":
            call = fields(block.get("tool_call"))
            call_id = key(call.get("id"))
            yield tool_call(text(call.get("name")), as_text(call.get("args")), call_id)
            if call.get("output") is not None:
                yield Result(text=as_text(call["output"]), call_id=call_id)
