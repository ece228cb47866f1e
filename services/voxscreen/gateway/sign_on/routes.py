"""The steps of a sign-on, which the dashboard takes. A provider that hangs holds no thread."""

from fastapi import APIRouter, Depends, Request
from starlette.concurrency import run_in_threadpool

from voxscreen.clinic.errors import Conflict
from voxscreen.gateway.auth import throttles
from voxscreen.gateway.sign_on import provider
from voxscreen.gateway.sign_on.admission import admit, admit_with_code
from voxscreen.gateway.sign_on.schemas import (
    SignOnAttempt,
    SignOnCode,
    SignOnResult,
    SignOnReturn,
    SignOnWish,
)
from voxscreen.gateway.state import InGateway


def _allowed(gateway: InGateway, request: Request) -> None:
    if gateway.context.settings.oidc_issuer is None:
        raise Conflict("sign_on_off", "This clinic has no sign-on provider.")
    gateway.throttle.spend(throttles.SIGN_ON_STEPS_FROM_ADDRESS, throttles.address_of(request))


router = APIRouter(prefix="/v1/auth/sign-on", tags=["tokens"], dependencies=[Depends(_allowed)])


@router.post("/start")
async def start_sign_on(gateway: InGateway, body: SignOnWish) -> SignOnAttempt:
    """Begins OpenID Connect's code flow, with PKCE."""
    return await provider.start(gateway.context.settings, afresh=body.afresh)


@router.post("/finish")
async def finish_sign_on(gateway: InGateway, body: SignOnReturn) -> SignOnResult:
    """Trades the provider's code for a login, or for a ticket if the user must give a second factor here."""
    return await run_in_threadpool(admit, gateway, await provider.finish(gateway.context.settings, body))


@router.post("/second-factor")
def give_second_factor(gateway: InGateway, body: SignOnCode) -> SignOnResult:
    """Trades a ticket and a code for a login."""
    return admit_with_code(gateway, body)
