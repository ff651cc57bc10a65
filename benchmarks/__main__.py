import argparse
import resource
import subprocess
import sys
from importlib import import_module

from benchmarks.stage import staged

GROUPS = ["start", "gateway", "tasks", "streams", "crowd", "scale"]
DATABASES = ["sqlite", "postgres"]

parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("groups", nargs="*", default=GROUPS, help=f"any of {', '.join(GROUPS)}")
parser.add_argument("--database", choices=DATABASES, help="default: both")
options = parser.parse_args()
if unknown := set(options.groups) - set(GROUPS):
    parser.error(f"no such group: {', '.join(unknown)}")

if options.database and len(options.groups) == 1:
    hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard_limit, hard_limit))
    with staged(options.database) as stage:
        for row in import_module(f"benchmarks.{options.groups[0]}").measure(stage):
            print(row.line(options.database), flush=True)
else:
    print("| Database | Work | Measured | Against | Ratio | Target | Met |\n" + "|---" * 7 + "|")
    sys.stdout.flush()
    # Each group gets an empty installation, and Django binds a process to one database.
    for database in [options.database] if options.database else DATABASES:
        for group in options.groups:
            command = [sys.executable, "-m", "benchmarks", group, "--database", database]
            subprocess.run(command, check=True)
