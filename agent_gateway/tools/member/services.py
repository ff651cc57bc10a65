"""Finding an agent for a task."""

import re
from typing import Annotated

from msgspec import Meta

from agent_gateway.mcp.tools import Json
from agent_gateway.tools.member.base import Arguments, PersonalAgent, member_tool
from artifactbridge.workspaces.models import Member
from delegations.executors.access import mentionable_agents
from delegations.executors.eligibility import TAKES_TASKS, eligible_runners
from delegations.executors.models import Agent, Executor, ExecutorKind
from spaces.library.text import terms

MAX_SERVICES = 50
AVAILABLE = "available"
# They are in most queries and most descriptions, and say nothing about the work.
FILLER = re.compile("a|agents?|an|and|can|for|i|in|is|it|me|my|of|on|or|that|the|this|to|who|with")


def describe_services(member: Member) -> list[Json]:
    """Every agent that the member may hand work to, by name. At most three queries."""
    agents = list(
        mentionable_agents(member).select_related("executor__connection").order_by("name_key")
    )
    executors = Executor.objects.filter(TAKES_TASKS, workspace=member.workspace_id)
    ready = set(executors.values_list("pk", flat=True))
    has_runner = any(a.is_pooled for a in agents) and eligible_runners(member.workspace_id).exists()

    def availability(agent: Agent) -> str:
        if agent.is_paused:
            return "paused"
        if agent.executor is None:
            return AVAILABLE if has_runner else "no_runner"
        if agent.executor_id not in ready:
            return "not_ready"
        return agent.executor.trouble or AVAILABLE

    def describe(agent: Agent) -> Json:
        card = agent.executor.connection.card if agent.executor else {}
        return {
            "id": agent.pk,
            "name": agent.name,
            "description": agent.description or card.get("description", ""),
            "skills": card.get("skills", []),
            "kind": agent.kind,
            "availability": availability(agent),
            "accepts_space": agent.kind == ExecutorKind.A2A,
            "accepts_documents": agent.kind != ExecutorKind.FLEET,
        }

    return [describe(agent) for agent in agents]


def _stems(text: str) -> set[str]:
    """Cut short, so that "translate" meets "translation" and "review" meets "reviews"."""
    words = terms.words(terms.fold(text), asking=True)
    return {word[:6].removesuffix("s") for word in words if not FILLER.fullmatch(word)}


def _score(service: Json, asked: set[str]) -> int:
    skills = [f"{skill['name']} {skill['description']}" for skill in service["skills"]]
    about = _stems(" ".join([service["description"], *skills]))
    return 2 * len(asked & _stems(service["name"])) + len(asked & about)


class Discover(Arguments):
    query: Annotated[str, Meta(max_length=2000, description="A name, or words about the work.")] = (
        ""
    )


@member_tool()
def discover_gateway_services(caller: PersonalAgent, arguments: Discover) -> Json:
    """List the agents that can take a task, with their skills and availability. With `query`, those
    whose name, description or skills share its words come first. An `id` here is a
    `gateway_service_id`. A task for an agent that is not `available` waits in its queue."""
    asked = _stems(arguments.query)
    services = describe_services(caller.member)
    scores = {service["id"]: _score(service, asked) if asked else 0 for service in services}
    services.sort(key=lambda service: -scores[service["id"]])
    matches = [service for service in services if scores[service["id"]]]
    best = next((each["id"] for each in matches if each["availability"] == AVAILABLE), None)
    if not arguments.query:
        status = "not_requested"
    else:
        status = "matched" if best else "unavailable" if matches else "no_match"
    return {
        "services": services[:MAX_SERVICES],
        "total": len(services),
        "recommendedServiceId": best,
        "matching": {"status": status},
    }


TOOLS = [discover_gateway_services]
