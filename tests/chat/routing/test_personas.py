import pytest

from tests.chat.routing.support import applied, correct, listed, send, v1
from tests.support.client import ok, refusal
from tests.support.model import calls, says

MISSING = (404, "model_not_found")


@pytest.fixture
def pool(provider):
    return provider()


@pytest.fixture
def persona(user, pool):
    fields = {"name": "Code Reviewer", "system_prompt": "Be stern.", "model": pool.id}
    return ok(user.post("personas", json={**fields, "parameters": {"temperature": 0.2, "top_p": 0.5}}))


def test_it_brings_its_prompt_and_parameters_to_a_chat_and_to_v1(user, pool, persona):
    chat = user.new_chat(system_prompt="In French.", parameters={"temperature": 1})
    answer = ok(send(user, persona["model_id"], chat=chat))
    assert (answer["model"], answer["routing"]) == (pool.id, {"persona": persona["model_id"]})
    assert ok(user.get(f"conversations/{chat}"))["model"] == persona["model_id"]
    ok(user.post(f"messages/{answer['id']}/retry", json={}))
    ok(v1(user, persona["model_id"]))
    assert [
        (each["messages"][0]["content"], each["temperature"], each["top_p"]) for each in pool.requests
    ] == [
        *[("Be stern.\n\nIn French.", 1, 0.5)] * 2,
        ("Be stern.", 0.2, 0.5),
    ]
    ok(v1(user, persona["model_id"], temperature=1))
    assert pool.requests[-1].get("temperature", 1) == 1
    assert persona["model_id"] in [each["id"] for each in ok(user.get(f"{user.url}/v1/models"))["data"]]


def test_its_tools_and_prompt_hold_through_every_round(user, pool, persona, extension):
    adder = extension(tools=[{"name": "add"}, {"name": "wipe"}])
    ok(user.patch(f"personas/{persona['id']}", json={"tools": [f"{adder}/add"], "name": "Renamed"}))
    socket = user.socket()
    socket.offer(adder, "add", "wipe")
    pool.behave = lambda _, request: calls("wipe") if len(request["messages"]) == 2 else says("Done")
    answer = socket.ending(socket.ask("Go", persona["model_id"]))
    assert (answer["parts"][0]["is_error"], answer["content"]) == (True, "Done")
    for request in pool.requests:
        assert [tool["function"]["name"] for tool in request["tools"]] == ["add"]
        assert request["messages"][0]["content"] == "Be stern."


def test_it_is_private_until_shared_with_a_group_of_ones_own(user, stranger, admin, group, pool, persona):
    path, model_id = f"personas/{persona['id']}", persona["model_id"]
    assert (refusal(v1(stranger, model_id)), model_id in listed(stranger)) == (MISSING, False)
    theirs, ours = group(stranger), group(user, stranger)
    assert [each["name"] for each in ok(user.get("groups"))["results"]] == [ours.name]
    assert refusal(user.patch(path, json={"groups": [theirs.pk]})) == (400, "invalid_request")
    ok(user.patch(path, json={"groups": [ours.pk]}))
    assert listed(stranger)[model_id]["name"] == "Code Reviewer"
    assert v1(stranger, model_id).is_success
    for method in ("GET", "PATCH", "DELETE"):
        assert refusal(stranger.request(method, path, json={})) == (404, "not_found")

    # Its owner leaves the group.
    ours.user_set.remove(user.id)
    assert (refusal(v1(stranger, model_id)), ok(user.get(path))["groups"]) == (MISSING, [])
    ours.user_set.add(user.id)
    assert ok(user.patch(path, json={"groups": []}))["groups"] == []
    assert refusal(v1(stranger, model_id)) == MISSING
    assert ok(user.patch(path, json={"groups": [ours.pk]}))["groups"] == [ours.pk]

    # It lends nobody a model that they could not ask by name.
    correct(admin, pool.id, is_restricted=True)
    assert (refusal(v1(stranger, model_id)), model_id in listed(stranger)) == (MISSING, False)
    correct(admin, pool.id, is_restricted=False)
    ok(user.delete(path))
    applied(admin)
    assert refusal(v1(stranger, model_id)) == MISSING


def test_a_bad_one_is_refused(user, pool, persona):
    def refused(**fields):
        return refusal(user.post("personas", json={"name": "A", "model": pool.id, **fields}))

    assert refused(model=persona["model_id"]) == refused(model="no/such") == MISSING
    for fields in (
        {"parameters": {"temperature": 9}},
        {"parameters": {"n": 2}},
        {"groups": [{}]},
        {"name": ""},
    ):
        assert refused(**fields) == (400, "invalid_request")
