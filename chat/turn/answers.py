"""Every write to an answer after it is made. Each runs in the executor's transaction."""

from collections.abc import Collection
from datetime import datetime, timedelta
from uuid import UUID, uuid4

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from chat.conversations import answer_for
from chat.models import UNFINISHED, Message, Status
from chat.turn.errors import Interrupted, LeaseLost
from switchboard.core.errors import Conflict, SwitchboardError
from tools import ledger, rules
from tools.models import Call, Outcome
from tools.protocol import OPEN_STATUSES, CallStatus, Decision

LEASE = timedelta(seconds=10)

NOT_RUN = "The turn ended before this call ran."
OUTCOME_UNKNOWN = "Outcome unknown: the turn ended while this call was running."

PROGRESS = ["parts", "model", "routing", "input_tokens", "output_tokens", "cost", "finish_reason", "revision"]
STATE = [*PROGRESS, "status", "error", "lease", "lease_expires_at"]


def take_lease(answer: Message) -> None:
    answer.status, answer.lease, answer.lease_expires_at = Status.STREAMING, uuid4(), timezone.now() + LEASE


def _update(rows: QuerySet[Message], answer: Message, fields: list[str]) -> bool:
    return bool(rows.update(**{field: getattr(answer, field) for field in fields}))


def _save_state(answer: Message) -> None:
    answer.revision += 1
    _update(Message.objects.filter(pk=answer.pk), answer, STATE)


# By the turn that holds the lease


def save_progress(answer: Message, new_calls: Collection[Call]) -> None:
    if not _update(Message.objects.filter(pk=answer.pk, lease=answer.lease), answer, PROGRESS):
        raise LeaseLost
    ledger.record(new_calls)


def release(
    draft: Message, new_calls: Collection[Call], status: Status, error: SwitchboardError | None
) -> Message:
    """Give up the lease, because the turn has ended or now awaits approval."""
    held = Message.objects.filter(pk=draft.pk, lease=draft.lease)
    if status == Status.AWAITING_APPROVAL and not held.filter(stop_requested=False).select_for_update():
        status = Status.STOPPED
    ledger.record(new_calls)
    answer = draft.snapshot()
    _leave_streaming(answer, status, error)
    if not _update(held, answer, STATE):
        raise LeaseLost
    return answer


def renew_leases(leases: dict[UUID, UUID | None], changed: Collection[Message]) -> set[UUID]:
    """Save what has streamed in. Return the answers whose turns may go on."""
    for answer in changed:
        held = Message.objects.filter(pk=answer.pk, lease=answer.lease, revision__lt=answer.revision)
        _update(held, answer, PROGRESS)
    all_held = Message.objects.filter(pk__in=leases, lease__in=leases.values())
    all_held.update(lease_expires_at=timezone.now() + LEASE)
    return set(all_held.filter(stop_requested=False).values_list("pk", flat=True))


# By anyone


def lapsed(by: datetime) -> QuerySet[Message]:
    return Message.objects.filter(lease_expires_at__isnull=False, lease_expires_at__lte=by)


def interrupt_lapsed(by: datetime) -> list[Message]:
    """End the answers whose process has gone, keeping what it had saved."""
    answers = list(lapsed(by).select_related("conversation").select_for_update(of=["self"], skip_locked=True))
    for answer in answers:
        if answer.stop_requested:
            _leave_streaming(answer, Status.STOPPED)
        else:
            _leave_streaming(answer, Status.INTERRUPTED, Interrupted())
        _save_state(answer)
    return answers


def request_stop(user_id: UUID, message_id: UUID) -> tuple[Message, bool]:
    """Return the answer, and whether this ended it. A running turn ends itself once it sees the flag."""
    answer = answer_for(user_id, message_id, lock=True)
    if answer.status == Status.STREAMING:
        Message.objects.filter(pk=answer.pk).update(stop_requested=True)
    if was_waiting := answer.status == Status.AWAITING_APPROVAL:
        _leave_streaming(answer, Status.STOPPED)
        _save_state(answer)
    return answer, was_waiting


def stop_unfinished(conversation_id: UUID) -> None:
    """End a chat's answers as they were last saved. Their turns find their leases gone at the next beat."""
    unfinished = Message.objects.filter(conversation=conversation_id, status__in=UNFINISHED)
    for answer in unfinished.select_for_update():
        _leave_streaming(answer, Status.STOPPED)
        _save_state(answer)


def decide(user_id: UUID, call_id: UUID, decision: Decision) -> Message:
    """Record a decision. The last one of a round takes the lease, for the caller to resume the turn."""
    call = ledger.call_for(user_id, call_id)
    answer = answer_for(user_id, call.message_id, lock=True) if call.message_id else None
    if not answer or answer.status != Status.AWAITING_APPROVAL:
        raise Conflict(_("This call no longer awaits a decision."))
    _apply(decision, call, answer)
    if not answer.calls(CallStatus.PENDING):
        take_lease(answer)
    _save_state(answer)
    return answer


def deny_pending(conversation_id: UUID) -> list[Message]:
    """End the answers that await approval, because the user has moved on."""
    waiting = Message.objects.filter(conversation=conversation_id, status=Status.AWAITING_APPROVAL)
    answers = list(waiting.select_for_update())
    for answer in answers:
        for call in Call.objects.filter(pk__in=[part.id for part in answer.calls(CallStatus.PENDING)]):
            _apply(Decision.DENY, call, answer)
        _leave_streaming(answer, Status.STOPPED)
        _save_state(answer)
    return answers


def _apply(decision: Decision, call: Call, answer: Message) -> None:
    ledger.decide(call, decision)
    (part,) = (part for part in answer.calls(CallStatus.PENDING) if part.id == str(call.pk))
    part.status, part.decision = CallStatus.APPROVED, decision
    if decision == Decision.DENY:
        part.settle(ledger.DENIED, is_error=True)


def _leave_streaming(answer: Message, status: Status, error: SwitchboardError | None = None) -> None:
    """However a turn ends, each of its calls gets a result."""
    answer.status, answer.error = status, error.body() if error else None
    answer.lease = answer.lease_expires_at = None
    if status == Status.AWAITING_APPROVAL:
        return
    _record_results(answer)
    if unfinished := answer.calls(*OPEN_STATUSES):
        started = ledger.abandon([call.id for call in unfinished])
        for call in unfinished:
            call.settle(OUTCOME_UNKNOWN if call.id in started else NOT_RUN, is_error=True)


def _record_results(answer: Message) -> None:
    """A result can reach the answer but not the ledger, if a stop, an outage or a crash came between."""
    if not (settled := {call.id: call for call in answer.calls(CallStatus.DONE)}):
        return
    for call_id, status in ledger.unfinished(answer.pk, settled).items():
        call = settled[call_id]
        ran = Outcome.ERROR if call.is_error else Outcome.OK
        outcome = ran if status == CallStatus.RUNNING else Outcome.NOT_RUN
        ledger.finish(call_id, outcome, call.duration_ms, rules.read().for_audit(call.result or ""))
