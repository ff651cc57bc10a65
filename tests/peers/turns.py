"""How a test plays the model behind a stand-in agent.

Either give the agent a behaviour, which runs on its own thread for each turn:

    def behaviour(turn):
        return f"{len(turn.call('read_room')['events'])} events"

or give it none, and drive each turn from the test:

    turn = agent.next_turn()
    turn.call("contribute", kind="message", body="On it")
    turn.finish("Done")
"""

import queue
import re
import threading
import traceback

from .loopback import spawn
from .plugin import TOKEN, Plugin

QUESTION_MARKER = re.compile(r"\s*\[INPUT_REQUIRED\]", re.IGNORECASE)


def question_in(reply):
    """The question, if the reply begins with the marker; otherwise None."""
    marker = QUESTION_MARKER.match(reply)
    return reply[marker.end() :].strip() if marker else None


class TurnFailed(Exception):
    """Ends a turn without a reply, on purpose."""


class Turn:
    """One run of the model. Once `done` is set, it has a `reply` or an `error`."""

    def __init__(self, text, context_id, task_id, call_tool):
        self.text, self.context_id, self.task_id = text, context_id, task_id
        found = TOKEN.search(text)
        self.token = found[0] if found else None
        self.reply = self.error = None
        self.done = threading.Event()
        self._call_tool = call_tool
        self._endings = queue.SimpleQueue()

    def call(self, name, /, **arguments):
        """Call a tool. This still works after the turn ends, to show what its token is worth."""
        return self._call_tool(self, name, arguments)

    def finish(self, text):
        """Reply, and return once the agent has dealt with the reply."""
        self._end(text)

    def fail(self):
        """End as if the model's run had raised."""
        self._end(TurnFailed("the turn failed"))

    def abandon(self):
        self._endings.put(TurnFailed("the agent stopped"))

    def wait(self):
        """For a behaviour: block until the test finishes the turn, and return that reply."""
        ending = self._endings.get()
        if isinstance(ending, TurnFailed):
            raise ending
        return ending

    def _end(self, ending):
        self._endings.put(ending)
        assert self.done.wait(60), "The turn did not end: is its behaviour waiting for the test?"


def _next(started, timeout):
    try:
        return started.get(timeout=timeout)
    except queue.Empty:
        raise AssertionError(f"No turn started within {timeout} s") from None


class Gate:
    """A behaviour that holds each turn for the test. Several agents may share one."""

    def __init__(self):
        self._started = queue.SimpleQueue()

    def __call__(self, turn):
        self._started.put(turn)
        return turn.wait()

    def next_turn(self, timeout=10):
        return _next(self._started, timeout)


class Agent:
    """Mixed into a `Loopback` server that runs turns. `turns` lists every one, across restarts.

    Tools need `tools_url` and `credential`, and `tools_ssl_context` to trust a private CA.
    """

    def __init__(self, behaviour=None, *, tools_url=None, credential=None, **options):
        super().__init__(**options)
        self.behaviour = behaviour or Gate()
        self.tools_url, self.credential = tools_url, credential
        self.tools_ssl_context = None
        self.turns = []
        self._started = queue.SimpleQueue()

    def next_turn(self, timeout=10):
        return _next(self._started, timeout)

    def stop(self):
        super().stop()
        for turn in self.turns:
            if not turn.done.is_set():
                turn.abandon()

    def _call_tool(self, turn, name, arguments):
        assert self.credential, "Set the agent's tools_url and credential before it calls a tool"
        trust = self.tools_ssl_context
        plugin = Plugin(self.tools_url, self.credential, turn.token, ssl_context=trust)
        return plugin.call(name, **arguments)

    def _start_turn(self, text, context_id, task_id, on_end):
        """Run the behaviour, then `on_end(turn)` unless the agent has stopped meanwhile."""
        turn = Turn(text, context_id, task_id, self._call_tool)
        stopped = self.stopped
        self.turns.append(turn)
        if stopped.is_set():
            turn.abandon()
        spawn(self._run, turn, on_end, stopped)
        self._started.put(turn)
        return turn

    def _run(self, turn, on_end, stopped):
        try:
            turn.reply = self.behaviour(turn) or ""
        except Exception as error:
            turn.error = error
            if not isinstance(error, TurnFailed):
                traceback.print_exc()
        try:
            if not stopped.is_set():
                on_end(turn)
        finally:
            turn.done.set()
