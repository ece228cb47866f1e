"""When a worker looks at its queue. Each look costs about as much as a job's own queries.

A quiet worker looks the moment it is signalled, for latency. A crowded one takes jobs in batches, for
throughput. Whatever this misses, DBOS's poll finds within a second.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Pacer:
    def __init__(self, concurrency: int, look: Callable[[], None]) -> None:
        self._few, self._look = concurrency // 4, look
        self._running = self._taken = 0
        self._owed = False
        self._counting = threading.Lock()

    @property
    def idle(self) -> bool:
        return not self._running

    @property
    def crowded(self) -> bool:
        return self._running > 2 * self._few

    def signal(self) -> None:
        with self._counting:
            self._owed = True
            self._look_if_due()

    @contextmanager
    def job(self) -> Iterator[Callable[[], bool]]:
        """Gives a test of whether what the job hands on can wait. The last of a crowd's cannot."""
        with self._counting:
            self._running += 1
            self._taken += 1
            crowded = self.crowded
        try:
            yield lambda: crowded and self._running > self._few // 2
        finally:
            with self._counting:
                self._running -= 1
                # A large batch may have been all that there was room for, and no signal will say so.
                self._owed |= self._taken > self._few
                self._look_if_due()

    def _look_if_due(self) -> None:
        if self._owed and self._running <= self._few:
            self._owed, self._taken = False, 0
            self._look()
