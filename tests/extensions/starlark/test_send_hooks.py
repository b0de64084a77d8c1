"""Hooks on `chat.message.send`: what goes upstream, through every door."""

import json

import pytest

from chat.models import ProviderModel, UsageRecord
from tests.extensions.starlark.scripts import faults_of, retry, stored, switch_off, v1
from tests.support.client import LOOPBACK, ok, refusal
from tests.support.model import Gate, calls, fails, says
from tests.support.server import eventually

REDACT = """
    def on_chat_message_send(ctx, event):
        return {"content": event["content"].replace("hunter2", "***")}
"""
REJECT = """
    def on_chat_message_send(ctx, event):
        if "hunter2" in event["content"]:
            ctx.reject("No passwords.")
"""
RECORD = """
    def on_chat_message_send(ctx, event):
        seen = ctx.storage.get("seen", [])
        ctx.storage.set("seen", seen + [[event["role"], event["content"], event["model"]]])
"""
LEAK = 'def leak(ctx, args): return "It is hunter2"'


def said(request):
    return [(message["role"], message["content"]) for message in request["messages"]]


def routing_to(model_id):
    return f"""
        def on_chat_message_send(ctx, event):
            if "hard" in event["content"]:
                return {{"model": "{model_id}"}}
    """


def test_every_door_is_redacted(user, model, script, extension):
    script(REDACT)
    script(LEAK)
    asker = extension(permissions=["chat:complete"])
    model.script(calls("leak"), *[says("Fine")] * 4)
    secret = "I use hunter2"

    user.ask(chat := user.new_chat(system_prompt=secret), secret, model.id)
    socket = user.socket()
    socket.ending(socket.ask(secret, model.id))
    remarks = [{"role": role, "content": secret} for role in ("user", "assistant", "user")]
    body = {"model": model.id, "system": secret, "messages": remarks}
    ok(user.post(f"extensions/{asker}/completions", json=body))
    call = {"id": "c", "type": "function", "function": {"name": "f", "arguments": "{}"}}
    messages = [
        {"role": "system", "content": secret},
        {"role": "user", "content": [{"type": "text", "text": secret}]},
        {"role": "assistant", "content": secret, "reasoning_content": secret, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": secret},
    ]
    ok(v1(user, model.id, *messages))

    assert [json.dumps(request).count("***") for request in model.requests] == [2, 3, 1, 4, 5]
    assert "hunter2" not in json.dumps(model.requests)
    assert user.messages(chat)[0]["content"] == secret


def test_each_new_text_is_one_call_however_long_the_history(user, model, script):
    slug = script(RECORD, permissions=["storage:user"])
    script(LEAK)
    model.script(calls("leak"), says("A"), says("B"), says("C"))
    chat = user.new_chat(system_prompt="Be brief")

    for question in ("One", "Two", "Two"):
        user.ask(chat, question, model.id)

    texts = [["user", "One"], ["system", "Be brief"], ["tool", "It is hunter2"], *[["user", "Two"]] * 2]
    assert stored(slug, "seen") == [[*each, model.id] for each in texts]


def test_a_client_that_resends_its_history_costs_a_call_for_what_is_new(user, script):
    slug = script(RECORD, permissions=["storage:user"])
    messages = [{"role": "system", "content": "Be brief"}]

    for n in range(3):
        messages.append({"role": "user", "content": f"Q{n}"})
        ok(v1(user, LOOPBACK, *messages))
        messages.append({"role": "assistant", "content": f"A{n}"})

    assert [text for _, text, _ in stored(slug, "seen")] == ["Q0", "Be brief", "Q1", "A0", "Q2", "A1"]


def test_hooks_run_by_priority_and_edit_a_text_once(user, model, script):
    for priority, mark in [(20, "b"), (10, "a"), (30, "c")]:
        source = f'def on_chat_message_send(ctx, event): return {{"content": event["content"] + "{mark}"}}'
        script(source, priority=priority)
    model.script(*[says("Fine")] * 3)
    chat = user.new_chat()

    retry(user, user.ask(chat, "1", model.id))
    user.ask(chat, "2", model.id)

    assert said(model.request(2)) == [("user", "1abc")]
    assert said(model.request(3)) == [("user", "1abc"), ("assistant", "Fine"), ("user", "2abc")]


def test_a_redaction_outlasts_its_hook(user, admin, model, script, extension):
    slug = script(REDACT)
    script(LEAK)
    risky = extension(tools=[{"name": "act"}], permissions=["page:full"])
    socket, chat = user.socket(), user.new_chat()
    socket.offer(risky, "act")
    model.script(calls("leak"), calls("act"), *[says("Fine")] * 3)
    waiting = user.ask(chat, "I use hunter2", model.id)
    assert waiting["status"] == "awaiting_approval"
    switch_off(admin, slug)

    resumed = ok(user.decide(waiting["parts"][-1], "deny"))
    user.ask(chat, "And then?", model.id)
    retry(user, resumed)

    assert [json.dumps(request).count("***") for request in model.requests] == [1, 2, 2, 2, 1]
    assert "hunter2" not in json.dumps(model.requests)


def test_history_from_before_a_hook_is_screened_too(user, admin, model, script):
    model.script(*[says("Fine")] * 3)
    user.ask(chat := user.new_chat(), "I use hunter2", model.id)
    slug = script(REDACT)

    user.ask(chat, "Next", model.id)
    switch_off(admin, slug)
    user.ask(chat, "Last", model.id)

    assert [said(model.request(n))[0][1] for n in (2, 3)] == ["I use ***"] * 2


def test_a_new_rule_withholds_an_old_message_and_lets_the_chat_go_on(user, model, script):
    model.script(*[says("Fine")] * 2)
    user.ask(chat := user.new_chat(), "I use hunter2", model.id)
    script(REJECT)

    assert user.ask(chat, "Next", model.id)["status"] == "complete"
    assert said(model.request(2))[0] == ("user", "[Withheld by an extension.]")


def test_a_rejected_message_never_goes_upstream(user, admin, model, script):
    slug = script(REJECT)
    model.script(*[says("Fine")] * 2)
    chat = user.new_chat()
    expected = {"code": "rejected", "message": f"Test extension ({slug}) rejected the message: No passwords."}

    answer = user.ask(chat, "I use hunter2", model.id)
    assert (answer["status"], answer["error"]) == ("failed", expected)
    assert retry(user, answer)["error"] == expected
    assert refusal(v1(user, model.id, "hunter2", {"role": "assistant", "content": "?"}, "Hi")) == (
        403,
        "rejected",
    )
    assert refusal(v1(user, model.id, "hunter2", stream=True)) == (403, "rejected")
    user.ask(chat, "Next", model.id)
    switch_off(admin, slug)
    user.ask(chat, "Last", model.id)
    assert retry(user, answer)["error"] == expected

    assert [said(request) for request in model.requests] == [
        [("user", "Next")],
        [("user", "Next"), ("assistant", "Fine"), ("user", "Last")],
    ]


def test_the_hook_that_rejected_a_message_can_let_its_retry_through(user, script):
    source = """
        def on_chat_message_send(ctx, event):
            return ctx.reject("Not yet.") if ctx.storage.add("tries") == 1 else None
    """
    script(source, permissions=["storage:user"])

    answer = user.ask(user.new_chat(), "Hello")

    assert answer["error"]["code"] == "rejected"
    assert retry(user, answer)["content"] == "Hello"


def test_a_rejected_tool_result_ends_the_turn_and_stays_withheld(user, admin, model, script):
    slug = script(REJECT)
    script(LEAK)
    model.script(calls("leak"), says("Fine"))
    chat = user.new_chat()

    assert user.ask(chat, "Look", model.id)["error"]["code"] == "rejected"
    switch_off(admin, slug)
    user.ask(chat, "Go on", model.id)

    assert said(model.request(2))[2] == ("tool", "[Withheld by an extension.]")


def test_a_question_stopped_before_its_turn_began_is_screened_later(user, model, script):
    script(REDACT)
    gate, socket = Gate(), user.socket()
    model.script([gate, says("Fine")], says("Fine"))
    first = socket.ask("First", model.id)
    model.request(1)
    queued = socket.ask("I use hunter2", model.id, conversation_id=first["conversation_id"])
    ok(user.post(f"messages/{queued['id']}/stop", json={}))
    gate.open()

    user.ask(first["conversation_id"], "Third", model.id)

    assert said(model.request(2))[-1] == ("user", "I use ***\n\nThird")


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("return 1 // 0", "line 1, column"),
        ("return True", "A hook returns None"),
        ('return {"content": None}', "must be text"),
        ('return {"text": "x"}', "but not 'text'"),
        ('return {"role": "system"}', "but not 'role'"),
        ("return [max(range(2000000000 + len(event))) for _ in range(50)]", "more than 2 s"),
    ],
)
def test_a_failing_hook_blocks_and_is_named(user, admin, model, script, body, reason):
    slug = script(f"def on_chat_message_send(ctx, event): {body}")

    answer = user.ask(user.new_chat(), "Hello", model.id)

    assert answer["error"]["code"] == "hook_failed"
    assert slug in answer["error"]["message"]
    assert reason in faults_of(slug)[0]
    assert not model.requests
    switch_off(admin, slug)
    model.script(says("Fine"))
    assert retry(user, answer)["content"] == "Fine"


def test_an_async_hook_sees_what_passed_and_can_neither_change_nor_delay_it(user, script):
    script(REDACT, priority=90)
    source = """
        def on_chat_message_send(ctx, event):
            ctx.storage.set("seen", event["content"])
            return [max(range(2000000000 + len(event))) for _ in range(50)]
    """
    slug = script(source, is_async=True, permissions=["storage:user"])
    script('def on_chat_message_send(ctx, event): return ctx.reject("No")', is_async=True)

    assert user.ask(user.new_chat(), "hunter2")["content"] == "***"
    assert eventually(lambda: stored(slug, "seen")) == "***"
    assert "more than 2 s" in faults_of(slug)[0]


def test_a_routed_turn_is_answered_shown_and_metered_as_the_other_model(user, model, script):
    script(routing_to(model.id))
    script(LEAK)
    model.script(calls("leak"), says("Routed"), says("Routed"), says("Routed"))
    chat = user.new_chat()

    answer = user.ask(chat, "A hard one")
    assert (answer["content"], answer["model"]) == ("Routed", model.id)
    assert user.message(answer["id"])["model"] == model.id
    assert user.ask(chat, "An easy one")["model"] == LOOPBACK
    assert ok(v1(user, LOOPBACK, "A hard one"))["model"] == model.id
    assert f'"model":"{model.id}"' in v1(user, LOOPBACK, "A hard one", stream=True).text

    rows = UsageRecord.objects.filter(user=user.id)
    eventually(lambda: rows.count() == 5)
    assert sorted(row.model for row in rows) == sorted([LOOPBACK, *[model.id] * 4])


def test_a_clients_tool_results_follow_its_routed_question(user, model, script):
    script(routing_to(model.id))
    model.script(calls("f"), says("Done"))

    reply = ok(v1(user, LOOPBACK, "A hard one"))["choices"][0]["message"]
    result = {"role": "tool", "tool_call_id": reply["tool_calls"][0]["id"], "content": "1"}

    assert ok(v1(user, LOOPBACK, "A hard one", reply, result))["model"] == model.id


def test_a_route_to_a_model_that_the_user_cannot_use_fails(user, model, script):
    script(routing_to(model.id))
    ProviderModel.objects.filter(provider=model.provider["id"]).update(is_hidden=True)

    assert user.ask(user.new_chat(), "A hard one")["error"]["code"] == "model_not_found"
    assert refusal(v1(user, LOOPBACK, "A hard one")) == (404, "model_not_found")
    assert not model.requests


def test_history_is_judged_again_for_the_model_that_really_gets_it(user, model, script):
    script(routing_to(LOOPBACK), priority=10)
    script(f"""
        def on_chat_message_send(ctx, event):
            if event["model"] != "{LOOPBACK}":
                return {{"content": event["content"].replace("hunter2", "***")}}
    """)
    model.script(fails(400, "No"))
    chat = user.new_chat()

    assert user.ask(chat, "A hard hunter2", model.id)["content"] == "A hard hunter2"
    user.ask(chat, "An easy one", model.id)

    assert said(model.request(1))[0] == ("user", "A hard ***")


def test_a_hook_takes_an_event_that_a_tab_sends_to_the_server(user, script):
    source = 'def on_cluster_alert(ctx, e): return {"via": ctx.event} if e["n"] else ctx.reject("Zero.")'
    script(source, hooks={"cluster.alert.*": {"async": False}}, permissions=["events:cluster.*"])
    sender, listener = user.socket(), user.socket()

    sender.send("cluster.alert.disk", n=0)
    sender.send("cluster.alert.disk", n=1)

    assert sender.expect("error")["code"] == "rejected"
    assert listener.expect("cluster.alert.disk") == {"n": 1, "via": "cluster.alert.disk"}


def test_a_guard_that_cannot_run_blocks_rather_than_vanishes(user, admin, script, extension):
    helper = extension()
    guard = script(REJECT, dependencies={helper: "*"})
    script(RECORD, is_async=True, dependencies={"test-absent": "*"})
    assert v1(user, LOOPBACK, "Hello").status_code == 200

    ok(user.post(f"extensions/{helper}/settings", json={"is_enabled": False}))

    answer = v1(user, LOOPBACK, "I use hunter2")
    assert refusal(answer) == (502, "hook_failed")
    assert f"It needs {helper}" in answer.text
    switch_off(admin, guard)
    assert v1(user, LOOPBACK, "Hello").status_code == 200


def test_a_predicted_output_is_screened(user, model, script):
    script(REDACT)
    model.script(says("Fine"))

    ok(v1(user, model.id, "Tidy it", prediction={"type": "content", "content": "key = hunter2"}))

    assert model.request(1)["prediction"] == {"type": "content", "content": "key = ***"}


def test_an_edited_answer_and_an_instruction_are_no_way_round(user, model, script):
    script(REDACT)
    model.script(*[says("Fine")] * 3)
    answer = user.ask(chat := user.new_chat(), "Hello", model.id)
    ok(user.post(f"messages/{answer['id']}/edit", json={"content": "It is hunter2"}))
    user.ask(chat, "And?", model.id)
    ok(user.post(f"messages/{answer['id']}/retry", json={"instruction": "Use hunter2"}))
    assert said(model.request(2))[1] == said(model.request(3))[1] == ("assistant", "It is ***")
    assert said(model.request(3))[2][1].endswith("Use ***")
