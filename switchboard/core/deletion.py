"""Keeps a row from gaining a dependant while it is being deleted.

Django lists the dependants, then deletes them, so one that is added in between would fail the commit.
With the rows locked first, the other writer either has finished or will find them gone.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.db import connection
from django.db.models import CASCADE, Model, QuerySet
from django.db.models.deletion import get_candidate_relations_to_delete

from switchboard.core.races import atomically

Delete = Callable[..., tuple[int, dict[str, int]]]


def lock_before_every_delete() -> None:
    """Django has no hook this early, and a base class would miss its own models, such as Group."""
    Model.delete = _locking(Model.delete)  # type: ignore[method-assign]
    QuerySet.delete = _locking(QuerySet.delete)  # type: ignore[method-assign]


def _locking(delete: Delete) -> Delete:
    @wraps(delete)
    def locked_delete(self: Model | QuerySet[Any], *args: Any, **kwargs: Any) -> tuple[int, dict[str, int]]:
        model = self.model if isinstance(self, QuerySet) else type(self)
        if not _relations_to(model):
            return delete(self, *args, **kwargs)

        def run() -> tuple[int, dict[str, int]]:
            # On SQLite, the transaction itself keeps every other writer out.
            if connection.features.has_select_for_update:
                keys = self.values("pk") if isinstance(self, QuerySet) else [self.pk]
                _lock(model._base_manager.filter(pk__in=keys))
            return delete(self, *args, **kwargs)

        return atomically(run)

    return locked_delete


def _lock(rows: QuerySet[Any]) -> None:
    """These, and whatever goes with them and can have dependants of its own."""
    if not (keys := list(rows.order_by("pk").select_for_update().values_list("pk", flat=True))):
        return
    for relation in _relations_to(rows.model):
        if relation.on_delete is CASCADE and _relations_to(relation.related_model):
            _lock(relation.related_model._base_manager.filter(**{f"{relation.field.name}__in": keys}))


def _relations_to(model: type[Model]) -> list[Any]:
    return list(get_candidate_relations_to_delete(model._meta))
