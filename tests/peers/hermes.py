"""Stock Hermes 0.21 with the plugin.

    with Hermes() as hermes:            # or Hermes(behaviour); see `turns`
        ...                             # register hermes.url with hermes.token, then
        hermes.tools_url, hermes.credential = tools_url, "agw_…"
        hermes.next_turn().finish("Done")

A send blocks until its turn ends, and every send is a new turn. `stop()` and `restart()` lose all
tasks; to make a living Hermes unreachable, stop a `Proxy` in front of it. Not modelled: push
notifications, extra profiles, and a second message interrupting a running turn.
"""

import secrets
import time

from . import hermes_text
from .hermes_http import HermesHttp
from .hermes_store import TaskStore
from .turns import Agent, question_in
from .wire import RpcError, render_task, success, text_of

KEEPALIVE_SECONDS = 5


class Hermes(Agent, HermesHttp):
    def __init__(
        self, behaviour=None, *, reply_timeout=300, max_turns=5, keep_tasks=500, **options
    ):
        super().__init__(behaviour, **options)
        self.reply_timeout, self.max_turns, self.keep_tasks = reply_timeout, max_turns, keep_tasks

    @property
    def tasks(self):
        """What it holds now, oldest first; each has `id`, `context_id`, `state` and `text`."""
        return self._store.all()

    def sweep(self):
        """Run the orphan sweep as if every task were old: a waiting question turns FAILED."""
        for task in self.tasks:
            text = "[task orphaned — no reply produced]"
            self._store.settle(task, "FAILED", text, only_from=("INPUT_REQUIRED",))

    def time_out(self):
        """Let the reply timeout pass for every running task. Their turns run on."""
        for task in self.tasks:
            self._time_out(task)

    def _serve(self):
        self._store = TaskStore(self.keep_tasks)
        super()._serve()

    def _halt(self):
        super()._halt()
        for task in self.tasks:
            self._store.settle(task, "FAILED", "[agent shutting down]")

    def _answer(self, request, method, params):
        task_id = params.get("id") or params.get("taskId")
        match method:
            case "SendMessage":
                result = {"task": self._send(params)}
            case "message/send":
                result = self._send(params)
            case "GetTask" | "tasks/get":
                result = self._store.get(task_id).render()
            case "ListTasks" | "tasks/list":
                result = self._list(params)
            case "CancelTask" | "tasks/cancel":
                task = self._store.get(task_id)
                self._store.cancel(task)
                result = task.render()
            case "SendStreamingMessage" | "message/stream":
                return self._send_streaming(request, params)
            case "SubscribeToTask" | "tasks/subscribe":
                return self._subscribe(request, self._store.get(task_id))
            case _:
                raise RpcError(-32601, f"method not found: {method}")
        return request.send_json(success(request.rpc_id, result))

    def _dispatch(self, params):
        """Make a task and start its turn. Returns the task, and the answer if it is rejected."""
        message = params.get("message") or {}
        context_id = (
            message.get("contextId") or params.get("contextId") or f"ctx-{secrets.token_hex(8)}"
        )
        text = text_of(message)
        task, reason = self._store.create(context_id, max_turns=self.max_turns, empty=not text)
        if reason:
            return task, render_task(task.id, context_id, "REJECTED", reason)
        self._start_turn(hermes_text.inbound(text), context_id, task.id, self._deliver)
        return task, None

    def _deliver(self, turn):
        if turn.error:
            state, text = "FAILED", "[agent processing failed]"
        else:
            reply = hermes_text.outbound(turn.reply)
            question = question_in(reply)
            state, text = ("COMPLETED", reply) if question is None else ("INPUT_REQUIRED", question)
        self._store.deliver(turn.context_id, state, text)

    def _time_out(self, task):
        self._store.settle(task, "FAILED", "[agent did not reply in time]")

    def _send(self, params):
        task, rejection = self._dispatch(params)
        if not task.settled.wait(self.reply_timeout):
            self._time_out(task)
        return rejection or task.render()

    def _list(self, params):
        tasks = [
            task
            for task in reversed(self.tasks)
            if params.get("contextId") in (None, "", task.context_id)
            and params.get("status") in (None, "", f"TASK_STATE_{task.state}")
        ]
        size = min(max(int(params.get("pageSize", 50)), 1), 100)
        start = int(params.get("pageToken") or 0)
        page = [task.render() for task in tasks[start : start + size]]
        if not params.get("includeArtifacts"):
            for task in page:
                task.pop("artifacts", None)
        return {
            "tasks": page,
            "nextPageToken": str(start + size) if start + size < len(tasks) else "",
            "pageSize": size,
            "totalSize": len(tasks),
        }

    def _send_streaming(self, request, params):
        task, rejection = self._dispatch(params)
        try:
            request.begin(200, "text/event-stream")
            if not rejection:
                submitted = render_task(task.id, task.context_id, "SUBMITTED")
                request.send_event(success(request.rpc_id, {"task": submitted}))
                working = render_task(task.id, task.context_id, "WORKING")
                _send_update(request, working, "statusUpdate", status=working["status"])
                self._keep_alive(request, task)
                self._time_out(task)
            _end_stream(request, rejection or task.render())
        except OSError:
            self._store.settle(task, "FAILED", "[client disconnected]")

    def _subscribe(self, request, task):
        request.begin(200, "text/event-stream")
        self._keep_alive(request, task)
        _end_stream(request, task.render())

    def _keep_alive(self, request, task):
        deadline = time.monotonic() + self.reply_timeout
        while (left := deadline - time.monotonic()) > 0:
            if task.settled.wait(min(left, KEEPALIVE_SECONDS)):
                return
            request.wfile.write(b": keepalive\n\n")


def _send_update(request, task, kind, **fields):
    update = {"taskId": task["id"], "contextId": task["contextId"], **fields}
    request.send_event(success(request.rpc_id, {kind: update}))


def _end_stream(request, task):
    for artifact in task.get("artifacts", []):
        _send_update(request, task, "artifactUpdate", artifact=artifact)
        del task["status"]["message"]
    _send_update(request, task, "statusUpdate", status=task["status"])
    request.wfile.write(b": done\n\n")
