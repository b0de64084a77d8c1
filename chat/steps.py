"""Changes many rows a short write at a time, since on SQLite nobody else can write meanwhile."""

from collections.abc import Callable
from typing import Any

from django.db.models import QuerySet

from switchboard.core import db


def in_steps(rows: QuerySet[Any], take_out: Callable[[QuerySet[Any]], object], at_once: int) -> None:
    """For a view. `take_out` gets some of the rows, and must delete them or make them match no longer."""
    while keys := list(rows.values_list("pk", flat=True)[:at_once]):
        db.write_and_wait(take_out, rows.model._base_manager.filter(pk__in=keys))
