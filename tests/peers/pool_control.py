"""The pool listener's calls back to the server: `start`, `bootstrap` and `report`.

A test reaches this as `runner.control`:

    control.unreachable.add("report")        # until it is discarded again
    control.fail_once("start")               # the call never arrives
    control.lose_answer_once("bootstrap")    # it arrives, and its answer does not
    control.answer_once("start", 409, {…})   # this answer, in place of the server's
    control.before["bootstrap"] = function   # runs just before each such call
    control.calls                            # route, body, status and answer of each call
    control.malformed                        # the answers that the listener could not accept
"""

import time
from collections import defaultdict, deque
from datetime import datetime
from typing import NamedTuple
from urllib.parse import urljoin

import httpx

from .plugin import Plugin, default_trust, json_object
from .pool_wire import Refused, exactly, fits, is_a, is_instant, matches, same_json

BUSY_PAUSES = (0.05, 0.2)

_is_code = matches(r"[a-z][a-z0-9_]{0,63}")
_ERROR = {"error": lambda error: fits(error, {"code": _is_code, "message": is_a(str)})}
_START_REFUSAL = {"outcome": exactly("refused"), "reason": _is_code}
_SUCCESS = {
    "start": {"outcome": exactly("permit"), "permit": is_a(dict)},
    "bootstrap": {"credential": matches(r"dlc_[A-Za-z0-9_-]{32,}"), "expiresAt": is_instant},
    "report": {"recorded": is_a(bool), "currentOccupant": is_a(bool)},
}


class Unavailable(Exception):
    """No answer that the listener can act on."""


class Exchange(NamedTuple):
    route: str
    body: dict
    status: int | None
    answer: dict | None


class Control:
    def __init__(self, runner):
        self._runner = runner
        self.unreachable = set()
        self.before = {}
        self.calls = []
        self.malformed = []
        self._faults = defaultdict(deque)

    def fail_once(self, route):
        self.answer_once(route, None, None)

    def lose_answer_once(self, route):
        self._faults[route].append((True, None, None))

    def answer_once(self, route, status, answer):
        self._faults[route].append((False, status, answer))

    def start(self, record):
        answer = self._call("start", record, dispatchId=record.envelope["dispatchId"])
        if not same_json(answer["permit"], record.assignment):
            raise Refused("permit_mismatch")

    def bootstrap(self, record):
        answer = self._call("bootstrap", record)
        record.task_credential = answer["credential"]
        record.expires_at = datetime.fromisoformat(answer["expiresAt"])

    def report(self, record, sequence, kind, outcome):
        self._call("report", record, reportSequence=sequence, kind=kind, outcome=outcome)

    def _call(self, route, record, **fields):
        body = {"binding": record.envelope["binding"], **fields}
        if route != "report":
            body |= {"protocolVersion": 1, "startJournalId": record.journal_id}
        if route in self.before:
            self.before[route]()
        for pause in (0, *BUSY_PAUSES):
            time.sleep(pause)
            exchange = Exchange(route, body, *self._exchange(route, record, body))
            self.calls.append(exchange)
            if not _is_busy(exchange):
                return self._read(exchange)
        raise Unavailable

    def _exchange(self, route, record, body):
        if route in self.unreachable or record.control_credential is None:
            return None, None
        if not self._faults[route]:
            return self._post(route, record, body)
        arrives, status, answer = self._faults[route].popleft()
        if arrives:
            self._post(route, record, body)
        return status, answer

    def _post(self, route, record, body):
        try:
            response = httpx.post(
                urljoin(self._runner.tools_url, f"/api/agent-gateway/pool/{route}"),
                json=body,
                headers={"Authorization": f"Bearer {record.control_credential}"},
                timeout=30,
                verify=self._runner.tools_ssl_context or default_trust(),
                trust_env=False,
            )
        except httpx.HTTPError:
            return None, None
        return response.status_code, json_object(response.content)

    def _read(self, exchange):
        route, _, status, answer = exchange
        if status == 200 and fits(answer, _SUCCESS[route]):
            return answer
        if status == 409 and route == "start" and fits(answer, _START_REFUSAL):
            raise Refused(answer["reason"])
        if status in (400, 401, 403, 409) and fits(answer, _ERROR):
            raise Refused(answer["error"]["code"])
        if status is not None and status < 500 and status != 429:
            self.malformed.append(exchange)
        raise Unavailable


def _is_busy(exchange):
    return (
        exchange.status == 409
        and fits(exchange.answer, {**_ERROR, "retryable": exactly(True)})
        and exchange.answer["error"]["code"] == "scheduler_busy"
    )


class PooledPlugin(Plugin):
    """Tools for one assignment. Renewal is another bootstrap, which replaces the credential."""

    def __init__(self, runner, record):
        trust = runner.tools_ssl_context
        super().__init__(runner.tools_url, record.task_credential, ssl_context=trust)
        self._runner, self._record = runner, record

    def call(self, name, /, **arguments):
        if (self._record.expires_at - self._runner.now()).total_seconds() <= 60:
            renewal = self.renew()
            if "error" in renewal:
                return renewal
        return super().call(name.replace("artifactbridge_pool_", "artifactbridge_"), **arguments)

    def renew(self):
        try:
            self._runner.control.bootstrap(self._record)
        except Refused as refusal:
            return {"error": refusal.code}
        except Unavailable:
            return {"error": "bootstrap_unavailable"}
        self.credential = self._record.task_credential
        return {}
