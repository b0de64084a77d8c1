import openai
import pytest

from tests.chat.providers.conftest import add, either, try_adding, upstream
from tests.support.server import PATIENCE

__all__ = ["add", "either", "try_adding", "upstream"]


@pytest.fixture
def client(user):
    with openai.OpenAI(
        base_url=f"{user.url}/v1", api_key=user.token, max_retries=0, timeout=PATIENCE
    ) as official:
        yield official


@pytest.fixture(params=["whole", "streamed"])
def complete(request, client):
    """The official client's view of a finished answer, whichever way it travelled."""

    def ask(model_id, **fields):
        fields = {"model": model_id, "messages": [{"role": "user", "content": "Hello"}], **fields}
        if request.param == "whole":
            return client.chat.completions.create(**fields)
        with client.chat.completions.stream(**fields, stream_options={"include_usage": True}) as stream:
            return stream.get_final_completion()

    return ask


@pytest.fixture
def post(user):
    def send(model_id, **fields):
        body = {"model": model_id, "messages": [{"role": "user", "content": "Hello"}], **fields}
        return user.post(f"{user.url}/v1/chat/completions", json=body)

    return send
