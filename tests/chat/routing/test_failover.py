"""Retries and fallback chains."""

from chat.models import UsageRecord
from tests.chat.routing.support import correct, fall_back, send, v1
from tests.extensions.starlark.scripts import upload
from tests.support.client import ok
from tests.support.model import calls, drops, fails, says
from tests.support.server import eventually


def test_a_fallback_answers_and_is_the_one_shown_and_billed(user, admin, provider):
    first, second, third = provider(), provider(), provider()
    first.replies, second.replies = {0: fails(503, "Overloaded")}, {0: fails(400, "No such option")}
    fall_back(admin, first.id, second.id, third.id)
    correct(admin, first.id, input_price=1000, output_price=1000)
    correct(admin, third.id, input_price=1, output_price=2)

    answer = ok(send(user, first.id))
    assert (answer["content"], answer["model"], answer["usage"]["cost"]) == ("Hi", third.id, 0.00002)
    assert answer["routing"] == {"in_place_of": first.id}
    assert ok(v1(user, first.id))["model"] == third.id
    assert f'"model":"{third.id}"' in v1(user, first.id, stream=True).text
    records = UsageRecord.objects.filter(user=user.id)
    eventually(lambda: records.count() == 3)
    assert {(record.model, float(record.cost)) for record in records} == {(third.id, 0.00002)}

    first.replies = {}
    again = ok(user.post(f"messages/{answer['id']}/retry", json={}))
    assert (again["model"], again["routing"]) == (first.id, {})


def test_the_error_is_the_asked_models_and_names_the_others(user, admin, provider):
    first, second = provider(), provider()
    first.replies, second.replies = {0: fails(503, "Overloaded")}, {0: fails(402, "Pay up")}
    fall_back(admin, first.id, second.id)
    error = ok(send(user, first.id))["error"]
    assert error["code"] == "provider_busy"
    assert f"{second.id} (provider_quota)" in error["message"]


def test_a_fallback_is_no_way_round_access_or_hooks(user, admin, provider):
    first, restricted, forbidden, last = provider(), provider(), provider(), provider()
    first.replies = {0: drops()}
    fall_back(admin, first.id, restricted.id, forbidden.id, last.id)
    correct(admin, restricted.id, is_restricted=True)
    hook = f"""
        def on_chat_message_send(ctx, event):
            if event["model"] == "{forbidden.id}":
                ctx.reject("Not there.")
            if event["model"] == "{last.id}":
                return {{"content": event["content"] + ", redacted"}}
            if not event["conversation_id"]:
                return {{"content": event["content"] + ", for the first"}}
    """
    extension = ok(upload(admin, hook))["id"]
    try:
        assert ok(send(user, first.id))["model"] == ok(v1(user, first.id))["model"] == last.id
    finally:
        ok(admin.delete(f"admin/extensions/{extension}"))
    assert (restricted.used, forbidden.used) == ([], [])
    assert [request["messages"][0]["content"] for request in last.requests] == ["Hello, redacted"] * 2


def test_each_round_of_a_turn_starts_at_the_head_of_the_chain(user, admin, provider):
    first, second = provider(), provider()
    fall_back(admin, first.id, second.id)
    first.behave = lambda _, request: says("Done") if len(request["messages"]) > 1 else drops()
    second.replies = {0: calls("unknown")}
    answer = ok(send(user, first.id))
    assert (answer["content"], answer["model"], answer["routing"]) == ("Done", first.id, {})
