"""Invitations and password resets."""

import email
import email.policy
import re
import uuid

import pytest
from aiosmtpd.controller import Controller
from django.contrib.auth.models import Group
from django.utils import timezone
from websockets import ConnectionClosed

from switchboard.accounts.models import Invitation, User
from tests.accounts.test_sign_in import PASSWORD, set_up
from tests.support.client import Socket, ok, signed_in
from tests.support.forms import link_in, submit, visitor
from tests.support.server import eventually, free_port

NEW = "another long phrase"
INVITE, FAR_OFF = "/admin/accounts/invitation/add/", {"expires_at_0": "2100-01-01", "expires_at_1": "00:00"}


class Inbox(list):
    async def handle_DATA(self, server, session, envelope):
        self.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"


def join(browser, link, name):
    return submit(browser, link, username=name, password1=PASSWORD, password2=PASSWORD)


def test_a_copied_invitation_makes_one_account_in_its_groups(server, admin):
    desk, name = signed_in(server.url, admin.username, admin.password), f"new-{uuid.uuid4().hex[:8]}"
    group = Group.objects.create(name=name)
    link, late = (link_in(submit(desk, INVITE, groups=group.pk, **FAR_OFF).text) for _ in range(2))

    newcomer = visitor(server.url)
    assert "already exists" in join(newcomer, link, admin.username.upper()).text
    join(newcomer, link, name)

    assert ok(newcomer.get("/api/v1/me")).items() >= {"username": name, "role": "user"}.items()
    assert list(User.objects.get(username=name).groups.all()) == [group]
    assert join(newcomer, link, f"{name}-2").status_code == 404
    assert newcomer.get(late).status_code == 200
    Invitation.objects.filter(groups=group).update(expires_at=timezone.now())
    assert join(newcomer, late, f"{name}-2").status_code == 404
    group.delete()


def test_a_copied_reset_link_works_once_and_ends_sessions_and_sockets(server, admin, user):
    desk, old = (signed_in(server.url, each.username, each.password) for each in (admin, user))
    socket = Socket(server.url, {"Cookie": f"switchboard_session={old.cookies['switchboard_session']}"})
    socket.expect("user.presence")
    made = submit(desk, "/admin/accounts/user/", action="make_reset_links", _selected_action=user.id)

    done = submit(visitor(server.url), link := link_in(made.text), new_password1=NEW, new_password2=NEW)

    assert "Your password is set" in done.text
    with pytest.raises(ConnectionClosed, match="4401"):
        socket.expect("nothing")
    assert old.get("/api/v1/me").status_code == 401
    assert "has been used" in visitor(server.url).get(link).text
    again = signed_in(server.url, user.username, NEW)
    submit(again, "/password", oldpassword=NEW, password1=PASSWORD, password2=PASSWORD)
    assert User.objects.get(pk=user.id).check_password(PASSWORD)
    ok(again.get("/api/v1/me"))


def test_mail_has_the_public_address_and_tells_nobody_who_has_an_account(new_server):
    smtp = Controller(inbox := Inbox(), hostname="127.0.0.1", port=free_port(), ready_timeout=30)
    url = f"http://127.0.0.1:{(port := free_port())}"
    server = new_server(port=port, SWITCHBOARD_PUBLIC_URL=url, EMAIL_URL=f"smtp://127.0.0.1:{smtp.port}")
    desk, _ = set_up(server.setup_link)
    unsent = submit(desk, url + INVITE, email="bo@example.org", **FAR_OFF).text
    assert "could not be sent" in unsent
    assert link_in(unsent)

    smtp.start()
    try:
        assert "was sent to" in submit(desk, url + INVITE, email="ada@example.org", **FAR_OFF).text
        join(visitor(url), link_in(inbox.pop().get_content()), "ada")
        stranger = visitor(url)
        tries = [submit(stranger, "/login", login="ada", password="forgotten") for _ in range(6)]
        assert tries[-1].status_code == 429

        def ask(address):
            answer = submit(stranger, "/password/forgot", {"Host": "elsewhere.test"}, email=address)
            return answer.status_code, re.sub(r'nonce="[^"]*"', "", answer.text)

        assert ask("nobody@example.org") == ask("Ada@example.org")
        assert [ask("nobody@example.org")[0] for _ in range(3)] == [200, 200, 429]
        (message,) = eventually(lambda: inbox)
    finally:
        smtp.stop()

    assert message["To"] == "ada@example.org"
    link = link_in(message.get_content())
    assert link.startswith(f"{url}/password/reset/")
    submit(stranger, link, new_password1=NEW, new_password2=NEW)
    ok(signed_in(url, "ada", NEW).get("/api/v1/me"))
    assert "Traceback" not in server.log
