"""Holding a request while its assessment is pending."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, TypeVar

from fastapi import Query
from starlette.concurrency import run_in_threadpool

from voxscreen.clinic.http.app import LONGEST_WAIT_S
from voxscreen.runtime.context import Context

Reply = TypeVar("Reply")
Wait = Annotated[
    float,
    Query(
        ge=0,
        allow_inf_nan=False,
        description=f"Seconds to wait while it is pending; {LONGEST_WAIT_S} at most",
    ),
]


async def once_settled(
    context: Context, assessment_id: str, wait_s: float, poll: Callable[[bool], Reply | None]
) -> Reply:
    """Calls `poll(last_chance)` until it gives a reply, which it must on its last chance."""
    deadline = time.monotonic() + min(wait_s, LONGEST_WAIT_S)
    with context.database.wakeups.event(assessment_id) as settled:
        while True:
            settled.clear()
            left_s = deadline - time.monotonic()
            reply = await run_in_threadpool(poll, left_s <= 0 or context.stopping.is_set())
            if reply is not None:
                return reply
            with suppress(TimeoutError):
                await asyncio.wait_for(settled.wait(), min(left_s, 1))
