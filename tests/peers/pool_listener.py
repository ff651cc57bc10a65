"""A pooled cloud runner: the plugin's pool listener, with a stand-in for the model.

    with PoolRunner(protocol=2) as runner:      # or PoolRunner(behaviour); see `turns`
        ...                                     # register runner.url with runner.token, then
        runner.configure(executor_id, revision, tools_url)
        runner.next_turn().finish("Done")       # returns once `stopped` has been reported

To provoke each outcome of a send (`pool_control` has the rest of `runner.control`):

    any REJECTED that runs nothing    reject_next(code)
    start_deadline_passed             clock_skew = 3600; from control.before[route] for later
    permit_mismatch, a refusal        control.answer_once(route, status, answer)
    start_, bootstrap_unavailable     control.fail_once(route), control.lose_answer_once(route)
    intercept_failed                  fail_next_intercept(after_start=False or True)
    the send or its answer is lost    drop_next_send(), drop_next_answer()
    SUBMITTED, with no `running`      reports_running = False

and each ending:

    failed, or a question             turn.fail(), turn.finish("[INPUT_REQUIRED] …")
    timed_out, crashed, canceled      time_out(turn), restart(), interrupt(turn)
    a cancel that stays pending       stops_on_cancel = False
    a report held up                  control.unreachable.add("report")

`refusals` lists the code of every refused send. `record_of(turn)` has the envelope and the
credentials. Text passes through Hermes' filters both ways.
"""

import secrets
import threading
from collections import deque
from datetime import UTC, datetime, timedelta

from . import hermes_text, pool_wire
from .hermes_http import HermesHttp
from .plugin import check_tools_url
from .pool_control import Control, PooledPlugin, Unavailable
from .pool_journal import Journal
from .pool_wire import CANCEL, CLOUD_TERMINAL, Refused, refusal_text
from .turns import Agent, question_in
from .wire import RpcError, render_task, success, text_of

MAX_QUESTION = 20_000


class PoolRunner(Agent, HermesHttp):
    def __init__(self, behaviour=None, *, protocol=1, reply_timeout=300, **options):
        super().__init__(behaviour, **options)
        assert self.token, "The listener does not bind without a bearer"
        self.protocol, self.reply_timeout = protocol, reply_timeout
        self.executor_id = self.revision = None
        self.clock_skew = 0
        self.reports_running = self.stops_on_cancel = True
        self.refusals = []
        self.control = Control(self)
        self.journal = Journal(self.control)
        self._send_faults = deque()
        self._records_by_task = {}
        self._timers = {}

    def configure(self, executor_id, revision, tools_url):
        check_tools_url(tools_url)
        self.executor_id, self.revision = str(executor_id), str(revision)
        self.tools_url = tools_url

    def now(self):
        return datetime.now(UTC) + timedelta(seconds=self.clock_skew)

    def record_of(self, turn):
        return self._records_by_task[turn.task_id]

    def reject_next(self, code):
        self._send_faults.append(Refused(code))

    def fail_next_intercept(self, *, after_start=False):
        self._send_faults.append("intercept late" if after_start else "intercept early")

    def drop_next_send(self):
        self._send_faults.append("drop send")

    def drop_next_answer(self):
        self._send_faults.append("drop answer")

    def time_out(self, turn):
        """Let the reply timeout pass. The turn runs on, and its reply is dropped."""
        self._end(self.record_of(turn), "FAILED", "[agent did not reply in time]", "timed_out")

    def interrupt(self, turn):
        """The turn ends as canceled with no acknowledgement, as after a pending cancel."""
        self._end(self.record_of(turn), "CANCELED", "", "canceled")
        turn.abandon()

    def _halt(self):
        super()._halt()
        self.journal.crash()
        for timer in list(self._timers.values()):
            timer.cancel()

    def card(self, request):
        card = super().card(request)
        if self.protocol == 2:
            marker = {"uri": pool_wire.PROTOCOL_2_MARKER, "required": False}
            card["capabilities"]["extensions"] = [marker]
        return card

    def handle_get(self, request):
        if self.accepts(request.headers.get("Authorization")):
            super().handle_get(request)
        else:
            RpcError(-32050, "unauthorized", 401).send(request, None)

    def _check(self, request):
        authorizations = request.headers.get_all("Authorization", [])
        if len(authorizations) != 1 or not self.accepts(authorizations[0]):
            raise RpcError(-32050, "unauthorized", 401)
        if len(request.headers.get_all("Content-Length", [])) != 1 or not request.body:
            raise RpcError(-32700, "one numeric Content-Length is required", 400)
        return super()._check(request)

    def _answer(self, request, method, params):
        if method == pool_wire.PROBE:
            result = pool_wire.answer_probe(params, self.executor_id, self.revision, self.protocol)
        elif method == "SendMessage":
            result = {"task": self._send(params, *pool_wire.read_headers(request.headers))}
        elif method in ("GetTask", "ListTasks", "CancelTask"):
            record = self.journal.find(*pool_wire.read_headers(request.headers))
            self.journal.flush(wait=False)
            result = self._inspect(method, params, record)
        else:
            raise RpcError(-32601, f"method not found: {method}")
        request.send_json(success(request.rpc_id, result))

    def _inspect(self, method, params, record):
        if method == "ListTasks":
            found = record and record.context_id == params.get("contextId")
            tasks = [record.render()] if found else []
            return {"tasks": tasks, "nextPageToken": "", "pageSize": 50, "totalSize": len(tasks)}
        if record is None or record.task_id != params.get("id"):
            raise RpcError(-32001, "task not found")
        return record.render() if method == "GetTask" else self._cancel(record)

    def _cancel(self, record):
        with self.journal.lock:
            if record.state == "WORKING" and self.stops_on_cancel:
                report = ("cancel_acknowledged", "canceled")
                self.journal.update(record, "CANCELED", report=report)
                for turn in self.turns:
                    if turn.task_id == record.task_id:
                        turn.abandon()
            if record.ended and record.state != "CANCELED":
                raise RpcError(-32002, "task is not cancelable")
            task = record.render()
            if not record.ended:
                task["metadata"][CANCEL] = "pending"
        self.journal.flush()
        return task

    def _send(self, params, journal_id, credential):
        fault = self._send_faults.popleft() if self._send_faults else None
        message = params.get("message")
        if not isinstance(message, dict):
            raise RpcError(-32602, "message must be an object")
        text, context_id = text_of(message), message.get("contextId")
        if fault == "drop send":
            raise ConnectionAbortedError
        if fault == "intercept early":
            return self._unjournaled(context_id, "FAILED", "intercept_failed")
        try:
            if isinstance(fault, Refused):
                raise fault
            if not text:
                raise Refused("empty_task")
            envelope = pool_wire.read_envelope(params, journal_id, self.executor_id, self.revision)
            record = self.journal.admit(journal_id, credential, envelope, context_id)
        except Refused as refusal:
            task = self._unjournaled(context_id, "REJECTED", refusal.code)
        else:
            stopped = self.stopped
            with record.starting:
                task = self._start(record, text, stopped)
            self.journal.flush()
        if fault == "drop answer":
            raise ConnectionAbortedError
        if fault == "intercept late":
            return self._unjournaled(context_id, "FAILED", "intercept_failed")
        return task or record.render()

    def _unjournaled(self, context_id, state, code):
        task_id = f"task-{secrets.token_hex(8)}"
        task = render_task(task_id, context_id, state, self._refuse(code))
        if code == "continuation_unsupported":
            task["metadata"] = {CLOUD_TERMINAL: {"reason": code}}
        return task

    def _refuse(self, code):
        self.refusals.append(code)
        return refusal_text(code)

    def _start(self, record, text, stopped):
        """Permit, credential, turn. Returns an answer only where it differs from the record."""
        if record.launched or record.ended:
            return None

        def check_deadline():
            if self.now() > datetime.fromisoformat(record.envelope["startBy"]):
                raise Refused("start_deadline_passed")

        def check_alive():
            if stopped.is_set():
                raise ConnectionAbortedError

        report = None
        try:
            check_deadline()
            self.control.start(record)
            check_alive()
            check_deadline()
            report = ("stopped", "failed")
            self.control.bootstrap(record)
            check_deadline()
        except Refused as refusal:
            check_alive()
            self.journal.update(record, "REJECTED", self._refuse(refusal.code), report=report)
            return None
        except Unavailable:
            check_alive()
            if report is None:
                reason = self._refuse("start_unavailable")
                failed = render_task(record.task_id, record.context_id, "FAILED", reason)
                return record.render() | failed
            reason = self._refuse("bootstrap_unavailable")
            self.journal.update(record, "FAILED", reason, report=report)
            return render_task(record.task_id, record.context_id, "FAILED", reason)
        with self.journal.lock:
            check_alive()
            self._launch(record, text)
        return None

    def _launch(self, record, text):
        record.launched = True
        self._records_by_task[record.task_id] = record
        if self.reports_running:
            self.journal.update(record, "WORKING", report=("running", None))
        text = hermes_text.inbound(text)
        turn = self._start_turn(text, record.context_id, record.task_id, self._deliver)
        timer = self._timers[turn] = threading.Timer(self.reply_timeout, self.time_out, [turn])
        timer.daemon = True
        timer.start()

    def _call_tool(self, turn, name, arguments):
        return PooledPlugin(self, self.record_of(turn)).call(name, **arguments)

    def _deliver(self, turn):
        with self.journal.lock:
            self._timers.pop(turn).cancel()
        record, reply = self.record_of(turn), hermes_text.outbound(turn.reply or "")
        question = question_in(reply)
        if turn.error:
            self._end(record, "FAILED", "[agent processing failed]", "failed")
        elif question is None:
            self._end(record, "COMPLETED", reply, "completed")
        elif len(question) > MAX_QUESTION:
            self._end(record, "FAILED", "outcome_too_long", "failed")
        else:
            terminal = {"reason": "clarification_unsupported", "question": question or None}
            text = "The agent needs clarification, which a cloud task cannot wait for."
            self._end(record, "FAILED", text, "failed", {CLOUD_TERMINAL: terminal})

    def _end(self, record, state, text, outcome, metadata=None):
        self.journal.update(record, state, text, report=("stopped", outcome), metadata=metadata)
        self.journal.flush()
