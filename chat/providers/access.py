"""Who may use a model."""

from dataclasses import dataclass
from uuid import UUID

from django.contrib.auth.models import Group

from chat.models import Provider, ProviderModel
from switchboard.core import config


@dataclass(frozen=True, slots=True)
class Audience:
    sole_user: UUID | None = None
    # The provider's groups and the model's, where either is restricted. A user needs one of each.
    gates: tuple[frozenset[int], ...] = ()

    @classmethod
    def of(cls, row: ProviderModel) -> Audience:
        return cls.of_provider(row.provider, row)

    @classmethod
    def of_provider(cls, provider: Provider, row: ProviderModel | None = None) -> Audience:
        restricted = [each for each in (provider, row) if each and each.is_restricted]
        gates = tuple(frozenset(group.pk for group in each.groups.all()) for each in restricted)
        return cls(provider.sole_user_id, gates)

    def has(self, user_id: UUID, groups: frozenset[int]) -> bool:
        return self.sole_user in (None, user_id) and all(gate & groups for gate in self.gates)

    async def admits(self, user_id: UUID) -> bool:
        return self.has(user_id, await _groups.get(user_id) if self.gates else frozenset())


def groups_of(user_id: UUID) -> frozenset[int]:
    return frozenset(Group.objects.filter(user=user_id).values_list("pk", flat=True))


_groups = config.Cached(groups_of)
