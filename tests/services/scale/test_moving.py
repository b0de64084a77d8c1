"""From a laptop's SQLite and folder to PostgreSQL, S3 and two hosts."""

import os
from contextlib import contextmanager

import boto3
import httpx2

from tests.operations.support import check_restored, under_load
from tests.services import programs
from tests.services.scale.support import MODEL, add_vendor, client_of, tokens_for
from tests.support.client import Client, ok
from tests.support.databases import new_database
from tests.support.server import eventually, free_port

CREDENTIALS = {"AWS_ACCESS_KEY_ID": "switchboard", "AWS_SECRET_ACCESS_KEY": "only-for-this-test"}
EXPORT = b"""[{"uuid": "c1", "name": "Imported", "created_at": "2024-01-01T00:00:00Z", "chat_messages": [
    {"uuid": "m1", "sender": "human", "text": "Hello", "created_at": "2024-01-01T00:00:00Z"}]}]"""


@contextmanager
def minio(folder):
    program, port = programs.conda_programs("minio", "minio-server") / "minio", free_port()
    url = f"http://127.0.0.1:{port}"
    root = dict(zip(("MINIO_ROOT_USER", "MINIO_ROOT_PASSWORD"), CREDENTIALS.values(), strict=True))
    quiet = {"MINIO_BROWSER": "off", "MINIO_UPDATE": "off", "HOME": str(folder)}

    def is_ready():
        return programs.is_listening(port) and httpx2.get(f"{url}/minio/health/cluster").is_success

    command = [program, "server", folder / "objects", "--address", f"127.0.0.1:{port}"]
    with programs.running(command, is_ready, env=os.environ | root | quiet):
        client = boto3.client(
            "s3", endpoint_url=url, **{name.lower(): value for name, value in CREDENTIALS.items()}
        )
        client.create_bucket(Bucket="chat")
        yield f"{url}/chat/files"


def test_a_laptop_moves_to_two_hosts_that_share_no_disk(new_server, services, vendor, tmp_path):
    postgres, redis = services
    laptop = new_server()
    add_vendor(laptop, vendor)
    user = client_of(laptop, *tokens_for(laptop, "ada"))
    with under_load(user, MODEL) as answers:
        before = list(answers)
        laptop.run("backup", tmp_path / "laptop.zip")

    with minio(tmp_path) as bucket:
        shared = new_database(postgres.url, is_empty=True) | CREDENTIALS
        shared |= {
            "REDIS_URL": redis.url,
            "SWITCHBOARD_S3_URL": bucket,
            "SWITCHBOARD_METRICS_TOKEN": "scrape",
        }
        first = new_server(is_empty=True, **shared)
        first.run("restore", tmp_path / "laptop.zip")
        first.start()
        eventually(lambda: "1 processes are serving" in first.run("doctor").stdout)

        second = new_server(is_empty=True, **shared)
        assert "another secret key" in second.run("serve", "--port", "0", check=False).stderr
        second.environment["SWITCHBOARD_SECRET_KEY"] = (laptop.data_dir / "secret_key").read_text()
        here, there = Client(first.url, user.token), Client(second.start().url, user.token)
        check_restored(there, before, MODEL)

        job = f"imports/{ok(here.post('imports', json={'name': 'export.json', 'size': len(EXPORT)}))['id']}"
        ok(here.put(f"{job}/content", content=EXPORT[:50]))
        ok(there.put(f"{job}/content", params={"offset": 50}, content=EXPORT[50:]))
        eventually(lambda: ok(here.get(job))["status"] == "done")
        file = ok(here.post("files", params={"name": "new.txt"}, content=b"From the first host"))
        assert there.get(f"files/{file['id']}/content").text == "From the first host"
        assert not [*first.data_dir.glob("files"), *second.data_dir.glob("files")]

        scraper = {"Authorization": "Bearer scrape"}
        eventually(
            lambda: (
                here.get(f"{first.url}/metrics", headers=scraper).text.count("\nswitchboard_open_sockets{")
                == 2
            )
        )
        second.run("backup", tmp_path / "hosts.zip")
    back = new_server(is_empty=True)
    back.run("restore", tmp_path / "hosts.zip")
    assert (
        Client(back.start().url, user.token).get(f"files/{file['id']}/content").text == "From the first host"
    )
    assert "Traceback" not in first.log + second.log + back.log
