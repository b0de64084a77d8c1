from django.db import models

from switchboard.core import config


class TitlePolicy(models.Model):
    """One row, for the whole server."""

    # Without one, a chat is named by its first words.
    model = models.TextField(blank=True)

    def __str__(self) -> str:
        return "Title policy"

    @classmethod
    def current(cls) -> TitlePolicy:
        return cls.objects.first() or cls(pk=1)


config.watch(TitlePolicy)
