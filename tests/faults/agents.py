"""The agents' side: stand-ins that count each run of each job, and the ways to break them."""

import random
import re
import threading
import time
from collections import Counter

from tests.peers.hermes import Hermes
from tests.peers.pool_listener import PoolRunner
from tests.peers.proxy import Proxy

JOB = re.compile(r"job-\d+")
OUTAGE_SECONDS = 2
LONGEST_TURN_SECONDS = 2
# The harness sends far more than the 60 requests a minute that a real Hermes admits.
RATE = 100_000


def result_of(job):
    return f"The result of {job}."


class Model:
    """The behaviour of one stand-in. It works for a while, and one job in five calls a tool."""

    def __init__(self):
        self.runs = Counter()
        self.running = self.most_at_once = 0
        self._lock = threading.Lock()

    def __call__(self, turn):
        job = JOB.search(turn.text)[0]
        chance = random.Random(job)
        with self._lock:
            self.runs[job] += 1
            self.running += 1
            self.most_at_once = max(self.most_at_once, self.running)
        try:
            if chance.random() < 0.2:
                turn.call("read_room", limit=5)
            seconds = chance.uniform(0, LONGEST_TURN_SECONDS)
            threading.Timer(seconds, turn.finish, [result_of(job)]).start()
            return turn.wait()
        finally:
            with self._lock:
                self.running -= 1


class Agents:
    """`names` are what to mention, and `faults` is as for an installation."""

    def __init__(self, peers, slots):
        self.peers, self.slots = peers, slots

    def runs(self):
        return sum((peer.behaviour.runs for peer in self.peers), Counter())

    def most_at_once(self):
        return max(peer.behaviour.most_at_once for peer in self.peers)

    def held(self):
        """The A2A state of each job that an agent could still be asked about."""
        held = {}
        for peer in self.peers:
            states = {task.context_id: task.state for task in self.tasks_of(peer)}
            for turn in list(peer.turns):
                if turn.context_id in states:
                    held[JOB.search(turn.text)[0]] = states[turn.context_id]
        return held


class Dedicated(Agents):
    def __init__(self, stack, admin, *, count, slots, chance):
        peers = [Hermes(Model(), rate_limit=RATE, keep_tasks=10**6) for _ in range(count)]
        super().__init__(peers, slots)
        self.names = [f"Hermes{number}" for number in range(count)]
        self.proxies = [stack.enter_context(Proxy(stack.enter_context(peer))) for peer in peers]
        for name, proxy in zip(self.names, self.proxies, strict=True):
            limits = {"max_concurrency": slots, "requests_per_minute": RATE}
            admin.add_agent(name, proxy.peer, url=proxy.url, **limits)
        self.faults = {
            "cut agent connections": lambda: [proxy.cut() for proxy in self.proxies],
            "504 from the proxies": self._answer_504,
            "stop a proxy": lambda: self._stop_for_a_while(chance.choice(self.proxies)),
            # Only the first forgets, so that the others must account for every job.
            "restart an agent": peers[0].restart,
        }

    def tasks_of(self, hermes):
        return hermes.tasks

    def _answer_504(self):
        for proxy in self.proxies:
            proxy.time_out(after=0)
        time.sleep(OUTAGE_SECONDS)
        for proxy in self.proxies:
            proxy.forward()

    def _stop_for_a_while(self, proxy):
        proxy.stop()
        time.sleep(OUTAGE_SECONDS)
        proxy.start()


class Pool(Agents):
    def __init__(self, stack, admin, *, count, slots, chance):
        runners = [stack.enter_context(PoolRunner(Model(), rate_limit=RATE)) for _ in range(count)]
        super().__init__(runners, slots)
        self.names = ["Pooled"]
        space = admin.post("/spaces", name="Handbook", visibility="workspace")
        admin.post("/agents", name="Pooled", kind="pooled", space_id=space["id"])
        for number, runner in enumerate(runners):
            added = admin.post(
                "/executors",
                name=f"Runner {number}",
                url=runner.url,
                bearer_token=runner.token,
                slots=slots,
                requests_per_minute=RATE,
            )
            tools_url = f"{admin.url}/mcp/agent-gateway"
            runner.configure(added["id"], added["connection_revision"], tools_url)
            check = admin.post(f"/executors/{added['id']}/check")
            assert check["outcome"] == "passed", check
            admin.post(f"/executors/{added['id']}/consent")
        self.faults = {
            "kill a runner": lambda: self._kill(chance.choice(runners)),
            "cut runner connections": lambda: [runner.cut() for runner in runners],
        }

    def tasks_of(self, runner):
        with runner.journal.lock:
            return list(runner.journal.records.values())

    def _kill(self, runner):
        runner.stop()
        time.sleep(OUTAGE_SECONDS)
        runner.start()
