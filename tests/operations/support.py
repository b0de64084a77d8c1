import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from tests.support.client import ok
from tests.support.server import eventually


@contextmanager
def under_load(user, model_id):
    """Yield a list that grows with every answer. Each question has a file."""
    answers, is_over = [], threading.Event()

    def chat(lane):
        conversation = user.new_chat()
        for number in itertools.takewhile(lambda _: not is_over.is_set(), itertools.count()):
            text = f"Lane {lane}, turn {number}: ünïcode 东京"
            files = (
                [ok(user.post("files", params={"name": "note.txt"}, content=text))["id"]]
                if number % 20 == 0
                else []
            )
            answers.append(user.ask(conversation, text, model_id, files=files))

    with ThreadPoolExecutor(3) as threads:
        lanes = threads.map(chat, range(3))
        try:
            eventually(lambda: len(answers) >= 10, 60)
            yield answers
        finally:
            is_over.set()
        list(lanes)


def check_restored(user, answers, model_id):
    """All that was answered before the backup is there, and whatever came during it is whole."""
    for answer in answers:
        assert user.message(answer["id"]) == answer
    for chat in {answer["conversation_id"] for answer in answers}:
        messages = user.messages(chat, limit=500)
        assert [each["role"] for each in messages] == ["user", "assistant"] * (len(messages) // 2)
        for message in messages:
            for part in (part for part in message["parts"] if part["type"] == "file"):
                assert user.get(f"files/{part['id']}/content").text == message["content"]
    assert user.ask(user.new_chat(), "After the restore", model_id)["status"] == "complete"
    assert eventually(lambda: ok(user.get("search", params={"q": "东京"}))["results"])
