from chat.models import Fallback, ProviderModel
from tests.support.client import ok

HELLO = [{"role": "user", "content": "Hello"}]


def v1(user, model_id, **fields):
    return user.post(f"{user.url}/v1/chat/completions", json={"model": model_id, "messages": HELLO, **fields})


def send(user, model_id, content="Hello", chat=None):
    body = {"content": content, "model": model_id}
    return user.post(f"conversations/{chat or user.new_chat()}/messages", json=body)


def listed(user):
    return {model["id"]: model for model in ok(user.get("models"))["results"]}


def row_of(model_id):
    provider, _, name = model_id.partition("/")
    return ProviderModel.objects.get(provider__name=provider, name=name)


def applied(admin):
    """The server would see a change made from outside at its next beat. One of its own spares the wait."""
    budget = ok(admin.post("admin/budgets", json={"user": admin.id, "limit": 1}))
    ok(admin.delete(f"admin/budgets/{budget['id']}"))


def correct(admin, model_id, **fields):
    ProviderModel.objects.filter(pk=row_of(model_id).pk).update(**fields)
    applied(admin)


def fall_back(admin, model_id, *substitutes):
    for position, substitute in enumerate(substitutes):
        Fallback.objects.create(model=row_of(model_id), substitute=row_of(substitute), position=position)
    applied(admin)
