"""Providers and models in the Django admin."""

from contextlib import closing

import pytest

from chat.models import Provider, ProviderModel
from tests.support.client import LOOPBACK, ok, refusal, signed_in
from tests.support.model import says

PROVIDERS, MODELS = "/admin/chat/provider/", "/admin/chat/providermodel/"


@pytest.fixture
def browser(server, admin):
    with closing(signed_in(server.url, admin.username, admin.password)) as client:
        client.headers["X-CSRFToken"] = client.cookies["switchboard_csrf"]
        yield client


def send(user, model_id):
    return user.post(f"conversations/{user.new_chat()}/messages", json={"content": "Go", "model": model_id})


def is_listed(user, model_id):
    return model_id in [model["id"] for model in ok(user.get("models"))["results"]]


def form_of(model, **changes):
    fields = {"name": model.provider["name"], "kind": "openai", "base_url": model.url, "is_enabled": "on"}
    fields |= {"keys-TOTAL_FORMS": "0", "keys-INITIAL_FORMS": "0"}
    return {name: value for name, value in (fields | changes).items() if value}


def test_adding_tests_the_key_and_deleting_removes_the_models(browser, user, upstream):
    form = {"name": "by-admin", "base_url": upstream.anthropic_url, "is_enabled": "on"}
    refused = browser.post(f"{PROVIDERS}add/", data={**form, "api_key": "sk-wrong-key"}).text
    assert "did not accept the API key" in refused
    assert "sk-wrong-key" not in refused

    assert browser.post(f"{PROVIDERS}add/", data={**form, "api_key": upstream.key}).is_redirect
    upstream.script(says("Hi"))
    assert ok(send(user, "by-admin/scripted"))["content"] == "Hi"
    page = f"{PROVIDERS}{Provider.objects.get(name='by-admin').pk}"
    assert upstream.url in (html := browser.get(f"{page}/change/").text)
    assert upstream.key not in html

    assert browser.post(f"{page}/delete/", data={"post": "yes"}).is_redirect
    assert not is_listed(user, "by-admin/scripted")


def test_a_key_can_be_replaced_but_not_sent_elsewhere(browser, user, model, upstream):
    page = f"{PROVIDERS}{model.provider['id']}/change/"
    assert "belongs to the old address" in browser.post(page, data=form_of(model, base_url=upstream.url)).text
    model.key = "sk-rotated"
    assert browser.post(page, data=form_of(model, api_key=model.key)).is_redirect
    assert browser.post(page, data=form_of(model, named_models="extra")).is_redirect
    model.script(says("Hi"))
    assert ok(send(user, model.id.replace("scripted", "extra")))["content"] == "Hi"


def test_a_further_key_joins_the_pool_once_it_is_accepted(browser, model):
    page = f"{PROVIDERS}{model.provider['id']}/change/"
    assert "did not accept" in browser.post(page, data=form_of(model, further_key="sk-second")).text
    model.key = None
    assert browser.post(page, data=form_of(model, further_key="sk-second")).is_redirect
    assert Provider.objects.get(pk=model.provider["id"]).keys.count() == 2


def test_a_provider_that_is_down_can_be_disabled(browser, user, model):
    model.close()
    assert browser.post(
        f"{PROVIDERS}{model.provider['id']}/change/", data=form_of(model, is_enabled="")
    ).is_redirect
    assert refusal(send(user, model.id)) == (404, "model_not_found")
    action = {"action": "refresh", "_selected_action": model.provider["id"]}
    assert "keeps its list" in browser.post(PROVIDERS, data=action, follow_redirects=True).text


@pytest.mark.parametrize("is_loopback", [False, True])
def test_a_hidden_model_is_refused_at_every_door(browser, user, model, is_loopback):
    model_id = LOOPBACK if is_loopback else model.id
    model.script(says("Hi"))
    ok(send(user, model_id))
    assert model_id in browser.get(MODELS).text
    row = ProviderModel.objects.get(provider__name=model_id.partition("/")[0])
    browser.post(MODELS, data={"action": "hide", "_selected_action": row.pk})
    try:
        body = {"model": model_id, "messages": [{"role": "user", "content": "Go"}]}
        responses = [send(user, model_id), user.post(f"{user.url}/v1/chat/completions", json=body)]
        assert {refusal(response) for response in responses} == {(404, "model_not_found")}
        assert not is_listed(user, model_id)
    finally:
        browser.post(MODELS, data={"action": "show", "_selected_action": row.pk})
    assert is_listed(user, model_id)


def test_a_model_can_be_named_by_hand_and_have_its_tools_off(browser, admin, model):
    form = {"provider": model.provider["id"], "name": "extra"}
    no_fallbacks = {"fallbacks-TOTAL_FORMS": 0, "fallbacks-INITIAL_FORMS": 0}
    assert browser.post(f"{MODELS}add/", data=form | no_fallbacks).is_redirect
    ok(admin.post(f"admin/providers/{model.provider['id']}/refresh"))
    models = {each["id"]: each for each in ok(admin.get("models"))["results"]}
    assert models[f"{model.provider['name']}/extra"]["capabilities"]["tools"] is False
