import pytest

from chat.models import Conversation
from switchboard.gate import OPEN_ROUTES
from tests.support.client import LOOPBACK, ok, refusal
from tests.support.model import says

EVERYTHING = [f"api:{method} /*" for method in ("GET", "POST", "PUT", "PATCH", "DELETE")]
CHAT = ["chat:read", "chat:send", "chat:complete"]


def marked(extension_id):
    return {"X-Switchboard-Extension": extension_id}


def test_a_route_needs_its_api_permission_and_its_chat_permission(user, extension):
    route = "api:GET /api/v1/conversations"
    needs = {extension(permissions=["chat:read"]): route, extension(permissions=[route]): "chat:read"}

    for extension_id, permission in needs.items():
        refused = user.get("conversations", headers=marked(extension_id))
        assert refusal(refused) == (403, "missing_permission")
        assert f'"{permission}"' in refused.json()["error"]["message"]
    allowed = marked(extension(permissions=[route, "chat:read"]))
    assert user.get("conversations", headers=allowed).is_success
    assert user.get(f"conversations/{user.new_chat()}", headers=allowed).status_code == 403
    assert user.get("me", headers=marked("never-installed")).status_code == 404


def test_every_route_that_has_not_opted_in_is_closed_even_to_an_admins_extension(server, admin, extension):
    greedy = marked(extension(permissions=EVERYTHING + CHAT))
    paths = ok(admin.get("schema", params={"format": "json"}))["paths"]
    routes = {f"{method.upper()} {path}" for path, operations in paths.items() for method in operations}
    others = {"GET /", "GET /admin/", "POST /logout", "GET /api/v1/me/../tokens"}
    assert "POST /api/v1/tool-calls/{id}/decision" in routes

    for route in (routes | others) - OPEN_ROUTES.keys():
        method, path = route.replace("{id}", admin.id).split()
        response = admin.request(method, server.url + path, headers=greedy)
        assert (refusal(response), "closed to extensions" in response.text) == ((403, "forbidden"), True), (
            route
        )


def test_open_routes_work(user, extension):
    headers = marked(extension(permissions=EVERYTHING + CHAT))
    chat = ok(user.post("conversations", json={}, headers=headers))["id"]

    sent = user.post(
        f"conversations/{chat}/messages", json={"content": "Hi", "model": LOOPBACK}, headers=headers
    )

    assert ok(sent)["status"] == "complete"


@pytest.mark.parametrize(("permissions", "status"), [([], 403), (["chat:complete"], 200)])
def test_asking_a_model_aside_needs_its_permission_and_stores_no_chat(
    user, extension, model, permissions, status
):
    model.script(says("Aside"))
    body = {"model": model.id, "system": "Be brief.", "messages": [{"role": "user", "content": "Hi"}]}

    response = user.post(f"extensions/{extension(permissions=permissions)}/completions", json=body)

    assert (response.status_code, len(model.requests)) == (status, len(permissions))
    if permissions:
        assert response.json() == {
            "content": "Aside",
            "usage": {"input_tokens": 10, "output_tokens": 5, "cost": None},
        }
    assert not Conversation.objects.filter(user=user.id).exists()
