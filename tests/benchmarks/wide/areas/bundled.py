"""The bundled extensions that work in every chat: the renderers and the cost tracker."""

from tests.benchmarks.page_samples import history
from tests.benchmarks.wide.person import person_at

FORMULA = "Step {n} is $b_{{{n}}} = r \\cdot 2^k$, so\n\n$$\\sum_{{k=0}}^{{{n}}} \\frac{{k}}{{2^k}}$$\n\n"
DIAGRAM = (
    "```mermaid\nflowchart LR\n  A[Ask {n}] --> B{{Known?}} --> C[Answer]\n  B --> D[Search] --> C\n```\n\n"
)


def add_chat(kind, count):
    from chat.models import Conversation, Message
    from chat.parts import Text
    from switchboard.accounts.models import User

    def one_answer(unit, times):
        return [("user", "Show me"), ("assistant", "".join(unit.format(n=n) for n in range(times)))]

    said = {"formulas": one_answer(FORMULA, count // 2), "diagrams": one_answer(DIAGRAM, count)}
    chat, messages = Conversation(user=User.objects.get(username="user"), title=kind), []
    for position, (role, text) in enumerate(said.get(kind) or history(count)):
        place = {"conversation": chat, "parent_id": chat.leaf_id, "position": position}
        usage = {"input_tokens": 100, "output_tokens": 100, "cost": "0.01"} if role == "assistant" else {}
        messages.append(Message(**place, **usage, role=role, status="complete", parts=[Text(text=text)]))
        chat.leaf_id = messages[-1].pk
    chat.save()
    Message.objects.bulk_create(messages)
    return f"/c/{chat.pk}"


def add_chats(counts):
    from django.db import transaction

    from chat.models import SearchChange

    with transaction.atomic():
        chats = {kind: add_chat(kind, count) for kind, count in counts.items()}
        # Or the server would be indexing them during the timings, as it does only after an import.
        SearchChange.objects.all().delete()
    return chats


def run(bench):
    counts = {"formulas": 200 * bench.scale, "diagrams": 5 * bench.scale, "messages": 1000 * bench.scale}
    chats = bench.inside(add_chats, counts)

    def timed(feature, kind, work, repeats=3):
        bench.time(feature, "Page", f"{counts[kind]:,} {kind}", work, repeats)

    with person_at(bench) as person:
        # A new server's and a new browser's first page is not what is timed here.
        person.visits("/", "textarea")
        for kind, drawn in [("formulas", ".katex"), ("diagrams", ".rendered.diagram")]:
            visit = (chats[kind], drawn, "", counts[kind])
            timed(
                f"Open an answer, until all its {kind} are drawn", kind, lambda v=visit: person.visits(*v), 1
            )
            person.page.locator("textarea").focus()
            timed(f"Type below those {kind}, a key", kind, lambda: person.types("and the next"), 1)
        total = f"This chat: ${counts['messages'] / 200:.2f}"
        timed(
            "Cost tracker: open, to the total",
            "messages",
            lambda: person.visits(chats["messages"], "span", total),
        )
        estimate = ("Message", "One more", "span", "About 2")
        timed("Cost tracker: the first estimate", "messages", lambda: person.enters(*estimate, key=None), 1)
