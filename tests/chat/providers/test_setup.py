"""Adding providers over the API and by command."""

import pytest

from chat.models import ProviderKey, ProviderModel
from chat.providers import pasted
from chat.providers.kinds import KINDS
from chat.providers.presets import PRESETS, preset_at
from switchboard.core import secrets
from tests.support.client import LOOPBACK, ok, refusal
from tests.support.model import says
from tests.support.server import free_port


def listed(user):
    return {model["id"]: model for model in ok(user.get("models"))["results"]}


def names(provider):
    return [model.partition("/")[2] for model in provider["models"]]


def test_presets(admin):
    presets = ok(admin.get("admin/provider-presets"))["results"]
    assert [each["id"] for each in presets] == list(PRESETS)
    assert all(preset["hint"] and preset["kind"] in KINDS for preset in presets)


def test_only_admins_manage_providers(user, model):
    provider = f"admin/providers/{model.provider['id']}"
    responses = [user.get("admin/providers"), user.get("admin/provider-presets"), user.delete(provider)]
    responses += [user.post("admin/providers", json={}), user.post(f"{provider}/refresh")]
    assert {refusal(response) for response in responses} == {(403, "forbidden")}


def test_models_are_listed_from_storage_with_the_stand_in_last(user, upstream, add):
    limited = {"id": "org/small:free", "name": "Small", "context_length": 4096, "supported_parameters": []}
    upstream.models = [limited, "gpt-4o", "gpt-4o", "text-embedding-3-small", "whisper-1"]
    name = add().partition("/")[0]
    upstream.close()
    models = listed(user)
    assert [model for model in models if model.startswith(name)] == [
        f"{name}/org/small:free",
        f"{name}/gpt-4o",
    ]
    assert models[f"{name}/org/small:free"]["capabilities"] == {
        "tools": False,
        "vision": None,
        "efforts": [],
        "embeddings": False,
        "context_window": 4096,
        "pricing": None,
    }
    assert models[f"{name}/gpt-4o"]["capabilities"] == {
        "tools": True,
        "vision": True,
        "efforts": None,
        "embeddings": False,
        "context_window": 128_000,
        "pricing": {"input": 2.5, "output": 10},
    }
    assert [model["stand_in"] for model in models.values()] == [False] * (len(models) - 1) + [True]
    assert "not a language model" in models[LOOPBACK]["name"]


def test_a_key_is_encrypted_and_never_shown(server, admin, model):
    stored = ProviderKey.objects.get(provider_id=model.provider["id"]).encrypted
    assert secrets.decrypt(stored) == model.key
    assert model.key not in f"{stored} {model.provider} {admin.get('admin/providers').text} {server.log}"


@pytest.mark.parametrize("kind", ["openai", "anthropic"])
@pytest.mark.parametrize(
    "url",
    [
        " http://{}/v1/\n",
        "http://{}",
        "{}",
        "{}/v1",
        '"HTTP://{}//v1/chat/completions"',
        "{}/v1/messages?a=1",
    ],
)
def test_an_address_as_it_is_pasted(upstream, try_adding, kind, url):
    provider = ok(try_adding(kind=kind, base_url=url.format(upstream.anthropic_url.removeprefix("http://"))))
    assert provider["base_url"] == (upstream.url if kind == "openai" else upstream.anthropic_url)


@pytest.mark.parametrize(
    "key", [" {}\n", "Bearer {}", '"{}"', "export OPENAI_API_KEY='{}'", "\u200b{}\u00a0"]
)
def test_a_key_as_it_is_pasted(upstream, try_adding, key):
    assert names(ok(try_adding(api_key=key.format(upstream.key)))) == ["scripted"]


@pytest.mark.parametrize(
    ("text", "preset", "base"),
    [
        ("api.openai.com", "openai", "https://api.openai.com/v1"),
        ("https://api.anthropic.com/v1/messages", "anthropic", "https://api.anthropic.com"),
        ("openrouter.ai/api/", "openrouter", "https://openrouter.ai/api/v1"),
        ("api.groq.com", "groq", "https://api.groq.com/openai/v1"),
        ("generativelanguage.googleapis.com/v1beta", "gemini", PRESETS["gemini"].base_url),
        ("https://a.openai.azure.com/", "azure", "https://a.openai.azure.com/openai/v1"),
        ("192.168.1.5:11434/api/chat", "ollama", "http://192.168.1.5:11434/v1"),
        ("[::1]:11434", "ollama", "http://[::1]:11434/v1"),
    ],
)
def test_a_known_address_is_recognised(text, preset, base):
    url = pasted.url_in(text)
    assert preset_at(url, None).id == preset
    assert pasted.bases_for(url, PRESETS[preset])[0] == base


def test_a_server_with_no_v1_in_its_path(upstream, try_adding):
    upstream.pages = {"/v1/models": (404, {}), "/models": (200, [{"id": "bare"}])}
    assert ok(try_adding(base_url=upstream.anthropic_url))["base_url"] == upstream.anthropic_url


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"name": "my provider"}, "no spaces"),
        ({"name": "a/b"}, "no spaces"),
        ({"kind": "smoke"}, "openai, responses, anthropic"),
        ({"preset": "smoke"}, "ollama"),
        ({"preset": "anthropic", "kind": "openai"}, "anthropic kind"),
        ({"preset": "openai", "api_key": ""}, "needs an API key"),
        ({"preset": "azure", "base_url": ""}, "needs a base URL"),
        ({"base_url": ""}, "Choose a preset"),
        ({"base_url": "ftp://127.0.0.1"}, "web address"),
        ({"base_url": "http://127.0.0.1:port"}, "web address"),
        ({"base_url": "http://"}, "web address"),
        ({"base_url": "http://a:b@127.0.0.1"}, "password"),
        ({"api_key": "sk-abc…xyz"}, "Copy it again"),
        ({"api_key": "one\ntwo"}, "Copy it again"),
        ({"api_key": ["a"]}, "api_key"),
    ],
)
def test_a_form_that_makes_no_sense(try_adding, fields, words):
    response = try_adding(**fields)
    assert refusal(response) == (400, "invalid_request")
    assert words in response.json()["error"]["message"]


def test_a_name_is_used_once(try_adding, model):
    for name in (model.provider["name"].upper(), "loopback"):
        assert refusal(try_adding(name=name)) == (409, "conflict")


@pytest.mark.parametrize("kind", ["openai", "anthropic"])
@pytest.mark.parametrize("lists_without_key", [False, True])
def test_the_key_is_tested_even_where_the_list_is_public(upstream, try_adding, kind, lists_without_key):
    upstream.lists_without_key = lists_without_key
    for key, words in (("sk-wrong-key", "did not accept the API key"), ("", "needs an API key")):
        response = try_adding(kind=kind, api_key=key)
        assert refusal(response) == (400, "provider_auth")
        assert words in response.text
        assert "sk-wrong-key" not in response.text
    ok(try_adding(kind=kind))


@pytest.mark.parametrize(
    ("page", "code", "words"),
    [
        ((200, "<html>Welcome</html>"), "provider_bad_response", "not with a list of models"),
        ((200, {"data": [{"id": 5}]}), "provider_bad_response", "not with a list of models"),
        ((404, {}), "provider_bad_response", "Check the base URL"),
        ((200, {"data": None}), "no_models", "has no models"),
        ((502, "<html><title>502 Bad Gateway</title></html>"), "provider_error", "It said: 502 Bad Gateway"),
    ],
)
def test_a_server_without_a_list(upstream, try_adding, page, code, words):
    upstream.pages["/v1/models"] = page
    response = try_adding()
    assert refusal(response) == (400, code)
    assert words in response.text


def test_an_address_that_does_not_answer(upstream, try_adding):
    for url, words in (
        (f"127.0.0.1:{free_port()}", "Is it running?"),
        (upstream.url.replace("p:", "ps:"), "TLS"),
    ):
        response = try_adding(base_url=url)
        assert refusal(response) == (400, "provider_unreachable")
        assert words in response.text


def test_azure_models_are_deployments(user, upstream, try_adding):
    target = f"{upstream.anthropic_url}/openai/deployments/mine/chat/completions?api-version=2025-01-01"
    provider = ok(try_adding(preset="azure", base_url=target))
    upstream.script(says("Hi"))
    assert user.ask(user.new_chat(), "Go", provider["models"][0])["content"] == "Hi"
    assert (upstream.request(1)["model"], upstream.headers[0]["api-key"]) == ("mine", upstream.key)

    upstream.pages["/openai/deployments"] = (200, {"data": [{"id": "found"}]})
    assert names(ok(try_adding(preset="azure", base_url=upstream.anthropic_url))) == ["found"]


def test_naming_a_model_does_not_excuse_a_wrong_address(upstream, try_adding):
    assert refusal(try_adding(base_url=f"{upstream.url}/wrong", models=["mine"])) == (
        400,
        "provider_rejected",
    )


def test_anthropics_list_is_paged(upstream, try_adding):
    upstream.pages["/v1/models?limit=1000"] = (200, {"data": [{"id": "a"}], "has_more": True, "last_id": "a"})
    assert names(ok(try_adding(kind="anthropic"))) == ["a", "scripted"]


def test_a_refresh_keeps_choices_and_never_empties_the_list(admin, upstream, try_adding):
    upstream.models = ["hidden", "old"]
    provider = ok(try_adding(models=["named"]))
    ProviderModel.objects.filter(provider_id=provider["id"], name="hidden").update(is_hidden=True)

    def refresh(*models):
        upstream.models = models
        return admin.post(f"admin/providers/{provider['id']}/refresh")

    assert set(names(ok(refresh("new")))) == {"named", "new"}
    assert set(names(ok(refresh("new", "hidden")))) == {"named", "new"}
    refresh()
    upstream.close()
    assert refusal(refresh()) == (400, "provider_unreachable")
    assert f"{provider['name']}/new" in listed(admin)


def test_a_removed_provider_is_gone_at_once_and_its_chats_stay(admin, user, model):
    model.script(says("Hi"))
    chat = user.new_chat()
    user.ask(chat, "Go", model.id)
    ok(admin.delete(f"admin/providers/{model.provider['id']}"))
    again = user.post(f"conversations/{chat}/messages", json={"content": "Go", "model": model.id})
    assert refusal(again) == (404, "model_not_found")
    assert user.messages(chat)[-1]["content"] == "Hi"


def test_the_command_reaches_a_running_server(server, admin, user, upstream):
    arguments = ["--kind", "openai", "--base-url", upstream.url, "--key-env", "FIRST", "--key-env", "SECOND"]
    done = server.run("add_provider", "by-command", *arguments, FIRST=upstream.key, SECOND="sk-spare")
    keys = ProviderKey.objects.filter(provider__name="by-command")
    upstream.script(says("Hi"))
    assert user.ask(user.new_chat(), "Go", done.stdout.strip())["content"] == "Hi"
    assert [secrets.decrypt(key.encrypted) for key in keys] == [upstream.key, "sk-spare"]
    ok(admin.delete(f"admin/providers/{keys[0].provider_id}"))


@pytest.mark.parametrize(
    ("variable", "words"),
    [("UNSET", "UNSET is empty"), ("sk-wrong-key", "not the key"), ("WRONG", "did not accept")],
)
def test_the_command_says_what_is_wrong(server, upstream, variable, words):
    arguments = ["--base-url", upstream.url, "--key-env", variable]
    done = server.run("add_provider", "failed", *arguments, check=False, WRONG="sk-wrong-key")
    assert done.returncode == 1
    assert words in done.stderr
    assert "sk-wrong-key" not in done.stderr


def test_requests_go_through_the_environments_proxy(server, admin, upstream):
    arguments = ["--base-url", "http://model.invalid/v1", "--key-env", "KEY"]
    done = server.run(
        "add_provider", "proxied", *arguments, KEY=upstream.key, http_proxy=upstream.anthropic_url
    )
    assert done.stdout == "proxied/scripted\n"
    ok(admin.delete(f"admin/providers/{ProviderKey.objects.get(provider__name='proxied').provider_id}"))
