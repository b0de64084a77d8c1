"""Looks up a user's folders. Someone else's looks like a missing one."""

from uuid import UUID

from chat.models import Folder
from switchboard.core.errors import NotFound

MAX_FOLDERS = 500


def folder_for(user_id: UUID, folder_id: UUID) -> Folder:
    try:
        return Folder.objects.get(pk=folder_id, user=user_id)
    except Folder.DoesNotExist:
        raise NotFound("folder") from None
