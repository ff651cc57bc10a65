from dataclasses import replace

import pytest

from tests.faults.run import PLANS, run
from tests.faults.stores import require


@pytest.mark.slow
@pytest.mark.timeout(900)
@pytest.mark.parametrize("shape", PLANS)
def test_no_task_is_lost_or_run_twice(shape, tmp_path):
    if shape != "serve":
        require("postgres", "redis-server")
    plan = replace(PLANS[shape], tasks=120, rounds=2 if shape == "serve" else 1)

    report = run(plan, tmp_path)

    assert report.violations == [], str(report)
    assert report.counts["tasks"] == plan.tasks
    assert report.counts["answered"] > plan.tasks / 2, str(report)
