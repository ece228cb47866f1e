"""Passing a request on to the data manager."""

from starlette.exceptions import HTTPException
from starlette.types import Receive, Scope, Send

from voxscreen.clinic.http.vouchers import VOUCHER_HEADER, vouch
from voxscreen.gateway.state import Gateway
from voxscreen.runtime.logs import request_id

_PASSED_ON = {b"accept-language", b"content-type", b"content-length", b"idempotency-key", b"if-none-match"}
_KEPT = ("type", "asgi", "http_version", "method", "scheme", "path", "query_string", "server")


async def forward(scope: Scope, receive: Receive, send: Send) -> None:
    """Takes what matches none of the gateway's own routes. The caller's own token goes no further."""
    if "caller" not in scope:
        raise HTTPException(404)
    gateway: Gateway = scope["app"].state.gateway
    headers = [(name, value) for name, value in scope["headers"] if name in _PASSED_ON]
    headers.append((VOUCHER_HEADER.encode(), vouch(gateway.gateway_keys, scope["caller"], scope).encode()))
    headers.append((b"x-request-id", request_id.get().encode()))
    await gateway.data_manager({name: scope[name] for name in _KEPT} | {"headers": headers}, receive, send)
