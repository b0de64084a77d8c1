from tests.extensions.sidecar.support import call_in, echo, puppet_fields, user_of_own_server
from tests.services import programs
from tests.support.client import Client, ok, refusal
from tests.support.model import calls, says
from tests.support.server import eventually


def test_a_slow_tool_may_publish_its_result_to_another_process(new_server, model, tmp_path):
    with programs.redis() as redis:
        shared = {"REDIS_URL": redis.url, "SWITCHBOARD_DATA_DIR": str(tmp_path / "shared")}
        first, second = new_server(**shared), new_server(**shared)
        with user_of_own_server(first, model, **puppet_fields()) as user:
            tab = user.socket()
            model.script(calls("act", {"do": "later"}))
            answer = tab.ask("Go", model=model.id)
            tab.expect("chat.message.part")
            (request,) = eventually(lambda: echo(user, model)["heard"])
            model.script(says("Done."))
            event = {"event": f"tool.result.{request['callId']}", "data": {"result": "From afar"}}

            with Client(second.url, request["token"]) as sidecar:
                ok(sidecar.post("events", json=event))
                assert refusal(sidecar.post("events", json=event)) == (409, "conflict")

            assert call_in(tab.ending(answer))["result"] == "From afar"
        assert "Traceback" not in first.log + second.log
        for server in (first, second):
            server.stop()
