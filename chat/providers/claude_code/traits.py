"""Who may use the machine's login, and where the program's own tools work."""

import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from uuid import UUID

from django.conf import settings
from django.contrib.auth import get_user_model
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from chat.providers.claude_code.own_tools import SHELL, TOOLS, OwnTool
from chat.providers.traits import Option, Traits
from chat.providers.upstream import Upstream
from switchboard.core import db
from switchboard.core.errors import Invalid
from tools.protocol import Tool

FOLDER = Option(
    name="folder",
    label=gettext_noop("Folder for its own tools"),
    help=gettext_noop(
        "Leave it empty to keep them off. Everyone who may use this provider can then read and change "
        "the files there, approving each use. Admins and the only user can also run commands, with all "
        "the rights of the server."
    ),
)


def may_use_login(upstream: Upstream) -> bool:
    """Anthropic keeps subscriptions for one person's use."""
    return bool(upstream.sole_user_id) and upstream.may_get_local_secrets


class ClaudeCode(Traits):
    options = (FOLDER,)
    asks_for_user = True

    def check(self, upstream: Upstream) -> None:
        if not upstream.key and not upstream.sole_user_id:
            raise Invalid(
                _("This machine's login serves one user only. Name that user, or give an API key to share.")
            )
        if not upstream.key and not may_use_login(upstream):
            raise Invalid(_("This machine's login is not sent to another server. Give an API key."))
        if named := upstream.options.get(FOLDER.name):
            folder = Path(named)
            if not (folder.is_absolute() and folder.is_dir()):
                raise Invalid(_("There is no folder “{path}”. Give its whole path.").format(path=named))
            if _exposes_server(folder.resolve(), is_shared=not upstream.sole_user_id):
                raise Invalid(_("That folder would expose the server's own data or code. Choose another."))

    async def tools(self, upstream: Upstream, user_id: UUID) -> Sequence[Tool]:
        if not (folder := upstream.options.get(FOLDER.name)):
            return ()
        # A command can read everyone's chats, and users approve their own calls.
        admin = get_user_model().objects.filter(pk=user_id, is_superuser=True)
        has_shell = user_id == upstream.sole_user_id or await db.read(admin.exists)
        return [OwnTool(upstream, folder, name) for name in TOOLS if has_shell or name != SHELL]


def _exposes_server(folder: Path, *, is_shared: bool) -> bool:
    # Whoever can write the server's code can run commands. Its only user may do that anyway.
    code = [settings.PACKAGE_DIR.parent, Path(sys.prefix).resolve()] if is_shared else []
    # Each run keeps its chat in there for a moment.
    holds_runs = Path(tempfile.gettempdir()).resolve().is_relative_to(folder)
    return holds_runs or any(_overlap(folder, own) for own in (settings.DATA_DIR, *code))


def _overlap(one: Path, other: Path) -> bool:
    return one.is_relative_to(other) or other.is_relative_to(one)


TRAITS = ClaudeCode()
