from django.db import models


class ConfigVersion(models.Model):
    """One row, which tells every process when what it has cached is out of date."""

    number = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return str(self.number)
