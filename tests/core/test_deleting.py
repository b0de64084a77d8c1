"""A row is deleted while another connection writes beneath it.

Each race is staged, so it always happens. tests/services runs these on PostgreSQL, where writers overlap.
"""

import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Event

import pytest
from django.contrib.auth.models import Group
from django.db import connection

from chat.models import Budget, Conversation, Folder, Message
from extensions import governance
from extensions.models import Extension, Fault, Release, ReleaseFile
from switchboard.accounts.models import User
from switchboard.core import db
from switchboard.core.errors import Gone
from tests.support.loop import run
from tests.support.server import PATIENCE, eventually


def keeps_another_waiting():
    if connection.vendor == "sqlite":
        return connection.in_atomic_block
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1 FROM pg_locks WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))")
        return cursor.fetchone()


def race(delete, parent, child):
    """Save the child at the worst moment: when its siblings have been dealt with, but not yet its parent."""
    saves = []

    def meddle(execute, sql, *rest):
        if sql.startswith(f'DELETE FROM "{parent._meta.db_table}"') and not saves:
            saves.append(threads.submit(db.write_and_wait, child.save, force_insert=True))
            eventually(lambda: saves[0].done() or keeps_another_waiting())
        return execute(sql, *rest)

    with ThreadPoolExecutor(1) as threads, connection.execute_wrapper(meddle):
        delete()

    with pytest.raises(Gone):
        saves[0].result()
    assert not type(parent)._base_manager.filter(pk=parent.pk).exists()


def test_a_deletion_succeeds_and_whoever_adds_a_dependant_is_told(extension, user):
    first, second = (Extension.objects.get(slug=extension()) for _ in range(2))
    fault = Fault(extension_id=first.pk)
    race(Extension.objects.filter(pk=first.pk).delete, first, fault)

    file = ReleaseFile(release_id=second.release_id, path="late.js", content=b"")
    race(lambda: governance.uninstall(second, "tests"), second.release, file)

    group = Group.objects.create(name=uuid.uuid4().hex)
    race(Group.objects.get(pk=group.pk).delete, group, Budget(group_id=group.pk, limit=1))

    folder = Folder.objects.create(user_id=user.id, name="Work")
    race(Folder.objects.get(pk=folder.pk).delete, folder, Conversation(user_id=user.id, folder_id=folder.pk))

    chat = Conversation.objects.create(user_id=user.id)
    race(User.objects.get(pk=user.id).delete, chat, Message(conversation_id=chat.pk, position=0))

    with pytest.raises(Gone):
        db.write_and_wait(chat.save, update_fields=["title"])


def test_a_deletion_outlasts_a_deadlock_with_a_writer_that_holds_a_dependant(extension):
    doomed = Extension.objects.get(slug=extension())
    faults = Fault.objects.filter(extension=doomed.pk)
    earlier = faults.create(extension_id=doomed.pk)
    is_holding = Event()

    def replace_fault():
        if faults.filter(pk=earlier.pk).delete()[0] and not is_holding.is_set():
            is_holding.set()
            eventually(keeps_another_waiting)
        faults.create(extension_id=earlier.extension_id)

    with ThreadPoolExecutor(1) as threads:
        replacing = threads.submit(db.write_and_wait, replace_fault)
        assert is_holding.wait(PATIENCE)
        doomed.delete()

    # Which of the two has to run again is up to the database.
    with suppress(Gone):
        replacing.result()
    assert not faults.exists()
    assert not Extension.objects.filter(slug=doomed.slug).exists()


def test_a_read_that_loses_a_row_between_two_queries_runs_again(extension):
    kept, doomed = extension(), extension()
    both = Extension.objects.filter(slug__in=[kept, doomed])

    def slugs_of_releases():
        ids = list(both.values_list("release", flat=True))
        both.filter(slug=doomed).delete()
        return [Release.objects.get(pk=each).extension.slug for each in ids]

    async def read(function):
        return await db.read(function)

    assert run(read(slugs_of_releases)) == [kept]
    with pytest.raises(Gone):
        run(read(both.filter(slug=doomed).get))
