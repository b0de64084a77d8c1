from datetime import date, timedelta
from decimal import Decimal

from django.conf import settings
from django.contrib.auth.models import Group
from django.core.exceptions import ValidationError
from django.core.validators import MinValueValidator
from django.db import models
from django.utils.translation import gettext as _

from switchboard.accounts.models import ApiToken
from switchboard.core import config


class Unit(models.TextChoices):
    MONEY = "money", "US dollars"
    TOKENS = "tokens", "Tokens"


class Period(models.TextChoices):
    DAY = "day"
    MONTH = "month"


class Budget(models.Model):
    """It names a user, a group or a token. One that names none holds for everyone."""

    # Its tallies count on these never changing.
    FIXED_FIELDS = ["user", "group", "token", "is_per_person", "unit", "period"]

    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, related_name="+", null=True, blank=True
    )
    group = models.ForeignKey(Group, models.CASCADE, related_name="+", null=True, blank=True)
    token = models.ForeignKey(
        ApiToken, models.CASCADE, related_name="+", null=True, blank=True, verbose_name="API token"
    )
    is_per_person = models.BooleanField(
        "for each person",
        default=False,
        help_text="For a group or for everyone: each gets this much. Otherwise they share it.",
    )
    limit = models.DecimalField(max_digits=17, decimal_places=4, validators=[MinValueValidator(Decimal(0))])
    unit = models.CharField(max_length=10, choices=Unit, default=Unit.MONEY)
    period = models.CharField(max_length=10, choices=Period, default=Period.MONTH, help_text="In UTC.")

    def __str__(self) -> str:
        each = " each" if self.is_per_person else ""
        return f"{self.subject or 'Everyone'}: {self.worded(self.limit)} a {self.period}{each}"

    def clean(self) -> None:
        if sum(map(bool, (self.user_id, self.group_id, self.token_id))) > 1:
            raise ValidationError(_("Choose a user, a group or a token, but only one of them."))

    @property
    def subject(self) -> models.Model | None:
        return self.user or self.group or self.token

    def worded(self, amount: Decimal) -> str:
        if self.unit == Unit.TOKENS:
            return f"{amount:,.0f} tokens"
        return f"${amount:,.2f}" if amount == round(amount, 2) else f"${amount:,.4f}"

    def period_of(self, day: date) -> tuple[date, date]:
        """The first day of this period, and that of the next."""
        if self.period == Period.DAY:
            return day, day + timedelta(1)
        first = day.replace(day=1)
        return first, (first + timedelta(31)).replace(day=1)


class Tally(models.Model):
    """What one period of a budget has spent, so that no request has to add up the usage records."""

    budget = models.ForeignKey(Budget, models.CASCADE, related_name="+", db_index=False)
    # A user's id if the budget is for each person, and otherwise blank.
    person = models.CharField(max_length=36, blank=True)
    first_day = models.DateField()
    spent = models.DecimalField(max_digits=25, decimal_places=10)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["budget", "person", "first_day"], name="one_tally")]

    def __str__(self) -> str:
        return f"{self.spent} since {self.first_day}"


class Hold(models.Model):
    """The most that a running request can still add to a tally. It lapses if its process dies."""

    tally = models.ForeignKey(Tally, models.CASCADE, related_name="holds")
    request = models.UUIDField(db_index=True)
    amount = models.DecimalField(max_digits=25, decimal_places=10)
    # What the request was charged in advance, by estimate.
    advance = models.DecimalField(max_digits=25, decimal_places=10)
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"{self.amount} until {self.expires_at}"


config.watch(Budget)
