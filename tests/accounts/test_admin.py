from chat.models import Message
from switchboard.accounts.models import User
from tests.support.client import ok, signed_in
from tests.support.packages import install_own


def test_a_user_with_chats_and_an_own_extension_can_be_deleted(server, admin, user):
    answer = user.ask(user.new_chat(), "Hello")
    ok(install_own(user))
    browser = signed_in(server.url, admin.username, admin.password)
    path = f"/admin/accounts/user/{user.id}/delete/"

    question = browser.get(path).text
    done = browser.post(
        path, data={"post": "yes", "csrfmiddlewaretoken": browser.cookies["switchboard_csrf"]}
    )

    assert done.status_code == 302
    assert user.username in question
    assert answer["id"] not in question
    assert not User.objects.filter(pk=user.id).exists()
    assert not Message.objects.filter(pk=answer["id"]).exists()
