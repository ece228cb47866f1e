"""Limits on guessing and on uploads. Each gateway process keeps its own counts."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

from fastapi import Request
from limits import RateLimitItem, parse
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter

from voxscreen.runtime.http.problems import Refusal

# Keyed by account and address together, so that a stranger's guesses do not lock the owner out.
GUESSES_AT_ACCOUNT_FROM_ADDRESS = parse("5 per 5 minutes")
# More than one address can spend in an hour, for the same reason.
GUESSES_AT_ACCOUNT = parse("200 per hour")
WRONG_PASSWORDS_FROM_ADDRESS = parse("30 per minute")
WRONG_CODES_FROM_ADDRESS = parse("10 per minute")


def address_of(request: Request) -> str:
    return request.client.host if request.client else ""


class Throttle:
    def __init__(self) -> None:
        self._limiter = MovingWindowRateLimiter(MemoryStorage())

    def spend(self, limit: RateLimitItem, *key: str) -> None:
        if not self._limiter.hit(limit, *key):
            raise self._too_many(limit, key)

    def forgive(self, limit: RateLimitItem, *key: str) -> None:
        self._limiter.clear(limit, *key)

    @contextmanager
    def counting_failures(self, limit: RateLimitItem, *key: str) -> Iterator[None]:
        """A whole clinic may share one address, so its successes cost nothing."""
        if not self._limiter.test(limit, *key):
            raise self._too_many(limit, key)
        try:
            yield
        except Refusal:
            self._limiter.hit(limit, *key)
            raise

    def _too_many(self, limit: RateLimitItem, key: tuple[str, ...]) -> Refusal:
        wait_s = max(1, math.ceil(self._limiter.get_window_stats(limit, *key).reset_time - time.time()))
        detail = f"Too many attempts: the limit is {limit}. Try again in {wait_s} s."
        return Refusal(429, "too_many_requests", detail, {"Retry-After": str(wait_s)})
