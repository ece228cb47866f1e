"""Posting to an address that somebody else chose: only where it is permitted, and within a deadline."""

import asyncio
import ssl
from collections.abc import Collection
from contextlib import suppress

import httpx
from anyio import to_thread
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from voxscreen.notifier.delivering import NotDelivered
from voxscreen.runtime.http.webhook_addresses import permitted_addresses

# For the whole call, from looking up the name to the final status. Standard Webhooks recommends 15 to 30 s.
DEADLINE_S = 20
_CONNECT_S = 5
# It also asks for fewer calls after these.
_OVERLOADED, _BREATHER_S = (429, 502, 504), 5
# Urgent news waits out a pause too.
LONGEST_PAUSE_S = 3600


def pause_s(reply: httpx.Response) -> float:
    with suppress(KeyError, InvalidHeader, ValueError):
        return min(Retry().parse_retry_after(reply.headers["retry-after"]), LONGEST_PAUSE_S)
    return _BREATHER_S if reply.status_code in _OVERLOADED else 0


class Receivers:
    """`name` is what a failure calls one of them."""

    def __init__(self, name: str, allowed_hosts: Collection[str]) -> None:
        self._name, self._allowed_hosts = name, allowed_hosts
        self._tls = ssl.create_default_context()

    def post(self, url: str, headers: dict[str, str], body: str | bytes) -> httpx.Response:
        """Raises NotDelivered if there is no reply, and ForbiddenAddress if there may be no call."""
        try:
            return asyncio.run(asyncio.wait_for(self._post(url, headers, body), DEADLINE_S))
        except TimeoutError:
            raise NotDelivered(f"{self._name} did not answer within {DEADLINE_S} s") from None
        except (httpx.HTTPError, OSError, UnicodeError) as error:
            cause = f"{self._name} could not be reached, or hung up ({type(error).__name__})"
            raise NotDelivered(cause) from None

    async def _post(self, url: str, headers: dict[str, str], body: str | bytes) -> httpx.Response:
        target, allowed = httpx.URL(url), self._allowed_hosts
        # A look-up cannot be interrupted, so at the deadline it is left to end by itself.
        addresses = await to_thread.run_sync(permitted_addresses, url, allowed, abandon_on_cancel=True)
        failure = httpx.ConnectError("no address")
        timeout = httpx.Timeout(None, connect=_CONNECT_S)
        async with httpx.AsyncClient(timeout=timeout, verify=self._tls, trust_env=False) as client:
            for address in addresses:
                try:
                    # Streamed and never read, so that the reply's size does not matter.
                    async with client.stream(
                        "POST",
                        target.copy_with(host=address),
                        content=body,
                        headers=headers | {"host": target.netloc.decode()},
                        extensions={"sni_hostname": target.raw_host.decode()},
                        follow_redirects=False,
                    ) as reply:
                        return reply
                except (httpx.ConnectError, httpx.ConnectTimeout) as error:
                    failure = httpx.ConnectError(type(error).__name__)
        raise failure
