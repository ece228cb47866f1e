"""What one process has open, shared by every service that runs in it."""

import threading
import time
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from voxscreen.runtime.settings import Settings
from voxscreen.runtime.storage.database import Database
from voxscreen.runtime.storage.objects import ObjectStore, open_store

if TYPE_CHECKING:
    from voxscreen.runtime.jobs.queues import Queues

Item = TypeVar("Item")
_CHORE_S = 10


class Context:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.database = Database(settings)
        self.stopping = threading.Event()

    @cached_property
    def store(self) -> ObjectStore:
        return open_store(self.settings)

    @cached_property
    def queues(self) -> "Queues":
        from voxscreen.runtime.jobs.queues import Queues

        return Queues(self.database)

    def for_a_while(self, backlog: Iterable[Item]) -> Iterator[Item]:
        """A chore's share of its backlog for one round. The other chores, such as escalation, wait for it."""
        deadline = time.monotonic() + _CHORE_S
        for item in backlog:
            yield item
            if self.stopping.is_set() or time.monotonic() > deadline:
                return
