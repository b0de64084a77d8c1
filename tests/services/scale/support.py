import psutil

from tests.support.client import Client
from tests.support.server import eventually

MODEL = "own/scripted"


def add_vendor(server, vendor):
    keys = {f"KEY_{number}": key for number, key in enumerate(vendor.keys)}
    options = [word for name in keys for word in ("--key-env", name)]
    server.run("add_provider", "own", "--kind", "openai", "--base-url", vendor.url, *options, **keys)


def tokens_for(server, *names):
    return server.run("create_token", *names, "--create-user", "--admin").stdout.split()


def client_of(server, token):
    """Once that process has heard of the provider."""
    client = Client(server.url, token)
    eventually(lambda: MODEL in client.get("models").text)
    return client


def workers_of(server):
    return [each for each in psutil.Process(server.process.pid).children() if each.status() != "zombie"]
