"""What one process has open, shared by every service that runs in it."""

import threading
from functools import cached_property
from typing import TYPE_CHECKING

from voxscreen.runtime.settings import Settings
from voxscreen.runtime.storage.database import Database
from voxscreen.runtime.storage.objects import ObjectStore, open_store

if TYPE_CHECKING:
    from voxscreen.runtime.jobs.queues import Queues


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
