import signal
import time
import uuid
from datetime import timedelta

from django.utils import timezone

from chat import retention
from chat.models import Message
from tests.support.client import Client, ok
from tests.support.loop import run
from tests.support.model import Gate, calls, says
from tests.support.packages import write_package
from tests.support.server import eventually
from tools.models import Call


def user_of(server, model):
    server.run(
        "add_provider", "p", "--kind", "openai", "--base-url", model.url, "--key-env", "KEY", KEY=model.key
    )
    return Client(server.url, server.run("create_token", "someone", "--create-user").stdout.strip())


def test_kill_9_keeps_the_question_and_all_but_the_last_two_seconds(new_server, model):
    server = new_server()
    user = user_of(server, model)
    model.script(says(*(f"{number} " for number in range(1000)), gap=0.05), says("Going on"))
    socket = user.socket()
    answer = socket.ask("Count", "p/scripted")
    arrivals = []
    while len(arrivals) < 2 or arrivals[-1][0] - arrivals[0][0] < 3:
        text = socket.expect("chat.message.delta")["text"]
        arrivals.append((time.monotonic(), text))

    server.stop(signal.SIGKILL)
    server.start()

    question, stored = user.messages(answer["conversation_id"])
    assert (question["content"], stored["status"]) == ("Count", "interrupted")
    assert stored["error"]["code"] == "interrupted"
    assert stored["content"].startswith("".join(text for at, text in arrivals if at <= arrivals[-1][0] - 2))
    assert user.ask(answer["conversation_id"], "Go on", "p/scripted")["content"] == "Going on"


def test_a_polite_stop_keeps_every_word(new_server, model):
    server = new_server()
    user = user_of(server, model)
    model.script([says("Every word"), Gate()])
    socket = user.socket()
    answer = socket.ask("Hello", "p/scripted")
    socket.expect("chat.message.delta")

    server.stop(signal.SIGTERM)

    assert (server.process.returncode, "Traceback" in server.log) == (0, False)
    server.start()
    stored = user.message(answer["id"])
    assert (stored["status"], stored["content"]) == ("interrupted", "Every word")


def test_an_approval_survives_a_crash_and_a_running_call_reads_outcome_unknown(new_server, model, tmp_path):
    server = new_server()
    user = user_of(server, model)
    server.run(
        "install_extension",
        write_package(tmp_path, id="ops", permissions=["page:full"], tools=[{"name": "drain"}]),
    )
    model.script(calls("drain"), calls("drain"), says("Drained"))
    socket = user.socket()
    socket.offer("ops", "drain")
    waiting, running = (user.ask(user.new_chat(), "Drain it", "p/scripted") for _ in range(2))
    socket.send("tool.decide", callId=running["parts"][0]["id"], decision="once")
    socket.expect("tool.call.*")

    server.stop(signal.SIGKILL)
    server.start()

    crashed = user.message(running["id"])
    assert crashed["status"] == "interrupted"
    assert crashed["parts"][0]["result"].startswith("Outcome unknown")
    assert user.message(waiting["id"]) == waiting
    socket = user.socket()
    socket.offer("ops", "drain")
    socket.send("tool.decide", callId=waiting["parts"][0]["id"], decision="once")
    socket.answer(socket.expect("tool.call.*"), result="done")
    assert socket.ending(waiting)["content"] == "Drained"
    assert len(socket.all_seen("tool.call.*")) == 1


def test_a_result_that_missed_the_audit_is_recorded_when_its_turn_ends(user, model, extension):
    model.script(calls("add"), [says("Added"), Gate()])
    socket = user.socket()
    socket.offer(extension(tools=[{"name": "add"}]), "add")
    answer = socket.ask("Add", model.id)
    socket.answer(call := socket.expect("tool.call.*"), result="3")
    socket.expect("chat.message.delta")
    row = Call.objects.filter(pk=call["callId"])

    # As if the database had been out of reach for that one write.
    row.update(status="running", outcome="")
    stopped = ok(user.post(f"messages/{answer['id']}/stop"))

    assert stopped["parts"][0]["result"] == "3"
    assert row.values_list("status", "outcome").get() == ("done", "ok")


def test_a_direct_call_that_a_crash_left_running_is_closed(user):
    fields = {"user_id": user.id, "caller": "mcp", "status": "running"}
    left, live = (Call.objects.create(id=uuid.uuid4(), **fields) for _ in range(2))
    Call.objects.filter(pk=left.pk).update(created_at=timezone.now() - timedelta(hours=3))

    run(retention.sweep())

    assert [Call.objects.get(pk=call.pk).outcome for call in (left, live)] == ["unknown", ""]


def test_a_lapsed_lease_is_interrupted_and_its_old_owner_writes_no_more(user, model):
    model.script([says("Saved"), gate := Gate(), says(" too late")])
    socket = user.socket()
    answer = socket.ask("Hello", model.id)
    user.wait_for(answer["id"], lambda message: message["content"])

    # As if another process had taken the lease and then died.
    Message.objects.filter(pk=answer["id"]).update(lease=answer["id"], lease_expires_at=timezone.now())
    gate.open()

    ended = socket.ending(answer)
    assert (ended["status"], ended["content"]) == ("interrupted", "Saved")
    assert ok(user.post(f"messages/{answer['id']}/stop")) == ended


def test_a_stop_flag_works_when_the_bus_loses_the_stop(user, model):
    model.script([says("So far"), Gate()])
    socket = user.socket()
    answer = socket.ask("Hello", model.id)
    socket.expect("chat.message.delta")

    Message.objects.filter(pk=answer["id"]).update(stop_requested=True)

    assert socket.ending(answer)["status"] == "stopped"
    assert eventually(lambda: model.disconnects == 1)
