import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction

from artifactbridge.core import commits
from artifactbridge.core.errors import Conflict
from artifactbridge.workspaces.models import Workspace
from tests.processes import eventually


@pytest.mark.django_db(transaction=True)
def test_writes_that_wait_together_commit_together_and_fail_alone():
    if connection.vendor != "sqlite":
        pytest.skip("PostgreSQL groups commits by itself.")
    leading, go_on, rung, threads = threading.Event(), threading.Event(), [], set()

    @commits.group_commit
    def write(name):
        Workspace.objects.create(name=name)
        transaction.on_commit(lambda: rung.append(name))
        if name == "first":
            leading.set()
            go_on.wait(30)
        else:
            threads.add(threading.get_ident())
        if name == "refused":
            raise Conflict("No")
        return name

    with ThreadPoolExecutor(4) as pool:
        first = pool.submit(write, "first")
        leading.wait(30)
        before, refused, after = (pool.submit(write, name) for name in ["a", "refused", "b"])
        eventually(lambda: len(commits._waiting) == 4)
        go_on.set()

    assert [future.result() for future in (first, before, after)] == ["first", "a", "b"]
    assert isinstance(refused.exception(), Conflict)
    assert sorted(rung) == sorted(Workspace.objects.values_list("name", flat=True))
    assert (sorted(rung), len(threads)) == (["a", "b", "first"], 1)
