"""What a service consists of."""

from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager, AbstractContextManager
from dataclasses import dataclass

from starlette.types import ASGIApp

from voxscreen.runtime.jobs.worker import Handler


@dataclass(frozen=True)
class Service:
    """`chores` run every so often in every replica, so each must be safe to repeat and to race.

    `checks` raise while the service cannot do its work. `resources` are held while it runs.
    """

    app: ASGIApp | None = None
    handlers: Sequence[Handler] = ()
    chores: Sequence[Callable[[], None]] = ()
    checks: Sequence[Callable[[], None]] = ()
    resources: Sequence[AbstractContextManager[object] | AbstractAsyncContextManager[object]] = ()
