"""Follows the README, from its code blocks. test_first_run.py has the steps before them."""

import json
import shlex

from tests.support import readme
from tests.support.client import ok


def test_the_tool_and_the_call_to_the_gateway_work_as_shown(new_tab, server, user):
    assert len(f"{readme.block('js')}\n{readme.block('json')}".splitlines()) == 20
    tab = new_tab(server.url, user, timezone_id="Europe/Berlin").open()

    readme.install_the_tool(tab)
    tab.ask(readme.block("text"))

    assert json.loads(tab.tool_result()) == {
        "America/New_York": "Monday 11:00",
        "Asia/Tokyo": "Tuesday 00:00",
    }

    _, url, *options = shlex.split(readme.block("sh").replace("\\\n", "").replace("$TOKEN", user.token))
    pairs = list(zip(options[::2], options[1::2], strict=True))
    headers = dict(value.split(": ") for option, value in pairs if option == "-H")
    del user.headers["Authorization"]
    reply = user.post(
        url.replace("http://127.0.0.1:8000", server.url), headers=headers, content=dict(pairs)["-d"]
    )

    assert "Hello" in ok(reply)["choices"][0]["message"]["content"]
