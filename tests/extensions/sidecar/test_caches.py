"""What a sidecar needs to keep an index: a folder of its own, and its dependency's records."""

import uuid
from contextlib import closing
from pathlib import Path

from extensions.models import Extension
from switchboard.accounts.models import User
from tests.extensions.sidecar.support import echo
from tests.support.client import Client, ok
from tests.support.server import eventually


def test_a_users_part_goes_with_the_user_and_the_folder_with_the_extension(user, stranger, model, puppet):
    slug = puppet()
    folder = Path(echo(user, model)["environment"]["SWITCHBOARD_CACHE_DIR"])
    for each in (user, stranger):
        (folder / "users" / each.id).mkdir(parents=True)

    User.objects.filter(pk=stranger.id).delete()
    assert [each.name for each in (folder / "users").iterdir()] == [user.id]

    Extension.objects.filter(slug=slug).delete()
    assert not folder.exists()


def test_what_was_deleted_on_another_host_is_swept_away(new_server, tmp_path):
    orphan = tmp_path / "server-0/data/sidecars/uninstalled/users" / str(uuid.uuid4())
    orphan.mkdir(parents=True)

    new_server()

    eventually(lambda: not orphan.parents[1].exists())


def test_a_sidecar_reads_only_the_records_that_it_names_of_its_dependencies(
    server, user, stranger, model, puppet, extension
):
    named, unnamed, unrelated = (extension(permissions=["storage:user"]) for _ in range(3))
    for owner in (named, unnamed, unrelated):
        ok(user.put(f"extensions/{owner}/records/note", json={"value": "Mine"}))
    ok(stranger.put(f"extensions/{named}/records/other", json={"value": "Theirs"}))
    routes = [f"api:GET /api/v1/extensions/{each}/records" for each in (named, unrelated)]
    puppet(
        dependencies={named: "*", unnamed: "*"},
        permissions=["api:GET /*", "api:PUT /*", *routes, *(f"{route}/{{key}}" for route in routes)],
    )

    with closing(Client(server.url, echo(user, model)["token"])) as sidecar:
        assert [each["key"] for each in ok(sidecar.get(f"extensions/{named}/records"))["results"]] == ["note"]
        assert ok(sidecar.get(f"extensions/{named}/records/note"))["value"] == "Mine"
        assert sidecar.put(f"extensions/{named}/records/new", json={"value": 1}).status_code == 403
        for owner in (unnamed, unrelated):
            assert sidecar.get(f"extensions/{owner}/records/note").status_code == 403
