"""A process's open streams. They share each read, and hold no thread or database connection."""

import asyncio
import itertools
import logging
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from uuid import UUID

from django.utils import timezone

from artifactbridge.core import live, shutdown
from artifactbridge.core.threads import DATABASE_DOWN, DatabaseThreads
from delegations.pages.live import reads

logger = logging.getLogger(__name__)
database = DatabaseThreads("live", 2)

ONLINE = reads.message("online")
POLLS_A_HEARTBEAT = 15
MAX_UNSENT = 200
# Changes that come faster than this go out together.
PAUSE = 0.04
# A row's time is taken before its transaction commits, so each look for news goes back this far.
NEWS_OVERLAP = timedelta(seconds=5)


class Stream:
    def __init__(self, reader: reads.Reader, cursors: dict[UUID, int]) -> None:
        self.reader = reader
        self.cursors = cursors
        self.unsent: asyncio.Queue[bytes | None] = asyncio.Queue()
        self._is_open = True

    def send(self, message: bytes) -> None:
        if self.unsent.qsize() >= MAX_UNSENT:
            self.close()
        if self._is_open:
            self.unsent.put_nowait(message)

    def close(self) -> None:
        """The browser connects again, from the last cursor that reached it."""
        if self._is_open:
            self._is_open = False
            self.unsent.put_nowait(None)


class Watch:
    """The streams that follow one Room."""

    def __init__(self, room_id: UUID) -> None:
        self.room_id = room_id
        self.streams: set[Stream] = set()
        self._due: set[Stream] = set()
        self._wake = asyncio.Event()
        self.task = asyncio.create_task(self._deliver_changes())

    def look(self, streams: Iterable[Stream] | None = None) -> None:
        """Has the Room read again for these streams, or for all of them."""
        self._due.update(self.streams if streams is None else streams)
        if self._due:
            self._wake.set()

    async def _deliver_changes(self) -> None:
        loop = asyncio.get_running_loop()
        with live.listening(self.room_id, lambda: loop.call_soon_threadsafe(self.look)):
            while await self._wake.wait():
                self._wake.clear()
                with _surviving():
                    await self._deliver()
                await asyncio.sleep(PAUSE)

    async def _deliver(self) -> None:
        streams, self._due = list(self._due & self.streams), set()
        followers = [(stream.reader, stream.cursors[self.room_id]) for stream in streams]
        deliveries = await database.run(reads.deliveries, self.room_id, followers)
        for stream, delivery in zip(streams, deliveries, strict=True):
            if delivery is None:
                continue
            stream.send(delivery.message)
            if delivery.cursor is None:
                self.streams.discard(stream)
            else:
                stream.cursors[self.room_id] = delivery.cursor
            if delivery.more:
                self.look([stream])


class Hub:
    def __init__(self) -> None:
        self._streams: set[Stream] = set()
        self._watches: dict[UUID, Watch] = {}
        self._polling: asyncio.Task[None] | None = None

    @contextmanager
    def serving(self, stream: Stream) -> Iterator[None]:
        self._streams.add(stream)
        self._polling = self._polling or asyncio.create_task(self._poll())
        try:
            with ExitStack() as following:
                for room_id in stream.cursors:
                    following.enter_context(self._following(stream, room_id))
                stream.send(ONLINE)
                yield
        finally:
            self._streams.discard(stream)
            if not self._streams and self._polling:
                self._polling.cancel()
                self._polling = None

    @contextmanager
    def _following(self, stream: Stream, room_id: UUID) -> Iterator[None]:
        watch = self._watches[room_id] = self._watches.get(room_id) or Watch(room_id)
        watch.streams.add(stream)
        watch.look([stream])
        try:
            yield
        finally:
            watch.streams.discard(stream)
            if not watch.streams and self._watches.get(room_id) is watch:
                self._watches.pop(room_id).task.cancel()

    async def _poll(self) -> None:
        news, looked_at = reads.News(), timezone.now()
        for count in itertools.count(1):
            await asyncio.sleep(1)
            if shutdown.stopping.is_set():
                for stream in self._streams:
                    stream.close()
                continue
            with _surviving():
                await self._find_lost_notices()
                streams, now = list(self._streams), timezone.now()
                readers = [stream.reader for stream in streams]
                texts = await database.run(news.since, looked_at - NEWS_OVERLAP, readers)
                looked_at = now
                for stream, text in zip(streams, texts, strict=True):
                    if text:
                        stream.send(text)
                if count % POLLS_A_HEARTBEAT == 0:
                    await self._beat(streams)

    async def _find_lost_notices(self) -> None:
        latest = await database.run(reads.last_changes, list(self._watches))
        for room_id, watch in self._watches.items():
            watch.look(s for s in watch.streams if s.cursors[room_id] != latest.get(room_id))

    async def _beat(self, streams: list[Stream]) -> None:
        valid = await database.run(reads.still_valid, [stream.reader for stream in streams])
        for stream, is_valid in zip(streams, valid, strict=True):
            if is_valid:
                stream.send(ONLINE)
            else:
                stream.close()


@contextmanager
def _surviving() -> Iterator[None]:
    """No cursor has moved, so the next poll tries again."""
    try:
        yield
    except DATABASE_DOWN as error:
        logger.warning("Live updates wait for the database: %s", error)
    except Exception:
        logger.exception("A live update failed")
