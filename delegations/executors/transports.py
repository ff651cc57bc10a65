from collections.abc import Callable

from delegations.executors.a2a.transport import A2aTransport
from delegations.executors.fleet.transport import FleetTransport
from delegations.executors.models import Connection, ExecutorKind
from delegations.executors.observations import Spend, Transport
from delegations.executors.pool.transport import PoolTransport

TRANSPORTS: dict[str, Callable[[Connection, Spend], Transport]] = {
    ExecutorKind.A2A: A2aTransport,
    ExecutorKind.FLEET: FleetTransport,
    ExecutorKind.RUNNER: PoolTransport,
}
