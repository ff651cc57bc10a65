"""A saved executor's findings: the doctor's last ones, then what only real traffic can show."""

from delegations.executors import setup
from delegations.executors.doctor.findings import Finding, Status, stored_findings
from delegations.executors.models import Executor, ExecutorKind

NO_TOOLS_FIX = (
    "Put ARTIFACTBRIDGE_SERVICE_CREDENTIAL and ARTIFACTBRIDGE_TOOLS_URL in the serving profile's "
    ".env, not in your shell or another profile, and restart the gateway that serves it."
)


def findings_of(executor: Executor) -> list[Finding]:
    findings = stored_findings(executor.diagnosis)
    if executor.kind == ExecutorKind.FLEET:
        return [*findings, handshake_finding(executor)]
    tools = tools_finding(executor)
    return [*findings, tools] if tools else findings


def tools_finding(executor: Executor) -> Finding | None:
    is_runner = executor.kind == ExecutorKind.RUNNER
    if not is_runner and executor.agent.last_tool_call_at:
        return Finding("tools", Status.PASSED, "The agent has called the tools URL with its key.")
    needs_plugin = is_runner or executor.connection.is_hermes
    if problem := setup.way_back_problem(executor, needs_plugin=needs_plugin):
        return Finding("tools", Status.WARNING, *problem)
    if is_runner:
        return None
    text = f"The agent has not called {setup.tools_url()} with its key yet."
    return Finding("tools", Status.WAITING, text, "Finish the set-up, then give it a first task.")


def handshake_finding(executor: Executor) -> Finding:
    handshake = executor.handshake
    if handshake.get("ready"):
        return Finding("handshake", Status.PASSED, "The receiver answered that it is ready.")
    if problem := handshake.get("problem"):
        fix = (
            "Check that the receiver runs, and that its CLI is on PATH and signed in. Then send "
            "the handshake again."
        )
        return Finding("handshake", Status.FAILED, f"{problem.rstrip('.')}.", fix)
    if handshake.get("reply"):
        fix = "Deal with the reason that it gives, then send the handshake again."
        return Finding("handshake", Status.FAILED, "The receiver says that it is not ready.", fix)
    if no_way_back := setup.way_back_problem(executor, needs_plugin=False):
        return Finding("handshake", Status.WARNING, *no_way_back)
    fix = "Give the receiver the reply URL and token, and restart it. Tasks wait until it answers."
    return Finding("handshake", Status.WAITING, "No answer to the handshake has come yet.", fix)
