"""Claude.ai's data export, and the single chats that browser extensions save from it."""

from collections.abc import Iterator

from chat.archive.records import ConversationRecord
from chat.importers.tree import Node, Piece, Result, Tree, role_of, tool_call
from chat.importers.values import as_text, fields, key, moment, objects, text
from chat.parts import Reasoning, Text
from switchboard.core.jsonio import JsonObject
from tools.protocol import Source

NAME = "Claude"


def recognises(source: JsonObject) -> bool:
    return isinstance(source.get("chat_messages"), list)


def read(source: JsonObject) -> ConversationRecord:
    known_as = key(source.get("uuid")) or f"{text(source.get('created_at'))} {text(source.get('name'))}"
    tree, previous = Tree(NAME, known_as), ""
    for index, message in enumerate(objects(source["chat_messages"])):
        node = Node(
            key=key(message.get("uuid")) or str(index),
            parent=key(message.get("parent_message_uuid")) or previous,
            role=role_of(message.get("sender")),
            created_at=moment(message.get("created_at")),
            model=text(source.get("model")),
        )
        said = [piece for block in objects(message.get("content")) for piece in _pieces(block)]
        node.pieces = [*(said or [Text(text=text(message.get("text")))]), *_files(node.key, message, tree)]
        tree.add(node)
        previous = node.key
    return tree.record(
        title=text(source.get("name")),
        leaf=key(source.get("current_leaf_message_uuid")),
        created_at=moment(source.get("created_at")),
        updated_at=moment(source.get("updated_at")),
        is_pinned=bool(source.get("is_starred")),
    )


def _pieces(block: JsonObject) -> Iterator[Piece]:
    match block.get("type"):
        case "text" | "voice_note" if said := text(block.get("text")):
            yield Text(text=said)
        case "thinking":
            yield Reasoning(text=text(block.get("thinking")))
        case "tool_use":
            yield tool_call(text(block.get("name")), as_text(block.get("input")), key(block.get("id")))
            yield from _artifact(block)
        case "tool_result":
            pages = [each for each in objects(block.get("content")) if text(each.get("url"))]
            yield Result(
                text=as_text(block.get("content")),
                call_id=key(block.get("tool_use_id")),
                name=text(block.get("name")),
                is_error=bool(block.get("is_error")),
                sources=[Source(title=text(page.get("title")), url=page["url"]) for page in pages],
            )


def _artifact(call: JsonObject) -> Iterator[Text]:
    """An artifact is often the whole point of an answer, and would be unreadable as a call's argument."""
    given = fields(call.get("input"))
    if call.get("name") == "artifacts" and (content := text(given.get("content"))):
        fence = "````" if "```" in content else "```"
        yield Text(text=f"{fence}{text(given.get('language'))}\n{content}\n{fence}")


def _files(message_key: str, message: JsonObject, tree: Tree) -> Iterator[Piece]:
    extracted = set()
    for index, attachment in enumerate(objects(message.get("attachments"))):
        name, content = text(attachment.get("file_name")), text(attachment.get("extracted_content"))
        extracted.add(name)
        file_key = f"{message_key} {index}"
        yield tree.attach_text(file_key, name, content) if content else tree.attach(file_key, name)
    for file in objects(message.get("files")):
        if (name := text(file.get("file_name"))) not in extracted:
            yield tree.attach(f"{message_key} file {name}", name)
