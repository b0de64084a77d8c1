import asyncio
import json
import threading
import uuid

import pytest
from channels.layers import get_channel_layer
from hypothesis import given
from hypothesis import strategies as st

from chat.models import Conversation
from chat.turn.actions import outlives_its_caller
from switchboard.core import background, bus, db, jsonio, secrets
from switchboard.core.errors import Conflict, Gone
from tests.support.loop import run

texts = st.text(st.characters(exclude_categories=()) | st.sampled_from("\0\ud83d\ude00"))
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | texts,
    lambda inner: st.lists(inner) | st.dictionaries(texts, inner),
    max_leaves=20,
)


@given(values)
def test_whatever_is_parsed_can_be_stored_and_read_back(value):
    cleaned = jsonio.parse(json.dumps(value))

    stored = jsonio.dumps(cleaned)

    assert jsonio.parse(stored.encode()) == cleaned
    assert "\\u0000" not in stored.replace("\\\\", "")


@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0")))
def test_clean_text_is_left_alone(text):
    assert jsonio.clean_text(text) == text
    assert jsonio.clean_text(f"\ufeff{text}") == f"\ufeff{text}"


def test_a_secret_from_another_key_is_a_clear_error():
    stored = secrets.encrypt("sk-123")

    assert ("sk-123" in stored, secrets.decrypt(stored)) == (False, "sk-123")
    with pytest.raises(secrets.UnreadableSecret):
        secrets.decrypt(stored[:-8])


def test_a_failing_write_does_not_take_its_neighbours_down(user):
    def create(owner, title):
        Conversation.objects.create(user_id=owner, title=title)
        if title == "raises":
            raise LookupError

    async def queue_together():
        held = threading.Event()
        db.write(held.wait)
        jobs = [
            (user.id, "first"),
            (user.id, "raises"),
            (uuid.uuid4(), "fails at the commit"),
            (user.id, "last"),
        ]
        writes = [db.write(create, *job) for job in jobs]
        held.set()
        return await asyncio.gather(*writes, return_exceptions=True)

    assert [type(each) for each in run(queue_together())] == [
        type(None),
        LookupError,
        Gone,
        type(None),
    ]
    assert sorted(Conversation.objects.filter(user=user.id).values_list("title", flat=True)) == [
        "first",
        "last",
    ]


def test_a_subscription_is_bounded_and_leaves_nothing_behind():
    layer = get_channel_layer()

    async def flood():
        async with bus.Subscription("flood") as subscription:
            for number in range(layer.capacity + 10):
                await bus.publish("flood", {"type": "test", "number": number})
            assert (await subscription.receive())["number"] == 0
            assert layer._queues[subscription.address].qsize() == layer.capacity - 1

    run(flood())

    assert (layer._queues, layer._groups) == ({}, {})


@pytest.mark.parametrize(("error", "is_logged"), [(Conflict("Too late."), False), (ValueError(), True)])
def test_once_its_caller_has_left_a_fault_is_logged_and_a_refusal_is_not(error, is_logged, caplog):
    @outlives_its_caller
    async def act():
        await asyncio.sleep(0.01)
        raise error

    async def leave_early():
        asyncio.get_running_loop().set_exception_handler(background.log_if_unexpected)
        caller = asyncio.create_task(act())
        await asyncio.sleep(0)
        caller.cancel()
        await asyncio.sleep(0.05)

    run(leave_early())

    assert any(record.exc_info and record.exc_info[1] is error for record in caplog.records) == is_logged
