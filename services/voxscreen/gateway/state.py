"""What the gateway's routes share."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request
from starlette.types import ASGIApp

from voxscreen.gateway.auth.throttles import Throttle
from voxscreen.runtime.context import Context
from voxscreen.runtime.keys import Keyring


@dataclass(frozen=True)
class Gateway:
    context: Context
    token_keys: Keyring
    gateway_keys: Keyring
    data_manager: ASGIApp
    throttle: Throttle


async def _gateway(request: Request) -> Gateway:
    gateway: Gateway = request.app.state.gateway
    return gateway


InGateway = Annotated[Gateway, Depends(_gateway)]
