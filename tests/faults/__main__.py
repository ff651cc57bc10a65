import logging
import shutil
import signal
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import click

from tests.faults.run import PLANS, run


@click.command()
@click.argument("shape", type=click.Choice(list(PLANS)), default="cluster")
@click.option("--tasks", type=int, help="1,000; 300 for the pool.")
@click.option("--agents", type=int, help="4 Hermes stand-ins, or 3 runners.")
@click.option("--slots", type=int, help="For each agent or runner.")
@click.option("--workers", type=int)
@click.option("--tasks-per-second", type=float)
@click.option("--rounds", type=int, help="How often each kind of fault strikes.")
@click.option("--seed", type=int, help="Sets the order of the faults.")
def main(shape, **sizes):
    """Run tasks through real processes while they are killed, and audit the outcome."""
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%X")
    logging.getLogger("tests.faults").setLevel(logging.INFO)
    # So that the servers that it started are stopped too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    plan = replace(PLANS[shape], **{name: n for name, n in sizes.items() if n is not None})
    folder = Path(tempfile.mkdtemp(prefix="artifactbridge-faults-"))
    report = run(plan, folder)
    click.echo(report)
    if report.violations:
        sys.exit(f"The logs are in {folder}")
    shutil.rmtree(folder)


main(prog_name="python -m tests.faults")
