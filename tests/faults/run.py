"""One run: post the tasks while the faults strike, let it settle, then audit both sides."""

import logging
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import chain

from tests.faults.agents import Dedicated, Pool, result_of
from tests.faults.installations import Cluster, Single

logger = logging.getLogger(__name__)

ROOMS = 8
POSTERS = 4
DOUBTFUL = ("delivery_uncertain", "rechecking")
OPEN = ("queued", "sending", "running", *DOUBTFUL)
# Several rounds of checks fit in this, so a task that stays in doubt so long is not about to move.
DOUBT_SECONDS = 12
CATCH_UP_SECONDS = 10
STALL_SECONDS = 120


@dataclass(frozen=True)
class Plan:
    shape: str
    tasks: int = 1000
    agents: int = 4
    slots: int = 20
    workers: int = 2
    tasks_per_second: float = 8
    rounds: int = 3
    seed: int = 0


PLANS = {
    "cluster": Plan("cluster"),
    "serve": Plan("serve", rounds=6),
    "pool": Plan("pool", tasks=300, agents=3, slots=6, tasks_per_second=4, rounds=2),
}


@dataclass
class Report:
    plan: Plan
    faults: Counter = field(default_factory=Counter)
    counts: dict = field(default_factory=dict)
    violations: list = field(default_factory=list)

    def __str__(self):
        lines = [str(self.plan)]
        for title, counts in [("Faults", self.faults), ("Outcome", self.counts)]:
            lines += ["", title, *(f"{count:8}  {name}" for name, count in counts.items())]
        verdict = [f"FAILED: {violation}" for violation in self.violations] or ["PASSED"]
        return "\n".join([*lines, "", *verdict])


def run(plan, folder):
    chance = random.Random(plan.seed)
    with ExitStack() as stack:
        is_single = plan.shape == "serve"
        product = Single(stack, folder) if is_single else Cluster(stack, folder, plan.workers)
        agents = (Pool if plan.shape == "pool" else Dedicated)(
            stack, product.admin, count=plan.agents, slots=plan.slots, chance=chance
        )
        trial = Trial(plan, product, agents, chance)
        started = time.monotonic()
        trial.post_under_faults()
        trial.settle()
        trial.audit()
        trial.report.counts["seconds"] = round(time.monotonic() - started)
        return trial.report


class Trial:
    def __init__(self, plan, product, agents, chance):
        self.plan, self.product, self.agents, self.chance = plan, product, agents, chance
        self.admin = product.admin
        self.rooms = [self.admin.post("/rooms", title=f"Room {n}")["id"] for n in range(ROOMS)]
        self.jobs = {}  # by task id
        self.given_up = {}  # what each showed when it was canceled, by task id
        self.report = Report(plan)

    def post_under_faults(self):
        """Each fault strikes halfway through a batch of posts, however slow the machine is."""
        faults = self.product.faults | self.agents.faults
        rounds = [self.chance.sample(list(faults), len(faults)) for _ in range(self.plan.rounds)]
        order = list(chain(*rounds))
        with ThreadPoolExecutor(POSTERS) as posters:
            for index, name in enumerate(order):
                first, last = (self.plan.tasks * n // len(order) for n in (index, index + 1))
                batch = [posters.submit(self._post, number) for number in range(first, last)]
                self._supervise_until_done(batch[: len(batch) // 2])
                faults[name]()
                self.report.faults[name] += 1
                self._supervise_until_done(batch)
                self.jobs.update(post.result() for post in batch)
                self._catch_up(last - first)
                logger.info("%s; %d tasks posted", name, last)

    def _post(self, number):
        time.sleep(POSTERS / self.plan.tasks_per_second)
        job, agent = f"job-{number}", self.agents.names[number % len(self.agents.names)]
        room = self.rooms[number // len(self.agents.names) % ROOMS]
        return self.admin.ask(room, f"@{agent} Do {job}"), job

    def _supervise_until_done(self, posts):
        while wait(posts, timeout=0.2).not_done:
            self.product.supervise()

    def _catch_up(self, backlog):
        """Faults that strike while every worker is still starting would test nothing."""
        deadline = time.monotonic() + CATCH_UP_SECONDS
        while time.monotonic() < deadline:
            self._supervise_until_up()
            if not self.admin.get(f"/delegations?state=queued&limit={backlog + 1}")["next"]:
                return
            time.sleep(0.5)

    def settle(self):
        """Waits for the queue to drain, giving up only on tasks that no agent holds."""
        doubted_since, last_open, last_progress = {}, None, time.monotonic()
        while time.monotonic() - last_progress < STALL_SECONDS:
            self._supervise_until_up()
            tasks = [t for state in OPEN for t in self.admin.all(f"/delegations?state={state}")]
            # A task that moves between two of those lists is in neither.
            if not tasks and not any(t["state"] in OPEN for t in self.admin.all("/delegations")):
                return
            held, now = self.agents.held(), time.monotonic()
            lost = [t for t in tasks if t["state"] in DOUBTFUL and self.jobs[t["id"]] not in held]
            doubted_since = {task["id"]: doubted_since.get(task["id"], now) for task in lost}
            for task in lost:
                if now - doubted_since[task["id"]] > DOUBT_SECONDS:
                    self._give_up(task)
            if len(tasks) != last_open:
                logger.info("Open: %s", dict(Counter(task["state"] for task in tasks)))
                last_open, last_progress = len(tasks), now
            time.sleep(1)

    def _supervise_until_up(self):
        while not self.product.is_up():
            self.product.supervise()
            time.sleep(0.2)
        self.product.supervise()

    def _give_up(self, task):
        self.given_up[task["id"]] = f"{task['label']} ({task['note']})"
        if self.admin.post(f"/delegations/{task['id']}/cancel")["holds_slot"]:
            self.admin.post(f"/delegations/{task['id']}/release")

    def audit(self):
        tasks = self.admin.all("/delegations")
        runs, held = self.agents.runs(), self.agents.held()
        events = [event for room in self.rooms for event in self.admin.all(f"/rooms/{room}/events")]
        results = Counter(e["delegation_id"] for e in events if e["type"] == "task_result")
        job_of = self.jobs.get

        def having(is_so):
            return [
                f"{job_of(t['id'])} {t['id']} {t['state']} {t['note']}" for t in tasks if is_so(t)
            ]

        def is_answered(task):
            return task["state"] == "answered"

        def is_explained(task):
            agent_failed = task["state"] == "failed" and held.get(job_of(task["id"])) == "FAILED"
            # A runner asks for the task's credential once, and `web` may be dead just then.
            unstarted = task["note"] == "bootstrap_unavailable" and not runs[job_of(task["id"])]
            return is_answered(task) or task["id"] in self.given_up or agent_failed or unstarted

        must_be_empty = {
            "acknowledged and then lost": list(self.jobs.keys() - {task["id"] for task in tasks}),
            "created twice": having(lambda task: task["id"] not in self.jobs),
            "run twice": [job for job, count in runs.items() if count > 1],
            "held by an agent but not landed": having(
                lambda task: held.get(job_of(task["id"])) == "COMPLETED" and not is_answered(task)
            ),
            "with a wrong or repeated result": having(
                lambda task: (
                    (results[task["id"]], task["result"])
                    != ((1, result_of(job_of(task["id"]))) if is_answered(task) else (0, None))
                )
            ),
            "in a state that nothing explains": having(lambda task: not is_explained(task)),
            "still holding a slot": having(lambda task: task["holds_slot"]),
            "runs beyond an agent's slots": ["+1"] * (self.agents.most_at_once() - self.plan.slots),
            "processes that exited unasked": self.product.crashes,
            "errors that no outage explains": list(self.product.errors().elements()),
        }
        given_up = Counter(f"{shown}, then canceled" for shown in self.given_up.values())
        self.report.counts = {
            "tasks": len(tasks),
            "runs counted by the agents": runs.total(),
            "answered": len(having(is_answered)),
            "failed": len(having(lambda task: task["state"] == "failed")),
            **dict(sorted(given_up.items())),
            **{name: len(cases) for name, cases in must_be_empty.items()},
        }
        self.report.violations = [
            f"{name}: {sorted(set(cases))[:10]}" for name, cases in must_be_empty.items() if cases
        ]
