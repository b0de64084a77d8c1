import io
from pathlib import Path

from PIL import Image

from tests.support.client import ok

SAMPLES = Path(__file__).parents[1] / "chat" / "files" / "samples"


def picture(size=(40, 30), format="PNG", **options):
    output = io.BytesIO()
    Image.new("RGB", size, "teal").save(output, format, **options)
    return output.getvalue()


def post_file(client, name, content):
    return client.post("files", params={"name": name}, content=content)


def upload(client, name, content):
    return ok(post_file(client, name, content))["id"]
