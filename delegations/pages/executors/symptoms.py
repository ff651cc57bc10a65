"""The doctor's whole report: its own findings, and the faults that only real tasks reveal."""

from collections.abc import Iterator

from delegations.executors.a2a.faults import BEARER_FIX
from delegations.executors.doctor.findings import Finding, Status
from delegations.executors.doctor.report import NO_TOOLS_FIX, findings_of
from delegations.executors.models import Executor, ExecutorKind
from delegations.executors.pool.transport import ADVICE
from delegations.lifecycle.models import Step
from delegations.lifecycle.states import TASK_NOT_FOUND, State
from delegations.pages.executors.load import Load
from delegations.pages.executors.status import refuses_token

STILL_ASKING = "Nothing is sent twice, and Reconcile asks again. It does not mean that it is lost."
ENDED = (
    "The agent called a tool after its task was canceled, failed or closed.",
    "Nothing was written. The agent should stop; start a new task if the work is still needed.",
)
# By a task's note. They describe the endpoint and name no task, so every admin may read them.
NOTES = {
    "reply_timeout": (
        "Hermes stopped waiting for its agent and failed a task.",
        "Raise A2A_REPLY_TIMEOUT (300 seconds by default) in the serving profile, and restart "
        "the gateway that serves it.",
    ),
    TASK_NOT_FOUND: (
        "The agent no longer has a task that it was running, most likely after a restart.",
        "It is safe to cancel that task and send it again.",
    ),
    "no_reply": ("The state of a task cannot be confirmed.", STILL_ASKING),
    "unreachable": ("The agent does not answer when it is asked about a task.", STILL_ASKING),
    "possible_error": (
        "A result looked like an error from the agent's model provider.",
        "Check the provider's key and quota on the agent's host.",
    ),
} | {code: (f"The runner refused a task ({code}).", fix) for code, fix in ADVICE.items()}
FLEET_NOTES = {
    "agent_failed": (
        "The receiver answered a task with an error.",
        "A receiver looks healthy with no CLI: check that it is on PATH and signed in.",
    ),
    "busy": (
        "The receiver turned a task away as busy.",
        "It runs three turns at once, for all of its callers. Lower this agent's concurrency.",
    ),
    "no_reply": (
        "No reply came to a task.",
        "Check the receiver's reply URL and token. A restart loses its running turns.",
    ),
}
# By the code of a refused tool call.
REFUSALS = {
    "credential_revoked": ENDED,
    "delegation_not_active": ENDED,
    "space_unavailable": (
        "The agent could not load a task's Space: it was deleted, the sender can no longer open "
        "it, or Spaces are off.",
        "Answer the agent's question in the Room, or cancel the task.",
    ),
}
SPACE_NOT_READ = (
    "The agent used its tools but never read the Space that came with a task.",
    "Its plugin may lack the Space tools. Install the pinned commit again with --force, and "
    "restart the serving gateway.",
)


def report_on(executor: Executor, load: Load) -> list[Finding]:
    findings = findings_of(executor)
    if _answers_without_tools(executor, load):
        text = "The agent has finished tasks without ever calling a tool."
        silent = Finding("tools", Status.WARNING, text, NO_TOOLS_FIX)
        findings = [*(each for each in findings if each.status != Status.WAITING), silent]
    if refuses_token(executor, load):
        text = "The agent refused the bearer token for a task."
        findings.append(Finding("tasks", Status.FAILED, text, BEARER_FIX))
    symptoms = dict.fromkeys(_symptoms(executor, load))
    return [*findings, *(Finding("tasks", Status.WARNING, *symptom) for symptom in symptoms)]


def _answers_without_tools(executor: Executor, load: Load) -> bool:
    if executor.kind != ExecutorKind.A2A or executor.agent.last_tool_call_at:
        return False
    return any(task.state == State.ANSWERED and not task.last_activity_at for task in load.recent)


def _symptoms(executor: Executor, load: Load) -> Iterator[tuple[str, str]]:
    tasks = [*load.holders.tasks, *load.recent]
    notes = NOTES | FLEET_NOTES if executor.kind == ExecutorKind.FLEET else NOTES
    yield from (notes[task.note] for task in tasks if task.note in notes)
    # What an agent did inside a task is shown only to those who can open its Room.
    visible = [task for task in tasks if vars(task)["is_visible"]]
    steps = Step.objects.filter(delegation__in=visible).exclude(kind=Step.Kind.TRANSITION)
    calls = list(steps.values_list("delegation", "name", "code").distinct())
    yield from (REFUSALS[code] for _, _, code in calls if code in REFUSALS)
    has_read_space = {task_id for task_id, name, _ in calls if name.endswith("read_space_context")}
    for task in visible:
        used_tools = task.last_activity_at and task.state == State.ANSWERED
        if task.space_id and used_tools and task.pk not in has_read_space:
            yield SPACE_NOT_READ
