"""The product's settings, with a scratch data folder that the test servers share."""

import atexit
import os
import shutil
import tempfile

_data_dir = tempfile.mkdtemp(prefix="artifactbridge-test-")
atexit.register(shutil.rmtree, _data_dir, ignore_errors=True)
os.environ["ARTIFACTBRIDGE_DATA_DIR"] = _data_dir
# Only servers get Redis: see tests/processes.py.
os.environ.pop("REDIS_URL", None)

from artifactbridge.settings import *  # noqa: E402, F403
from artifactbridge.settings import ALLOWED_HOSTS, DATABASES  # noqa: E402

ALLOWED_HOSTS.append("testserver")
if "sqlite" in DATABASES["default"]["ENGINE"]:
    # A file, not memory, so that threads and server processes see the same rows.
    DATABASES["default"]["TEST"] = {"NAME": f"{_data_dir}/test.sqlite3"}
