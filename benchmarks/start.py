"""A second start until /healthz, against `manage.py check`."""

import subprocess
import sys
import time
from statistics import median

from benchmarks.report import Row
from tests.processes import ROOT


def _milliseconds(work):
    began = time.perf_counter()
    work()
    return (time.perf_counter() - began) * 1000


def measure(stage):
    def check():
        command = [sys.executable, "manage.py", "check"]
        subprocess.run(command, cwd=ROOT, env=stage.web.env, check=True, capture_output=True)

    starts, checks = [], []
    for _ in range(3):
        stage.web.stop()
        checks.append(_milliseconds(check))
        starts.append(_milliseconds(stage.web.start))
    yield Row("A second start, against `check`", median(starts), median(checks), "ms", at_most=2)
