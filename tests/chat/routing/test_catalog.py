"""Who may use which model, and what is known of it."""

from contextlib import closing

import pytest

from chat.models import Provider
from tests.chat.routing.support import HELLO, applied, correct, listed, row_of, send, v1
from tests.support.client import ok, refusal, signed_in

MISSING = (404, "model_not_found")
PICTURE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}


def may_use(user, model_id):
    """Every door must agree."""
    doors = [send(user, model_id), v1(user, model_id), user.get(f"{user.url}/v1/models/{model_id}")]
    (verdict,) = {door.is_success or refusal(door) != MISSING for door in doors} | {model_id in listed(user)}
    return verdict


def test_a_model_and_its_provider_can_each_be_kept_to_groups(user, stranger, admin, group, provider):
    pool = provider(models=["open", "closed"])
    closed, both, staff = f"{pool.name}/closed", group(user, stranger), group(user)
    row_of(closed).groups.add(staff)
    correct(admin, closed, is_restricted=True)
    assert [may_use(each, closed) for each in (user, stranger, admin)] == [True, False, False]

    row_of(closed).provider.groups.add(both)
    Provider.objects.filter(name=pool.name).update(is_restricted=True)
    applied(admin)
    assert [may_use(each, pool.id) for each in (user, stranger, admin)] == [True, True, False]

    staff.delete()
    applied(admin)
    assert [may_use(each, closed) for each in (user, stranger)] == [False, False]


@pytest.mark.parametrize(
    ("kind", "route", "fields"),
    [
        ("openai", "chat/completions", {"models": ["open", "other"]}),
        ("openai", "chat/completions", {"fallbacks": [{"open": ["other"]}]}),
        ("openai", "embeddings", {"input": "Hi", "models": ["other"]}),
        ("anthropic", "messages", {"fallbacks": [{"model": "other"}]}),
        ("anthropic", "messages", {"tools": [{"type": "advisor_1", "name": "advisor", "model": "other"}]}),
    ],
)
def test_a_request_cannot_have_the_provider_ask_a_hidden_model(user, admin, provider, kind, route, fields):
    pool = provider(models=["open", "other"], kind=kind)
    body = {"model": pool.id, "max_tokens": 9, "messages": HELLO, **fields}
    assert user.post(f"{user.url}/v1/{route}", json=body).status_code != 404
    correct(admin, f"{pool.name}/other", is_hidden=True)
    assert refusal(user.post(f"{user.url}/v1/{route}", json=body)) == MISSING


def test_a_provider_can_serve_one_user_alone(user, admin, provider):
    pool = provider()
    Provider.objects.filter(name=pool.name).update(sole_user=user.id)
    applied(admin)
    assert (may_use(user, pool.id), may_use(admin, pool.id)) == (True, False)


def test_an_allow_list_also_keeps_out_models_that_come_later(user, admin, provider):
    pool = provider(models=["good-1", "bad"], allowed_models="good-*")
    pool.models += ["good-2", "worse"]
    refreshed = ok(admin.post(f"{pool.path}/refresh"))
    assert (refreshed["models"], refreshed["listed"]) == ([pool.id, f"{pool.name}/good-2"], pool.models)
    assert not may_use(user, f"{pool.name}/worse")
    ok(admin.patch(pool.path, json={"allowed_models": ""}))
    assert may_use(user, f"{pool.name}/worse")


def test_the_form_can_list_models_before_anything_is_saved(admin, provider):
    pool = provider(models=["one", "two"])
    form = {"name": "trial", "base_url": pool.url, "api_key": pool.keys[0]}
    assert ok(admin.post("admin/provider-trials", json=form))["results"] == [{"name": "one"}, {"name": "two"}]
    assert not Provider.objects.filter(name="trial").exists()


def test_corrections_and_fallbacks_are_made_in_the_admin_and_outlast_a_refresh(server, user, admin, provider):
    pool = provider(models=["gpt-4o", "spare"])
    form = {
        **{"calls_tools": "on", "context_window_override": 1234, "sees_images_override": "false"},
        **{"efforts_override": ["low", "high"], "input_price": "1.5"},
        **{"fallbacks-TOTAL_FORMS": 1, "fallbacks-INITIAL_FORMS": 0, "fallbacks-0-position": 0},
        "fallbacks-0-substitute": row_of(f"{pool.name}/spare").pk,
    }
    with closing(signed_in(server.url, admin.username, admin.password)) as browser:
        browser.headers["X-CSRFToken"] = browser.cookies["switchboard_csrf"]
        page = f"/admin/chat/providermodel/{row_of(pool.id).pk}/change/"
        assert "Give both an input and an output price" in browser.post(page, data=form).text
        assert browser.post(page, data={**form, "output_price": "3"}).is_redirect
    ok(admin.post(f"{pool.path}/refresh"))
    assert listed(user)[pool.id]["capabilities"] == {
        **{"tools": True, "vision": False, "efforts": ["low", "high"], "embeddings": False},
        **{"context_window": 1234, "pricing": {"input": 1.5, "output": 3}},
    }
    assert [str(each) for each in row_of(pool.id).fallbacks.all()] == [f"{pool.name}/spare"]


@pytest.mark.parametrize("kind", ["openai", "anthropic"])
def test_an_image_for_a_model_that_cannot_see_is_refused(user, admin, provider, kind):
    pool = provider(kind=kind)
    correct(admin, pool.id, sees_images_override=False)
    response = v1(user, pool.id, messages=[{"role": "user", "content": [PICTURE]}])
    assert (refusal(response), pool.requests) == ((400, "unsupported_content"), [])


def test_an_effort_that_the_model_lacks_is_refused(user, admin, provider):
    pool = provider()
    correct(admin, pool.id, efforts_override=["low"])
    error = ok(send(user, pool.id, chat=user.new_chat(parameters={"effort": "high"})))["error"]
    assert (error["code"], pool.requests) == ("unsupported_parameter", [])
    ok(send(user, pool.id, chat=user.new_chat(parameters={"effort": "low"})))
    assert pool.requests[0]["reasoning_effort"] == "low"
