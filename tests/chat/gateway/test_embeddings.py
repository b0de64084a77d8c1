import json
import uuid

import openai
import pytest

from chat.models import UsageRecord
from chat.providers.actions import add_provider
from tests.support.client import LOOPBACK, ok, refusal
from tests.support.model import fails, raw
from tests.support.server import eventually


@pytest.fixture
def embedder(upstream, try_adding):
    def add(**fields):
        upstream.models = ["scripted", "text-embedding-3-small"]
        return f"{ok(try_adding(**fields))['name']}/text-embedding-3-small"

    return add


def replies(document):
    return raw(json.dumps(document).encode(), content_type="application/json")


@pytest.mark.parametrize("kind", ["openai", "responses"])
def test_the_official_client_gets_vectors_and_they_are_metered(client, user, upstream, embedder, kind):
    model_id = embedder(kind=kind)
    # Left to itself, the client asks for base64.
    answer = client.embeddings.create(model=model_id, input=["one", "three"], dimensions=3)
    assert [item.embedding for item in answer.data] == [[3, 0, 0.5], [5, 1, 0.5]]
    assert (answer.model, answer.usage.total_tokens, answer.usage.cost) == (model_id, 1000, 0.00002)
    assert (upstream.request(1)["encoding_format"], upstream.request(1)["dimensions"]) == ("base64", 3)
    record = eventually(UsageRecord.objects.filter(user_id=user.id).first)
    assert (record.model, record.input_tokens, record.output_tokens) == (model_id, 1000, 0)
    tokens = client.embeddings.create(model=model_id, input=[[1, 2]], encoding_format="float")
    assert tokens.data[0].embedding == [2, 0, 0.5]


def test_an_embedding_model_is_not_offered_for_chat(client, user, post, embedder):
    model_id = embedder()
    assert model_id in [model.id for model in client.models.list()]
    assert model_id not in user.get("models").text
    assert refusal(post(model_id)) == (404, "model_not_found")


def test_a_server_that_ignores_the_encoding_and_the_order(client, upstream, embedder):
    upstream.script(replies({"data": [{"index": 1, "embedding": [2.0]}, {"embedding": [1.0]}]}))
    answer = client.embeddings.create(model=embedder(), input=["a", "b"], encoding_format="base64")
    assert [item.embedding for item in answer.data] == ["AACAPw==", "AAAAQA=="]


def test_a_large_reply_comes_whole(client, upstream, embedder):
    vectors = [[index + 0.5] * 100 for index in range(300)]
    data = [{"embedding": each, "index": index} for index, each in enumerate(vectors)]
    document = json.dumps({"note": '"embedding": [1]', "data": data[::-1]}, indent=2)
    upstream.script(raw(document.encode(), content_type="application/json"))
    answer = client.embeddings.create(model=embedder(), input=["a"] * 300)
    assert [(item.index, item.embedding) for item in answer.data] == list(enumerate(vectors))


def test_the_next_key_is_tried(client, upstream):
    upstream.key = None
    name = f"test-{uuid.uuid4().hex[:8]}"
    provider = add_provider(name, base_url=upstream.url, keys=["sk-first-key", "sk-second-key"])
    upstream.script(fails(429, "Slow down"))
    client.embeddings.create(model=f"{name}/scripted", input="one")
    provider.delete()
    assert upstream.headers[1]["Authorization"] == "Bearer sk-second-key"


def test_what_is_wrong_is_named(client, upstream, embedder):
    model_id = embedder()
    for fields, param in [
        ({"input": []}, "input"),
        ({"input": ["a", None]}, "input[1]"),
        ({"model": LOOPBACK}, "model"),
    ]:
        with pytest.raises(openai.BadRequestError) as raised:
            client.embeddings.create(**{"model": model_id, "input": "a", **fields})
        assert raised.value.param == param
    upstream.script(replies({"data": [{"embedding": [1.0]}]}))
    with pytest.raises(openai.InternalServerError, match="something other than"):
        client.embeddings.create(model=model_id, input=["a", "b"])
