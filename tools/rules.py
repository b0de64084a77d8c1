"""What an admin has decided about tools, whichever extension they come from."""

from dataclasses import dataclass, field

from switchboard.core import config
from tools.models import AuditPolicy, Rule
from tools.protocol import Declaration


@dataclass(frozen=True, slots=True)
class Rules:
    # By extension and tool, either of which may be empty to mean any.
    effects: dict[tuple[str, str], str] = field(default_factory=dict)
    audit_keeps_content: bool = False

    def forbids(self, tool: Declaration) -> bool:
        return Rule.Effect.FORBID in self._effects_on(tool)

    def always_asks(self, tool: Declaration) -> bool:
        return tool.always_asks or Rule.Effect.ASK in self._effects_on(tool)

    def asks(self, tool: Declaration) -> bool:
        return tool.needs_approval or self.always_asks(tool)

    def for_audit(self, content: str) -> str:
        return content if self.audit_keeps_content else ""

    def _effects_on(self, tool: Declaration) -> set[str | None]:
        return {self.effects.get((owner, name)) for owner in (tool.extension, "") for name in (tool.name, "")}


def read() -> Rules:
    effects = {(rule.extension, rule.tool): rule.effect for rule in Rule.objects.all()}
    return Rules(effects, AuditPolicy.objects.filter(keeps_content=True).exists())


_cached = config.Cached[None, Rules](lambda _: read())


async def current() -> Rules:
    return await _cached.get(None)
