"""Schemathesis makes requests from the OpenAPI schema, valid and not. None may crash the server.

For a longer run: EXAMPLES=100 pytest tests/security/test_generated_requests.py
"""

import os
import re
from contextlib import closing, suppress

import httpx2
import requests
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from hypothesis.errors import Unsatisfiable
from schemathesis import GenerationMode

from tests.security import world
from tests.security.doors import NAME, REQUESTS
from tests.support.client import LOOPBACK, Client, ok
from tests.support.model import ScriptedModel, says
from tests.support.packages import zip_package
from tests.support.server import PATIENCE
from tests.support.service import Service

EXAMPLES = int(os.environ.get("EXAMPLES", 2))
LEFT_OUT = {
    # Each would contact an address, or run a program, that its input names.
    "POST /api/v1/admin/mcp-servers",
    "POST /api/v1/admin/extensions",
    "POST /api/v1/admin/provider-sign-ins",
    # These never end, or wait seconds for a stream. test_walk.py has them.
    "GET /api/v1/stream",
    "POST /api/v1/stream/{id}",
}
# A preset or an option could choose a vendor's address, a program, or a key on this machine.
NOT_FOR_PROVIDERS = ("preset", "options", "import_key")
REAL_FIELDS = {"folder_id": "folder", "parent_id": "answer", "replaces": "question", "around": "answer"}


def add_connection(admin, service):
    fields = {
        "permissions": ["net:git"],
        "settings": {"where": {"type": "string", "scope": "admin"}},
        "connections": {"git": {"url_setting": "where", "allow": ["GET /*", "POST /*", "PUT /*"]}},
    }
    slug = ok(
        admin.post("admin/extensions", data={"approve": "true"}, files={"file": zip_package(**fields)})
    )["id"]
    ok(
        admin.put(
            f"admin/extensions/{slug}", json={"is_for_everyone": True, "settings": {"where": service.url}}
        )
    )
    return slug


def real_parameters(operation, ids):
    """Those of the path, as the table has them."""
    for door in REQUESTS:
        if (door.method, door.shape) == (operation.method.upper(), NAME.sub("*", operation.path)):
            pattern = NAME.sub(r"(?P<\1>.+)", operation.path)
            return re.fullmatch(pattern, door.address(ids).partition("?")[0]).groupdict()
    raise AssertionError(f"Add {operation.label} to tests/security/doors.txt")


def aim(case, ids, model, is_real):
    """Give it real ids, and keep it at home. Returns whether it may be sent."""
    path, real = case.operation.path, real_parameters(case.operation, ids)
    if "/connections/" in path:
        case.path_parameters = real | {"id": ids["connected"]}
    elif "/admin/extensions/" in path or is_real:
        case.path_parameters = real
    for fields in (case.body, case.query):
        if is_real and isinstance(fields, dict):
            fields.update({name: ids[thing] for name, thing in REAL_FIELDS.items() if fields.get(name)})
            fields.update({"model": LOOPBACK} if "model" in fields else {})
    if "/admin/provider" in path and case.operation.body:
        if not isinstance(case.body, dict):
            return False
        case.body = {name: value for name, value in case.body.items() if name not in NOT_FOR_PROVIDERS}
        case.body |= {"kind": "openai", "base_url": model.url}
    return True


def late(operation):
    """Deleting would take the real ids away, and a budget would stop the models."""
    is_deletion = operation.method == "delete"
    return is_deletion, -len(operation.path) * is_deletion, "/admin/" in operation.path


def test_no_generated_request_is_a_server_error(new_server):
    server, model = new_server(), ScriptedModel().start()
    user = Client(server.url, server.run("create_token", "user", "--create-user").stdout.strip())
    admin = Client(server.url, server.run("create_token", "admin", "--create-user", "--admin").stdout.strip())
    ok(admin.post("admin/providers", json={"name": "test", "base_url": model.url, "api_key": model.key}))
    model.id = "test/scripted"
    schema = schemathesis.openapi.from_dict(httpx2.get(f"{server.url}/api/v1/schema?format=json").json())
    operations = sorted((each.ok() for each in schema.get_all_operations()), key=late)
    assert {each.label for each in operations} >= LEFT_OUT
    faults, reached = {}, set()

    with Service() as service, requests.Session() as session, closing(user), closing(admin):
        session.trust_env = False
        shared = world.things_of_admins(admin, model) | {"connected": add_connection(admin, service)}
        callers = {each: shared | world.things_of(each, model) for each in (user, admin)}
        model.script(*[says("As you wish.")] * 2)

        def send(case, is_real):
            for caller, ids in callers.items():
                if not aim(case, ids | {"my_chat": ids["chat"]}, model, is_real):
                    return
                # What HTTP cannot carry is never sent.
                with suppress(UnicodeError, requests.exceptions.InvalidHeader):
                    reply = case.call(server.url, session, caller.authorization, timeout=PATIENCE)
                    if reply.status_code < 300:
                        reached.add(case.operation.label)
                    # A 502 says that the scripted model refused a generated key.
                    if reply.status_code >= 500 and reply.status_code != 502:
                        faults[case.operation.label] = f"{reply.request.url} {reply.request.body!r:.500}"

        for operation in operations:
            if operation.label not in LEFT_OUT:
                generate(operation, send)
    server.stop()
    model.close()

    assert not faults, "\n".join([*map(" ".join, faults.items()), server.log])
    assert "Traceback" not in server.log, server.log
    assert len(reached) > len(operations) * 0.6, {each.label for each in operations} - reached


def generate(operation, send):
    has_input = operation.body or operation.query
    # With nothing but ids to vary, a few examples are all there is to see.
    count = EXAMPLES if has_input else max(1, EXAMPLES // 10)
    for mode in GenerationMode if has_input or operation.path_parameters else [GenerationMode.POSITIVE]:

        @settings(max_examples=count, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
        @given(operation.as_strategy(generation_mode=mode), st.just(bool(has_input) or mode.is_positive))
        def run(case, is_real):
            # First with the ids that were made up.
            if case.path_parameters and has_input:
                send(case, is_real=False)
            send(case, is_real)

        with suppress(Unsatisfiable):
            run()
