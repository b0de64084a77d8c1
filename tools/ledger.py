"""A call's row moves pending → approved → running → done by conditional update, so it runs at most once."""

from collections.abc import Collection
from datetime import timedelta
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from switchboard.core.errors import Conflict, NotFound
from tools.models import Call, Grant, Outcome
from tools.protocol import CallStatus, Decision, Tool

DENIED = "The user denied this call, so it did not run."
# No tool may run longer, so an older row was left by a crash.
LONGEST_RUN = timedelta(hours=1)

Grants = dict[tuple[str, str], Decision]


def grants_for(user_id: UUID, conversation_id: UUID | None) -> Grants:
    """The standing decisions that hold in this chat, by release and tool."""
    grants = Grant.objects.filter(Q(conversation_id=conversation_id) | Q(conversation_id=None), user=user_id)
    return {(g.release, g.tool): Decision.CHAT if g.conversation_id else Decision.ALWAYS for g in grants}


def forget_grants(user_ids: Collection[UUID], conversation_ids: Collection[UUID]) -> None:
    Grant.objects.filter(user__in=user_ids, conversation_id__in=conversation_ids).delete()


def new_call(call_id: str, user_id: UUID, tool: Tool) -> Call:
    declared = tool.declaration
    return Call(
        id=call_id,
        user_id=user_id,
        extension=declared.extension,
        release=declared.release,
        tool=declared.name,
        location=tool.location,
    )


def record(calls: Collection[Call]) -> None:
    """Harmless to repeat, for a caller that cannot tell whether its last attempt was committed."""
    Call.objects.bulk_create(calls, ignore_conflicts=True)


def has_approved_call_running(user_id: UUID, release: str) -> bool:
    running = Call.objects.filter(user=user_id, release=release, status=CallStatus.RUNNING)
    recent = running.filter(started_at__gt=timezone.now() - LONGEST_RUN)
    return recent.exclude(decision="").exists()


def call_for(user_id: UUID, call_id: UUID) -> Call:
    if call := Call.objects.filter(user=user_id, pk=call_id).first():
        return call
    raise NotFound("tool call")


def decide(call: Call, decision: Decision) -> None:
    pending = Call.objects.filter(pk=call.pk, status=CallStatus.PENDING)
    if decision == Decision.DENY:
        moved = pending.update(status=CallStatus.DONE, decision=decision, outcome=Outcome.DENIED)
    else:
        moved = pending.update(status=CallStatus.APPROVED, decision=decision)
    if not moved:
        raise Conflict(_("This call no longer awaits a decision."))
    if call.user_id and decision in (Decision.CHAT, Decision.ALWAYS):
        chat = call.conversation_id if decision == Decision.CHAT else None
        Grant.objects.create(user_id=call.user_id, release=call.release, tool=call.tool, conversation_id=chat)


def start(call_id: str, release: str) -> bool:
    """Claim the one run of a call. An approval holds only for the release that it was given to."""
    approved = Call.objects.filter(pk=call_id, status=CallStatus.APPROVED, release=release)
    return bool(approved.update(status=CallStatus.RUNNING, started_at=timezone.now()))


def finish(call_id: str, outcome: Outcome, duration_ms: int | None, result: str) -> None:
    unfinished = Call.objects.filter(pk=call_id).exclude(status=CallStatus.DONE)
    unfinished.update(status=CallStatus.DONE, outcome=outcome, duration_ms=duration_ms, result=result)


def unfinished(message_id: UUID, call_ids: Collection[str]) -> dict[str, str]:
    """The status of each call that is not done."""
    calls = Call.objects.filter(pk__in=call_ids, message_id=message_id).exclude(status=CallStatus.DONE)
    return {str(pk): status for pk, status in calls.values_list("pk", "status")}


def stranded() -> QuerySet[Call]:
    """Calls that no turn will close, since none made them, and whose caller has gone with its process."""
    long_ago = timezone.now() - 2 * LONGEST_RUN
    return Call.objects.filter(message_id=None, created_at__lt=long_ago).exclude(status=CallStatus.DONE)


def abandon(call_ids: Collection[str]) -> set[str]:
    """Close calls whose turn has ended. Return those that had started, whose outcome is unknown."""
    calls = Call.objects.filter(pk__in=call_ids)
    calls.filter(status=CallStatus.RUNNING).update(status=CallStatus.DONE, outcome=Outcome.UNKNOWN)
    calls.exclude(status=CallStatus.DONE).update(status=CallStatus.DONE, outcome=Outcome.NOT_RUN)
    never_started = [Outcome.NOT_RUN, Outcome.DENIED]
    return {str(pk) for pk in calls.exclude(outcome__in=never_started).values_list("pk", flat=True)}
