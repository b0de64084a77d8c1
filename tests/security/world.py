"""One of everything that a user can own, made through the API."""

import uuid

from tests.support.client import LOOPBACK, ok
from tests.support.files import picture, upload
from tests.support.model import calls, says
from tests.support.packages import install_own, zip_package

# In the text of all that the owner makes, so that any leak shows.
SECRET = "quetzal"


def things_of(owner, model):
    """Their ids, by the names that the table uses."""
    ids = _chats(owner) | _extension(owner)
    ids |= _tool_calls(owner, model, ids["extension"])
    persona = ok(owner.post("personas", json={"name": SECRET, "model": LOOPBACK}))
    return ids | {
        "persona": persona["id"],
        "persona_model": persona["model_id"],
        "folder": ok(owner.post("folders", json={"name": SECRET}))["id"],
        "token": ok(owner.post("tokens", json={"name": SECRET}))["id"],
        "import": ok(owner.post("imports", json={"name": f"{SECRET}.json", "size": 1000}))["id"],
        "unsent_file": upload(owner, f"{SECRET}.png", picture()),
    }


def _chats(owner):
    chat, deleted = owner.new_chat(title=SECRET), owner.new_chat(title=SECRET)
    file, image = upload(owner, "notes.txt", SECRET.encode()), upload(owner, f"{SECRET}.png", picture())
    answer = owner.ask(chat, SECRET, files=[file, image])
    share = ok(owner.post(f"conversations/{chat}/shares"))
    ok(owner.delete(f"conversations/{deleted}"))
    return {
        "chat": chat,
        "deleted_chat": deleted,
        "temporary_chat": owner.new_chat(title=SECRET, is_temporary=True),
        "question": answer["parent_id"],
        "answer": answer["id"],
        "file": file,
        "image": image,
        "share": share["id"],
        "link": share["url"].rpartition("/")[2],
    }


def _extension(owner):
    fields = {
        "name": SECRET,
        "permissions": ["storage:user", "chat:complete", "net:git"],
        "tools": [{"name": "drain"}, {"name": "fill"}],
        "settings": {"where": {"type": "string"}},
        # Its address is never filled in.
        "connections": {"git": {"url_setting": "where", "allow": ["GET /*"]}},
    }
    slug = f"test-{uuid.uuid4().hex[:8]}"
    ok(install_own(owner, f"// {SECRET}", id=slug, **fields))
    ok(owner.put(f"extensions/{slug}/records/kept", json={"value": SECRET}))
    ok(owner.post(f"extensions/{slug}/storage", json={"values": {"kept": SECRET}}))
    return {"extension": slug}


def _tool_calls(owner, model, extension):
    tab = owner.socket()
    tab.offer(extension, "drain", "fill")
    model.script(calls("drain"), says(SECRET), calls("fill"), calls("fill"))
    answer = owner.ask(owner.new_chat(), SECRET, model.id)
    tab.send("tool.decide", callId=answer["parts"][0]["id"], decision="always")
    tab.answer(tab.expect("tool.call.*"), result=SECRET)
    tab.ending(answer)
    waiting = [owner.ask(owner.new_chat(), SECRET, model.id) for _ in range(2)]
    tab.close()
    return {
        "call": waiting[0]["parts"][0]["id"],
        "waiting_answer": waiting[1]["id"],
        "grant": next(tool["grant"] for tool in ok(owner.get("tools"))["results"] if tool["grant"]),
    }


def things_of_admins(admin, model):
    provider = {"name": f"test-{uuid.uuid4().hex[:8]}", "kind": "openai", "base_url": model.url}
    added = ok(admin.post("admin/providers", json=provider | {"api_key": model.key}))
    installed = ok(admin.post("admin/extensions", data={"approve": "true"}, files={"file": zip_package()}))
    budget = ok(
        admin.post(
            "admin/budgets", json={"limit": 10**9, "unit": "tokens", "user": ok(admin.get("me"))["id"]}
        )
    )
    return {
        "provider": added["id"],
        "key": added["keys"][0]["id"],
        "budget": budget["id"],
        "servers_extension": installed["id"],
    }


def like(real):
    """An id of the same form that nothing has."""
    if isinstance(real, int):
        return real + 1_000_000
    return real[:-8] + uuid.uuid4().hex[:8]
