import json
from collections import Counter

import pytest

from chat.importers.report import Report
from chat.importers.run import import_export
from chat.models import Conversation
from switchboard.accounts.models import User


@pytest.fixture
def bring(user, tmp_path):
    """Imports in this process, as the command does, and returns the report."""

    def run(content, to=user):
        path = tmp_path / "export"
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        run.report = Report()
        import_export(User.objects.get(pk=to.id), path, "export.json", run.report, lambda: None)
        return run.report

    return run


def chat_named(user, title):
    return str(Conversation.objects.get(user=user.id, title=title).pk)


def said(user, title):
    return [message["content"] for message in user.messages(chat_named(user, title))]


def branch_points(messages):
    return sum(count > 1 for count in Counter(message["parent_id"] for message in messages).values())
