import pytest
from websockets.exceptions import ConnectionClosed

from switchboard.accounts.models import ApiToken, User
from tests.support.client import LOOPBACK, Client, Socket, ok, refusal, signed_in


def close_code(socket):
    with pytest.raises(ConnectionClosed) as closed:
        socket.expect("nothing")
    return closed.value.rcvd.code


def cookie_socket(server, browser):
    return Socket(server.url, {"Cookie": f"switchboard_session={browser.cookies['switchboard_session']}"})


def test_a_token_is_shown_once_and_stored_hashed(server, user):
    created = ok(user.post("tokens", json={"name": "Laptop"}))

    assert ok(Client(server.url, created["token"]).get("me"))["username"] == user.username
    assert created["token"].startswith(created["prefix"])
    assert created["token"] not in user.get("tokens").text
    assert created["token"][9:] not in repr(ApiToken.objects.filter(pk=created["id"]).values().get())


def test_revoking_a_token_shuts_every_door_at_once(server, user, stranger):
    created = ok(user.post("tokens", json={"name": "Laptop"}))
    laptop = Client(server.url, created["token"])
    socket, unaffected, chat = laptop.socket(), user.socket(), laptop.new_chat()
    assert refusal(stranger.delete(f"tokens/{created['id']}")) == (404, "not_found")

    ok(user.delete(f"tokens/{created['id']}"))

    body = {"content": "Hello", "model": LOOPBACK}
    assert refusal(laptop.post(f"conversations/{chat}/messages", json=body)) == (401, "not_authenticated")
    assert refusal(laptop.get("me")) == refusal(laptop.get(f"{server.url}/v1/models"))
    assert close_code(socket) == 4401
    assert unaffected.ending(unaffected.ask("Hello"))["status"] == "complete"
    assert created["id"] not in user.get("tokens").text


def test_deactivating_a_user_from_another_process_closes_their_sockets(server, user):
    browser = signed_in(server.url, user.username, user.password)
    sockets = [user.socket(), cookie_socket(server, browser)]

    account = User.objects.get(pk=user.id)
    account.is_active = False
    account.save()

    assert [close_code(socket) for socket in sockets] == [4401, 4401]
    assert user.get("me").status_code == browser.get("/api/v1/me").status_code == 401


def test_signing_out_closes_that_sessions_sockets_only(server, user):
    browser = signed_in(server.url, user.username, user.password)
    in_browser, with_token = cookie_socket(server, browser), user.socket()

    browser.post("/logout", data={"csrfmiddlewaretoken": browser.cookies["switchboard_csrf"]})

    assert close_code(in_browser) == 4401
    assert with_token.ending(with_token.ask("Hello"))["status"] == "complete"


def test_create_token_prints_one_working_token_a_line(server, user):
    printed = server.run("create_token", user.username, "made-by-command", "--create-user", "--admin").stdout

    people = [ok(Client(server.url, token).get("me")) for token in printed.splitlines()]

    assert [(each["username"], each["role"]) for each in people] == [
        (user.username, "admin"),
        ("made-by-command", "admin"),
    ]
    assert not User.objects.get(username="made-by-command").has_usable_password()


@pytest.mark.parametrize(
    ("arguments", "told"),
    [(["nobody-yet"], "--create-user"), (["fine", "not fine", "--create-user"], "not fine")],
)
def test_create_token_makes_nothing_when_one_name_is_wrong(server, arguments, told):
    done = server.run("create_token", *arguments, check=False)

    assert (done.returncode, done.stdout) == (1, "")
    assert told in done.stderr
    assert not User.objects.filter(username=arguments[0]).exists()
