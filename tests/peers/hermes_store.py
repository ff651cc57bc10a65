"""Hermes' tasks. They live in memory, so each start has a new store."""

import secrets
import threading
from collections import Counter
from dataclasses import dataclass, field

from .wire import TERMINAL, RpcError, render_task


@dataclass(eq=False)
class Task:
    context_id: str
    id: str = field(default_factory=lambda: f"task-{secrets.token_hex(8)}")
    state: str = "WORKING"
    text: str = ""
    settled: threading.Event = field(default_factory=threading.Event)

    def render(self):
        return render_task(self.id, self.context_id, self.state, self.text)


class TaskStore:
    def __init__(self, keep):
        self._keep = keep
        self._tasks = {}  # in order of creation
        self._sends = Counter()
        self._lock = threading.RLock()

    def create(self, context_id, *, max_turns, empty):
        """A new task, and the reason if it is rejected. The store never learns that reason."""
        task, reason = Task(context_id), None
        with self._lock:
            self._tasks[task.id] = task
            self._sends[context_id] += 1
            if self._sends[context_id] > max_turns:
                reason = f"Anti-loop protection: {context_id} is over {max_turns} turns."
            elif empty:
                reason = "Empty task: nothing to do."
            if reason:
                self.settle(task, "REJECTED")
        return task, reason

    def get(self, task_id):
        task = self._tasks.get(task_id)
        if task is None:
            raise RpcError(-32001, f"task not found: {task_id}")
        return task

    def all(self):
        with self._lock:
            return list(self._tasks.values())

    def settle(self, task, state, text="", *, only_from=("WORKING",)):
        with self._lock:
            if task.state not in only_from:
                return False
            task.text, task.state = text, state
            ended = [other for other in self._tasks.values() if other.state in TERMINAL]
            for evicted in ended[: max(0, len(ended) - self._keep)]:
                del self._tasks[evicted.id]
            task.settled.set()
            return True

    def deliver(self, context_id, state, text):
        """A reply goes to the oldest waiting task of its context, whichever turn wrote it."""
        with self._lock:
            for task in self.all():
                if task.context_id == context_id and self.settle(task, state, text):
                    return

    def cancel(self, task):
        with self._lock:
            if not self.settle(task, "CANCELED", only_from=("WORKING", "INPUT_REQUIRED")):
                raise RpcError(-32002, f"task {task.id} has already ended")
            del self._sends[task.context_id]
