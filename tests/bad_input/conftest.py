import resource

import httpx
import pytest
from django.conf import settings

MEMORY = 1536 * 2**20
SECONDS = 60


@pytest.fixture(autouse=True)
def memory_cap(server):
    """Past it, the server logs a MemoryError, which fails the test. Only Linux can set it."""
    if not hasattr(resource, "prlimit"):
        yield
        return
    before = resource.prlimit(server.popen.pid, resource.RLIMIT_DATA)
    resource.prlimit(server.popen.pid, resource.RLIMIT_DATA, (MEMORY, before[1]))
    yield
    resource.prlimit(server.popen.pid, resource.RLIMIT_DATA, before)


@pytest.fixture
def browser(server, signed_in, member):
    """`member`'s session, over a socket."""
    session = signed_in(member).cookies[settings.SESSION_COOKIE_NAME]
    headers = {
        "Cookie": f"{session.key}={session.value}; csrftoken={'x' * 32}",
        "X-CSRFToken": "x" * 32,
    }
    with httpx.Client(
        base_url=server.url, headers=headers, timeout=SECONDS, verify=False
    ) as client:
        yield client
