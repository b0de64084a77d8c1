import asyncio
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.utils import translation

from switchboard.core import config, db
from switchboard.core.background import spawn
from tests.support.client import LOOPBACK, Socket, ok
from tests.support.model import calls, fails

CHINESE = {"Accept-Language": "zh-CN,zh;q=0.9,en;q=0.8"}
NO_CHAT = {"en": "There is no such conversation.", "zh": "该对话不存在。"}


def message_of(response):
    return response.json()["error"]["message"]


@pytest.mark.parametrize(
    ("headers", "language"),
    [
        ({}, "en"),
        *(({"Accept-Language": each}, "zh") for each in ("zh", "zh-CN", "zh-Hans", "zh-SG", "fr,zh;q=0.5")),
        *(({"Accept-Language": each}, "en") for each in ("*", "de", "en-GB,zh;q=0.5", ";;q=,../x")),
        ({**CHINESE, "Cookie": "switchboard_language=en"}, "en"),
        ({**CHINESE, "Cookie": "switchboard_language=xx"}, "zh"),
        ({"Cookie": "other=1; switchboard_language=zh-hans"}, "zh"),
    ],
)
def test_the_language_is_the_choice_or_else_the_browsers(admin, headers, language):
    response = admin.get(f"conversations/{uuid.uuid4()}", headers=headers)
    assert response.json() == {"error": {"code": "not_found", "message": NO_CHAT[language]}}


def test_every_door_speaks_it(server, user):
    unknown = {**CHINESE, "Authorization": "Bearer unknown"}
    assert message_of(user.post("conversations/x", headers=CHINESE)) == "该接口不存在，或其中的 ID 不存在。"
    gateway = f"{server.url}/v1/chat/completions"
    assert message_of(user.post(gateway, json={}, headers=unknown)) == "此 API 令牌不存在或已被撤销。"
    asking = {"model": "none", "messages": [{"role": "user", "content": "Hello"}]}
    assert message_of(user.post(gateway, json=asking, headers=CHINESE)).startswith("模型“none”不存在")
    assert "找不到页面" in user.get(f"{server.url}/nowhere", headers=CHINESE).text

    socket = Socket(server.url, {**user.authorization, **CHINESE})
    socket.send("chat.message.delta")
    assert "只有服务器" in str(socket.expect("error"))
    socket.close()

    with user.stream("GET", "stream", headers=CHINESE) as stream:
        data = (line.removeprefix("data: ") for line in stream.iter_lines() if line.startswith("data: "))
        ok(user.post(f"stream/{next(data)}", json={"event": "chat.message.delta", "data": {}}))
        assert "只有服务器" in next(each for each in data if "forbidden" in each)


def test_writes_that_share_a_connection_or_a_commit_keep_their_own_language(user):
    def refusal_in(language):
        body = {"content": "Hello", "model": LOOPBACK}
        headers = CHINESE if language == "zh" else {}
        return message_of(user.post(f"conversations/{uuid.uuid4()}/messages", json=body, headers=headers))

    languages = ["zh", "en"] * 20
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(refusal_in, languages)) == [NO_CHAT[each] for each in languages]


def test_a_turns_error_is_stored_in_it_and_the_model_hears_english(user, model):
    user.headers.update(CHINESE)
    model.script(calls("missing", "{"), fails(400, "No."))
    chat = user.new_chat()
    user.ask(chat, "Hello", model.id)
    error = user.messages(chat)[-1]["error"]
    assert error["code"] == "provider_rejected"
    assert error["message"].endswith("拒绝了请求。 对方返回：No.")
    assert "There is no tool named missing" in str(model.request(2))


def test_shared_work_is_done_in_english(server):
    async def language():
        return translation.get_language()

    async def languages():
        translation.activate("zh-hans")
        return {
            "read": await db.read(translation.get_language),
            "write": await db.write(translation.get_language),
            "own task": await spawn(language(), keeps_language=True),
            "shared task": await spawn(language()),
            "cache": await config.Cached(lambda _: translation.get_language()).get(None),
        }

    with ThreadPoolExecutor(1) as pool:
        found = pool.submit(asyncio.run, languages()).result()
    assert [name for name, code in found.items() if code == "zh-hans"] == ["read", "write", "own task"]
