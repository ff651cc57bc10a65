"""What an agent is told: the text that is sent, and the lines that `read_brief` repeats.

Hermes filters what it receives, and an unclosed tag in a member's text can swallow what follows
it. So the token and every instruction come before any text that a member wrote.
"""

from django.utils.text import Truncator

from delegations.executors.models import ExecutorKind
from delegations.lifecycle.access import openable_spaces
from delegations.lifecycle.models import Delegation
from rooms.models import Event, EventType
from spaces.catalog.models import Space

# These bounds keep a send under the 1 MiB that Hermes and Fleet receivers accept.
MAX_QUOTE = 20_000
MAX_EXCHANGE_QUOTE = 4_000
MAX_EXCHANGE_EVENTS = 20
RECENT_EVENTS = 20
MAX_RECENT_QUOTE = 2_000

TOOLS = (
    "read_brief",
    "read_room",
    "read_document",
    "list_documents",
    "search_documents",
    "contribute",
    "upload_image",
    "create_document",
    "propose_change",
)
HOW_TO_FINISH = (
    "Your final reply is posted in the Room as the task's one result, so make it the complete "
    "answer, in Markdown. A message that you post with a tool does not finish the task."
)
HOW_TO_ASK = (
    "If you cannot go on without an answer, START your reply with [INPUT_REQUIRED] and then ask "
    "your question. The marker counts only at the very start."
)
POOLED_ASKING = "Asking ends this task for good: the sender then sends a new request."
CANNOT_READ_SPACE = (
    "If you can't read the Space, or you don't have artifactbridge_read_space_context, say in "
    "the Room that you can't load the Space and ask what to do. Don't carry on as if you had "
    "read it."
)


def how_to_ask(delegation: Delegation) -> str:
    return f"{HOW_TO_ASK} {POOLED_ASKING}" if delegation.agent.is_pooled else HOW_TO_ASK


def _tool_prefix(delegation: Delegation) -> str:
    """A runner's model also sees the tools that take a token, and they refuse a pooled task."""
    return "artifactbridge_pool_" if delegation.agent.is_pooled else "artifactbridge_"


def space_instructions(delegation: Delegation) -> list[str]:
    if not delegation.space_id:
        return []
    prefix = _tool_prefix(delegation)
    lines = [
        f"Start with {prefix}read_space_context: read the Space's overview and description, and "
        f"page through all of its skills. Load each skill that matches the task with "
        f'{prefix}read_skill and version_policy "current".',
        CANNOT_READ_SPACE,
    ]
    if delegation.agent.is_pooled:
        lines.append(f"In this task that tool is named {prefix}read_space_context.")
    if delegation.room_space_id:
        lines.append('The Room has a Space too. Read it the same way, with space_role "room".')
    return lines


def space_names(delegation: Delegation) -> list[str]:
    """A Space is named only while the sender can open it."""
    if not delegation.space_id:
        return []
    spaces = openable_spaces(delegation.sender, [delegation])

    def named(space: Space | None) -> str:
        return f'the Space "{space.name}"' if space else "a Space"

    lines = [f"This task comes with {named(spaces.get(delegation.space_id))}."]
    if delegation.room_space_id:
        lines.append(f"Its Room has {named(spaces.get(delegation.room_space_id))}.")
    return lines


def text_of(event: Event) -> str:
    return "(This text was erased.)" if event.erased_at else event.body


def exchange_of(delegation: Delegation) -> list[Event]:
    """The questions that the agent asked and the answers that it got, in turn."""
    if not delegation.exchange:
        return []
    return list(Event.objects.filter(pk__in=delegation.exchange).order_by("seq"))


def task_text(delegation: Delegation, token: str | None = None) -> str:
    has_tools = delegation.agent.kind != ExecutorKind.FLEET
    paragraphs = [
        "A member of your ArtifactBridge workspace has delegated a task to you.",
        *(_tool_instructions(delegation, token) if has_tools else []),
        HOW_TO_FINISH,
        how_to_ask(delegation),
        *space_names(delegation),
        *([] if has_tools else _recent_context(delegation)),
        *_earlier_task(delegation),
        f"Task from {delegation.request.author_name}:\n{text_of(delegation.request)}",
        *_exchange(delegation),
    ]
    return "\n\n".join(paragraphs)


def _tool_instructions(delegation: Delegation, token: str | None) -> list[str]:
    prefix = _tool_prefix(delegation)
    names = ", ".join(f"{prefix}delegation_{tool}" for tool in TOOLS)
    credentials = (
        f"delegation_token: {token}\nPass this token to every ArtifactBridge tool. It replaces "
        "any earlier one. Never write it in a message or a reply."
        if token
        else "The tools know which task this is. They need no token."
    )
    return [
        credentials,
        f"Your tools: {names}.",
        f"Call {prefix}delegation_read_brief first. It holds the exact request, which may have "
        "been filtered in this message, and what you may read and change. To show an image, "
        f"upload it with {prefix}delegation_upload_image and post the Markdown that it returns "
        f"with {prefix}delegation_contribute: an image in your final reply may be dropped.",
        *space_instructions(delegation),
    ]


def _quoted(event: Event, limit: int) -> str:
    text = Truncator(text_of(event)[: limit + 1]).chars(limit, " (cut short here)")
    return "\n".join(f"> {line}" for line in text.splitlines())


def _earlier_task(delegation: Delegation) -> list[str]:
    earlier = delegation.follows
    if earlier is None:
        return []
    paragraphs = [f"This follows up an earlier task:\n{_quoted(earlier.request, MAX_QUOTE)}"]
    if earlier.result:
        return [*paragraphs, f"Its result was:\n{_quoted(earlier.result, MAX_QUOTE)}"]
    if earlier.question:
        paragraphs.append(f"You asked:\n{_quoted(earlier.question, MAX_EXCHANGE_QUOTE)}")
    return [*paragraphs, f"It ended as {earlier.label}, with no result."]


def _exchange(delegation: Delegation) -> list[str]:
    events = exchange_of(delegation)[-MAX_EXCHANGE_EVENTS:]
    paragraphs = [
        f"You asked:\n{_quoted(event, MAX_EXCHANGE_QUOTE)}"
        if event.type == EventType.QUESTION
        else f"{event.author_name} answered:\n"
        + _quoted(event, MAX_QUOTE if event is events[-1] else MAX_EXCHANGE_QUOTE)
        for event in events
    ]
    return [*paragraphs, "Carry on with the task, using this answer."] if events else []


def _recent_context(delegation: Delegation) -> list[str]:
    earlier = Event.objects.filter(room=delegation.room_id, seq__lt=delegation.request.seq)
    recent = earlier.exclude(body="").order_by("-seq")[:RECENT_EVENTS]
    quotes = [f"{event.author_name}:\n{_quoted(event, MAX_RECENT_QUOTE)}" for event in recent]
    heading = f'Recent messages in the Room "{delegation.room.title}", for context only:'
    return [heading, *reversed(quotes)] if quotes else []
