import asyncio
import threading

import pytest

from artifactbridge.core.gathering import Gathered
from artifactbridge.core.threads import on_loop


def test_lookups_share_a_read_but_never_one_that_began_before_them():
    table, reads = {"a": "old", "b": "other"}, []
    reading, go_on = threading.Event(), threading.Event()

    def read(keys):
        reads.append(sorted(keys))
        found = dict(table)
        reading.set()
        go_on.wait(30)
        return found

    async def look():
        gathered = Gathered("test", read)
        early = gathered.get("a")
        await asyncio.to_thread(reading.wait, 30)
        table["a"] = "new"
        abandoned, *late = (gathered.get(key) for key in ["a", "a", "b", "missing"])
        abandoned.cancel()
        go_on.set()
        return await asyncio.gather(early, *late)

    assert on_loop(look()).result(30) == ["old", "new", "other", None]
    assert reads == [["a"], ["a", "b", "missing"]]


def test_a_failed_read_fails_its_own_lookups_alone():
    async def look():
        gathered = Gathered("test", lambda keys: {key: 1 / key for key in keys})
        for lookup in [gathered.get(0), gathered.get(1)]:
            with pytest.raises(ZeroDivisionError):
                await lookup
        return await gathered.get(2)

    assert on_loop(look()).result(30) == 0.5
