"""ChatGPT's data export: a tree of nodes under `mapping`, of which several can make up one answer."""

import re
from collections.abc import Iterator
from urllib.parse import quote

from chat.archive.records import ConversationRecord
from chat.importers.tree import Node, Piece, Result, Tree, role_of, tool_call
from chat.importers.values import as_text, fields, items, key, moment, objects, text
from chat.models import Role, Status
from chat.parts import Reasoning, Text
from switchboard.core import jsonio
from switchboard.core.errors import InvalidJson
from switchboard.core.jsonio import JsonObject

NAME = "ChatGPT"

UNSHOWN_CONTENT = ("user_editable_context", "model_editable_context", "reasoning_recap")
# A citation or a widget: between private-use characters now, and between brackets in old exports.
ANCHOR = re.compile("\ue200[^\ue200\ue201]*\ue201|【[^【】†]*†[^【】]*】|[\ue203\ue204\ue206]")


def recognises(source: JsonObject) -> bool:
    return isinstance(source.get("mapping"), dict)


def read(source: JsonObject) -> ConversationRecord:
    mapping = source["mapping"]
    known_as = key(source.get("conversation_id")) or key(source.get("id"))
    tree = Tree(NAME, known_as or f"{moment(source.get('create_time'))} {min(mapping, default='')}")
    for node_id, entry in mapping.items():
        node = Node(key=node_id or "root", parent=key(fields(entry).get("parent")))
        _fill(node, fields(fields(entry).get("message")), tree)
        tree.add(node)
    return tree.record(
        title=text(source.get("title")),
        leaf=key(source.get("current_node")),
        created_at=moment(source.get("create_time")),
        updated_at=moment(source.get("update_time")),
        is_archived=bool(source.get("is_archived")),
        is_pinned=bool(source.get("is_starred") or source.get("pinned_time")),
    )


def _fill(node: Node, message: JsonObject, tree: Tree) -> None:
    author, content = fields(message.get("author")), fields(message.get("content"))
    metadata, role = fields(message.get("metadata")), text(author.get("role")).strip().lower()
    if metadata.get("is_visually_hidden_from_conversation") or content.get("content_type") in UNSHOWN_CONTENT:
        return
    node.role = Role.ASSISTANT if role == "tool" else role_of(role)
    node.created_at = moment(message.get("create_time"))
    node.model = text(metadata.get("model_slug"))
    ending = fields(metadata.get("finish_details")).get("type")
    node.finish_reason = "length" if ending == "max_tokens" else text(ending)
    if message.get("status") in ("in_progress", "finished_partial_completion") or ending == "interrupted":
        node.status = Status.STOPPED
    said, recipient = _text_of(content), text(message.get("recipient"))
    if role == "tool":
        node.pieces.append(Result(text=said, name=text(author.get("name"))))
    elif content.get("content_type") == "thoughts":
        node.pieces.append(Reasoning(text=_thoughts(content)))
    elif role == "assistant" and (recipient not in ("", "all") or content.get("content_type") == "code"):
        node.pieces.append(tool_call("python" if recipient in ("", "all") else recipient, _arguments(said)))
    else:
        node.pieces.append(Text(text=_with_links(said, metadata) if role == "assistant" else said))
    node.pieces += _files(content, metadata, tree)


def _text_of(content: JsonObject) -> str:
    if parts := items(content.get("parts")):
        texts = (part if isinstance(part, str) else text(fields(part).get("text")) for part in parts)
        return "\n\n".join(filter(None, texts))
    return as_text(content.get("text") or content.get("result") or content.get("content"))


def _thoughts(content: JsonObject) -> str:
    blocks = []
    for thought in objects(content.get("thoughts")):
        summary = text(thought.get("summary"))
        blocks += [summary and f"**{summary}**", text(thought.get("content"))]
    return "\n\n".join(filter(None, blocks))


def _arguments(said: str) -> str:
    """Providers take only an object, and most of these calls are plain code."""
    try:
        jsonio.parse_object(said)
    except InvalidJson:
        return jsonio.dumps({"input": said})
    return said


def _files(content: JsonObject, metadata: JsonObject, tree: Tree) -> Iterator[Piece]:
    names = {key(each.get("id")): text(each.get("name")) for each in objects(metadata.get("attachments"))}
    for part in objects(content.get("parts")):
        if part.get("content_type") == "image_asset_pointer":
            asset = text(part.get("asset_pointer")).rpartition("://")[2]
            names[asset] = names.get(asset) or "image"
    return (tree.attach(asset, name, path=asset) for asset, name in names.items() if asset)


def _with_links(said: str, metadata: JsonObject) -> str:
    """Citations become Markdown links, or go where the export does not say what they cite."""
    if said.isascii():
        return said
    links = {
        text(each.get("matched_text")): text(each.get("alt"))
        for each in objects(metadata.get("content_references"))
    }
    for citation in objects(metadata.get("citations")):
        start, end = citation.get("start_ix"), citation.get("end_ix")
        cited = fields(citation.get("metadata"))
        if isinstance(start, int) and isinstance(end, int) and (url := text(cited.get("url"))):
            title = re.sub(r"[\[\]\\\s]+", " ", text(cited.get("title"))).strip() or url
            links[said[start:end]] = f" ([{title}]({quote(url, safe='%/:?&=#+,;@~')}))"
    return ANCHOR.sub(lambda anchor: links.get(anchor[0]) or _named_in(anchor[0]), said)


def _named_in(anchor: str) -> str:
    """An entity's anchor stands in the sentence for its name."""
    found = re.match('\ue200entity\ue202\\["[^"]*",\\s*"([^"]*)"', anchor)
    return found[1] if found else ""
