"""Getting and ending tokens, and completing a password reset."""

from typing import Annotated

from fastapi import APIRouter, Depends, Form, Request
from fastapi.security import HTTPBasic, HTTPBasicCredentials

from voxscreen.clinic.http.admission import User
from voxscreen.gateway.auth import throttles, tokens
from voxscreen.gateway.auth.grants import credentials_grant, denied
from voxscreen.gateway.auth.password_login import password_grant
from voxscreen.gateway.auth.resets import complete_reset, link_owner
from voxscreen.gateway.auth.schemas import Grant, LinkOwner, LoginMethods, NewPassword, ResetLink, Tokens
from voxscreen.gateway.state import InGateway

router = APIRouter(prefix="/v1/auth", tags=["tokens"])


@router.post("/token", response_model_exclude_none=True)
def get_token(
    gateway: InGateway,
    request: Request,
    grant: Annotated[Grant, Form()],
    basic: Annotated[HTTPBasicCredentials | None, Depends(HTTPBasic(auto_error=False))],
) -> Tokens:
    """OAuth2. Users give a password or a refresh token. Devices and service clients give credentials."""
    if grant.grant_type == "password":
        return password_grant(gateway, grant, throttles.address_of(request))
    if grant.grant_type == "client_credentials":
        credentials = (basic.username, basic.password) if basic else (grant.client_id, grant.client_secret)
        return credentials_grant(gateway, *credentials, grant.scope)
    if issued := tokens.refresh(gateway, grant.refresh_token):
        return issued
    raise denied("login_ended", "This login has ended. Log in again.")


@router.get("/methods")
async def get_login_methods(gateway: InGateway) -> LoginMethods:
    """How users log in at this clinic."""
    settings = gateway.context.settings
    return LoginMethods(password=settings.local_login, sign_on=settings.oidc_issuer and settings.oidc_name)


@router.post("/logout", status_code=204)
def log_out(gateway: InGateway, user: User) -> None:
    """Ends this login's access and refresh tokens at once."""
    with gateway.context.database.write() as connection:
        tokens.end_login(connection, user.login_id)


@router.post("/password-reset/check")
def check_reset_link(gateway: InGateway, request: Request, body: ResetLink) -> LinkOwner:
    """Says whether a link still works, without using it up."""
    return LinkOwner(email=link_owner(gateway, body.token, throttles.address_of(request)).email)


@router.post("/password-reset", status_code=204)
def complete_password_reset(gateway: InGateway, request: Request, body: NewPassword) -> None:
    """Sets the password, ends every login and lifts the lock on guessing. A second factor stays."""
    complete_reset(gateway, body, throttles.address_of(request))
