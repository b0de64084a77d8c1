"""What becomes of a transaction that meets another."""

from collections.abc import Callable

from django.core.exceptions import ObjectDoesNotExist, ObjectNotUpdated
from django.db import DatabaseError, IntegrityError, transaction
from django.http import Http404, HttpRequest
from django.utils.deprecation import MiddlewareMixin

DEADLOCK, BROKEN_REFERENCE = "40P01", "23503"
TRIES = 4


def atomically[T](run: Callable[[], T]) -> T:
    """Run it in a transaction, and again if PostgreSQL has ended that in favour of another."""
    for _ in range(TRIES - 1):
        try:
            with transaction.atomic():
                return run()
        except DatabaseError as error:
            if sqlstate_of(error) not in (DEADLOCK, BROKEN_REFERENCE):
                raise
    with transaction.atomic():
        return run()


def sqlstate_of(error: Exception) -> str | None:
    return getattr(error.__cause__, "sqlstate", None)


def has_met_deleted_row(error: Exception) -> bool:
    """Whether it failed because a row that it had just seen, changes or refers to is gone."""
    if isinstance(error, ObjectDoesNotExist | ObjectNotUpdated):
        return True
    if isinstance(error, IntegrityError):
        on_sqlite = getattr(error.__cause__, "sqlite_errorname", None) == "SQLITE_CONSTRAINT_FOREIGNKEY"
        return on_sqlite or sqlstate_of(error) == BROKEN_REFERENCE
    return False


class DeletedRowMiddleware(MiddlewareMixin):
    """For the admin and the sign-in pages, as `db` and `rest` do for the rest."""

    def process_exception(self, request: HttpRequest, error: Exception) -> None:
        if has_met_deleted_row(error):
            raise Http404 from error
