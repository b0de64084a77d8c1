import base64
import html
import json

import pytest

from tests.chat.importers.conftest import branch_points, chat_named, said
from tests.support.client import ok
from tests.support.exports import EPOCH, gpt_chat, gpt_image, gpt_node, png, zip_of
from tests.support.model import says

THOUGHTS = {"content_type": "thoughts", "thoughts": [{"summary": "Looking", "content": "It is teal."}]}
CITED = "\ue200cite\ue202turn0search0\ue201"
CHATGPT = gpt_chat(
    "Colours",
    hidden=gpt_node("root", "user", {"content_type": "user_editable_context", "user_profile": "Private"}),
    q=gpt_node("hidden", "user", gpt_image("file_0a1", "Which colour?"), at=1),
    think=gpt_node("q", "assistant", THOUGHTS, at=2),
    first=gpt_node("think", "assistant", "Green.", at=3),
    code=gpt_node("think", "assistant", {"content_type": "code", "text": "mean(x)"}, at=4, recipient="a.b c"),
    out=gpt_node("code", "tool", {"content_type": "execution_output", "text": "0,128,128"}, at=5),
    drawn=gpt_node("out", "tool", gpt_image("file-Gen9"), at=6, name="dalle.text2im"),
    second=gpt_node(
        "drawn",
        "assistant",
        f"Teal.{CITED} Sure【7†source】.",
        at=7,
        metadata={"model_slug": "gpt-5", "content_references": [{"matched_text": CITED, "alt": " (A)"}]},
    ),
    again=gpt_node("second", "user", gpt_image("file-gone"), at=8),
    more=gpt_node("again", "user", "And this?", at=9),
    unanswered=gpt_node("more", "assistant", {"content_type": "code", "text": "x"}, at=10),
)
CHATGPT_ZIP = zip_of(
    {
        "conversations-000.json": [CHATGPT],
        "conversations-001.json": [gpt_chat("Second shard", "Hi", "Hello")],
        "user.json": {"email": "someone@example.com"},
        "file_0a1.dat": png(),
        "dalle-generations/file-Gen9-1234.webp": png("red"),
    }
)


def claude_message(key, parent, sender, minute, *content, **more):
    time = f"2025-03-01T10:{minute:02}:00.000000Z"
    fields = {"uuid": key, "parent_message_uuid": parent, "sender": sender, "created_at": time}
    return {**fields, "text": "Flattened", "content": content, **more}


ROOT = "00000000-0000-4000-8000-000000000000"
CLAUDE = {
    "uuid": "c1",
    "name": "Bread",
    "chat_messages": [
        claude_message("late", "q", "assistant", 5, {"type": "text", "text": "Newer."}, {"type": "novel"}),
        claude_message(
            "q", ROOT, "human", 0, attachments=[{"file_name": "recipe.pdf", "extracted_content": "Rye flour"}]
        ),
        claude_message(
            "early",
            "q",
            "assistant",
            1,
            {"type": "thinking", "thinking": "Hm."},
            {"type": "tool_use", "id": "t 1", "name": "search", "input": {"q": "rye"}},
            {"type": "tool_result", "tool_use_id": "t 1", "content": [{"text": "Down"}], "is_error": True},
            {"type": "text", "text": "Older."},
        ),
    ],
}

OLD_STYLE = (
    '<details type="reasoning" done="true">\n<summary>Thought</summary>\n&gt; a &lt; b\n</details>\n'
    f'<details type="tool_calls" id="1" name="add" arguments="{html.escape(json.dumps("{}"))}" '
    'result="&quot;3&quot;">\n<summary>Tool</summary>\n</details>\nThree.'
)
OUTPUT = [
    {"type": "reasoning", "content": [{"text": "Easy."}]},
    {"type": "function_call", "call_id": "c", "name": "add", "arguments": '{"a": 1}'},
    {"type": "function_call_output", "call_id": "c", "output": [{"text": "3"}]},
    {"type": "message", "content": [{"text": "It is 3."}]},
]
IMAGE = {"type": "image", "url": f"data:image/png;base64,{base64.b64encode(png()).decode()}"}
OPEN_WEBUI = {
    "id": "w1",
    "title": "Sums",
    "pinned": True,
    "meta": {"tags": ["maths"]},
    "chat": {
        "params": {"system": "Be brief.", "temperature": 0.5, "top_p": 7},
        "history": {
            "currentId": "old",
            "messages": {
                "q": {
                    "parentId": None,
                    "role": "user",
                    "content": "1+2?",
                    "timestamp": EPOCH,
                    "files": [IMAGE],
                },
                "old": {"parentId": "q", "role": "assistant", "content": OLD_STYLE, "timestamp": EPOCH + 1},
                "new": {"parentId": "q", "role": "assistant", "output": OUTPUT, "timestamp": EPOCH + 2},
                "orphan": {"parentId": "hole", "role": "assistant", "content": "Alone."},
            },
        },
    },
}

LIBRE_PARTS = [
    None,
    {"type": "think", "think": "Hm."},
    {"type": "tool_call", "tool_call": {"id": "1", "name": "map", "args": "{", "output": "North"}},
    {"type": "text", "text": {"value": "Go north."}},
]
LIBRECHAT = {
    "conversationId": "l1",
    "title": "Way",
    "options": {"promptPrefix": "Be a guide."},
    "messagesTree": [
        {
            "messageId": "q",
            "isCreatedByUser": True,
            "text": "Where?",
            "createdAt": "2024-05-01T12:00:00.000Z",
            "children": [
                {"messageId": "bad", "error": True, "text": "Quota used up."},
                {"messageId": "good", "sender": "User", "content": LIBRE_PARTS, "model": "gpt-4o"},
            ],
        }
    ],
}


def kinds(message):
    return [part["type"] for part in message["parts"]]


def test_chatgpt(user, bring):
    report = bring(CHATGPT_ZIP)

    assert (report.added, report.messages, report.files, report.missing_files) == (2, 8, 2, 1)
    assert (report.sources, report.skipped) == (["ChatGPT"], 0)
    chat = chat_named(user, "Colours")
    question, answer, gone, _, unanswered = user.messages(chat)
    assert question["created_at"] == "2024-01-01T00:00:01Z"
    assert question["parts"][1]["media_type"] == "image/png"
    assert user.get(f"files/{question['parts'][1]['id']}/content").content == png()
    assert kinds(answer) == ["reasoning", "tool_call", "file", "text"]
    assert answer["parts"][0]["text"] == "**Looking**\n\nIt is teal."
    assert (answer["parts"][1]["arguments"], answer["parts"][1]["result"]) == (
        {"input": "mean(x)"},
        "0,128,128",
    )
    assert (answer["content"], answer["model"]) == ("Teal. (A) Sure.", "gpt-5")
    assert gone["content"] == "[Not in the export: image]"
    assert unanswered["parts"][0]["status"] == "done"
    everything = user.messages(chat, branches="all")
    assert [kinds(each) for each in everything if each["content"] == "Green."] == [["reasoning", "text"]]
    assert branch_points(everything) == 1
    assert "Private" not in json.dumps(everything)


def test_claude(user, bring):
    flat = [{"sender": "human", "text": "Hi"}, {"sender": "Assistant ", "text": "Hello"}]
    chats = [CLAUDE, {"uuid": "c2", "name": "", "chat_messages": flat}, {"uuid": "c3", "chat_messages": []}]

    chats.append({"uuid": "c4", "name": "Odd", "chat_messages": [{"sender": "oracle", "text": "?"}]})

    report = bring(zip_of({"conversations.json": chats, "users.json": [{}]}))

    assert (report.added, report.empty, report.skipped) == (2, 1, 1)
    assert "'oracle'" in report.problems[0]["reason"]
    assert said(user, "Bread") == ["Flattened", "Newer."]
    assert said(user, "Hi") == ["Hi", "Hello"]
    question, older, _ = user.messages(chat_named(user, "Bread"), branches="all")
    assert user.get(f"files/{question['parts'][1]['id']}/content").text == "Rye flour"
    assert kinds(older) == ["reasoning", "tool_call", "text"]
    assert (older["parts"][1]["result"], older["parts"][1]["is_error"]) == ("Down", True)


def test_open_webui_as_lines_and_without_its_wrapper(user, bring):
    legacy = {**OPEN_WEBUI["chat"], "id": "w2", "title": "Legacy"}

    report = bring(f"{json.dumps(OPEN_WEBUI)}\n{json.dumps(legacy)}\n".encode())

    assert (report.added, report.files) == (2, 2)
    chat = ok(user.get(f"conversations/{chat_named(user, 'Sums')}"))
    assert (chat["is_pinned"], chat["tags"], chat["system_prompt"]) == (True, ["maths"], "Be brief.")
    assert said(user, "Sums") == said(user, "Legacy") == ["1+2?", "Three."]
    by_text = {each["content"]: each for each in user.messages(chat["id"], branches="all")}
    for text, thought in (("Three.", "a < b"), ("It is 3.", "Easy.")):
        reasoning, call, _ = by_text[text]["parts"]
        assert (reasoning["text"], call["name"], call["result"]) == (thought, "add", "3")
    assert user.message(by_text["Alone."]["parent_id"])["role"] == "user"


def test_librechat_nested_as_deep_as_a_long_chat(user, bring):
    turns = (
        f'{{"isCreatedByUser": {json.dumps(n % 2 == 0)}, "text": "{n}", "children": [' for n in range(3000)
    )
    deep = f'{{"conversationId": "l2", "title": "Deep", "messages": [{"".join(turns)}{"]}" * 3001}'

    report = bring(zip_of({"chats/way.json": LIBRECHAT, "chats/deep.json": deep}))

    assert (report.added, report.messages, report.skipped) == (2, 3003, 0)
    assert said(user, "Deep")[-2:] == ["2998", "2999"]
    assert said(user, "Way") == ["Where?", "Go north."]
    _, failed, good = user.messages(chat_named(user, "Way"), branches="all")
    assert (failed["status"], failed["error"]["message"]) == ("failed", "Quota used up.")
    assert (kinds(good), good["created_at"]) == (["reasoning", "tool_call", "text"], "2024-05-01T12:00:00Z")


@pytest.mark.parametrize("kind", ["openai", "responses", "anthropic"])
def test_every_branch_goes_on_with_any_provider(user, admin, model, bring, kind):
    """The scripted model refuses what the real ones do, such as a call without its result."""
    form = {"name": f"{kind}-{user.username}", "kind": kind, "base_url": model.url, "api_key": model.key}
    provider = ok(admin.post("admin/providers", json=form))
    for export in (CHATGPT_ZIP, CLAUDE, OPEN_WEBUI, LIBRECHAT):
        bring(export)

    for title in ("Colours", "Bread", "Sums", "Way"):
        messages = user.messages(chat := chat_named(user, title), branches="all")
        for end in {each["id"] for each in messages} - {each["parent_id"] for each in messages}:
            model.script(says("Go on."))
            answer = user.ask(chat, "And now?", provider["models"][0], parent_id=end)
            assert (answer["error"], answer["content"]) == (None, "Go on.")
    ok(admin.delete(f"admin/providers/{provider['id']}"))

    sent = json.dumps(model.requests)
    assert "Rye flour" in sent
    assert "image/png" in sent
    for request in model.requests:
        roles = [each.get("role") for each in request.get("messages") or request["input"]]
        assert next(role for role in roles if role != "system") == "user"


def test_hooks_see_imported_answers_before_a_model_does(user, model, bring, extension):
    hook = (
        "def on_chat_message_send(ctx, event): return {'content': event['content'].replace('hunter2', '***')}"
    )
    events = {"hooks": {"chat.message.send": {"async": False}}, "permissions": ["events:chat.message.send"]}
    extension(hook, tier="starlark", **events)
    code = gpt_node(
        "m1", "assistant", {"content_type": "code", "text": "f('hunter2')"}, at=2, recipient="py_hunter2"
    )
    named = {"attachments": [{"id": "file-1", "name": "hunter2.png"}]}
    drawn = gpt_node("code", "tool", gpt_image("file-1"), at=3, metadata=named)
    chat = gpt_chat("Secret", "Mine is hunter2", "So yours is hunter2", code=code, drawn=drawn)
    assert bring(zip_of({"conversations.json": [chat], "file-1.dat": png()})).files == 1
    model.script(says("Fine."))

    user.ask(chat_named(user, "Secret"), "Go on", model.id)

    sent = json.dumps(model.request(1)["messages"])
    assert "hunter2" not in sent
    assert all(words in sent for words in ("Mine is ***", "So yours is ***", "f('***')", "***.png"))
