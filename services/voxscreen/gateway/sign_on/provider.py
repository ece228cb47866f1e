"""Talking to the provider: the code flow with PKCE, through Authlib.

Nothing of an attempt is stored. Its state, nonce and PKCE verifier all follow from a secret that the browser
keeps, so a code is good only in the browser that asked for it. The provider's metadata and keys are fetched
each time, so a rotated key works at once and a withdrawn one stops at once.
"""

import asyncio
import hmac
import logging
import ssl
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from functools import cache
from typing import Annotated, Any

from pydantic import BaseModel, StringConstraints

from voxscreen.gateway.sign_on.schemas import SignOnAttempt, SignOnReturn
from voxscreen.runtime.http.problems import Refusal
from voxscreen.runtime.keys import digest, new_secret
from voxscreen.runtime.settings import Settings

RETURN_PATH = "/sign-on"
_PATIENCE_S = 10
_CLOCK_ERROR_S = 300
_Claim = Annotated[str, StringConstraints(min_length=1, max_length=255, pattern=r"^[^\x00-\x1f]*$")]
_tls = cache(ssl.create_default_context)
log = logging.getLogger(__name__)


class Identity(BaseModel):
    """Who the provider says this is. `email` is None unless it can be relied on."""

    subject: _Claim
    email: _Claim | None
    checked_factor: bool


def _derived(attempt: str, purpose: str) -> str:
    return digest(f"{purpose} {attempt}")


def _cause(error: Exception) -> str:
    """Authlib's errors name the fault. Other libraries' messages may quote what was sent."""
    named = (getattr(error, name, None) for name in ("error", "description"))
    return " ".join(str(part) for part in (type(error).__name__, *named) if part)


def _failed(status: int, code: str, detail: str, cause: str) -> Refusal:
    log.warning("sign-on failed: %.300s", cause)
    return Refusal(status, code, detail)


@asynccontextmanager
async def _provider(settings: Settings) -> AsyncIterator[Any]:
    # Imported here, since a clinic with no provider should not wait for them at each start.
    import httpx2
    from authlib.common.errors import AuthlibBaseError
    from authlib.integrations.starlette_client import OAuth
    from joserfc.errors import JoseError

    issuer, secret = settings.oidc_issuer or "", settings.oidc_client_secret
    provider = OAuth().register(
        "provider",
        issuer=issuer,
        server_metadata_url=f"{issuer.rstrip('/')}/.well-known/openid-configuration",
        client_id=settings.oidc_client_id,
        client_secret=secret and secret.get_secret_value(),
        client_kwargs={"scope": "openid email", "code_challenge_method": "S256", "verify": _tls()},
    )
    try:
        async with asyncio.timeout(_PATIENCE_S):
            methods = (await provider.load_server_metadata()).get("token_endpoint_auth_methods_supported", ())
            if secret and "client_secret_post" in methods and "client_secret_basic" not in methods:
                provider.client_kwargs["token_endpoint_auth_method"] = "client_secret_post"
            yield provider
    except (TimeoutError, httpx2.HTTPError) as error:
        detail = "The sign-on provider cannot be reached. Try again shortly, and then tell the operator."
        # These quote an address or a certificate's fault, and nothing that was sent.
        raise _failed(503, "provider_unavailable", detail, f"{_cause(error)} {error}") from None
    except (
        AuthlibBaseError,
        JoseError,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        RuntimeError,
    ) as error:
        if any(sign in _cause(error) for sign in ("expired_token", "in the future")):
            detail = "This server's clock and the sign-on provider's disagree. Tell the operator."
            raise _failed(400, "wrong_clock", detail, _cause(error)) from None
        detail = (
            "The sign-on could not be completed. Try again, and then tell the operator, whose log says why."
        )
        raise _failed(400, "sign_on_failed", detail, _cause(error)) from None


async def start(settings: Settings, *, afresh: bool) -> SignOnAttempt:
    attempt = new_secret()
    derived = {purpose: _derived(attempt, purpose) for purpose in ("state", "nonce", "code_verifier")}
    async with _provider(settings) as provider:
        asked = await provider.create_authorization_url(
            settings.site + RETURN_PATH, prompt="login" if afresh else None, **derived
        )
    return SignOnAttempt(url=asked["url"], attempt=attempt)


def reliable_email(settings: Settings, claims: Mapping[str, Any]) -> str | None:
    email, verified = claims.get("email"), claims.get("email_verified")
    # The Kelvin sign becomes a plain k in lower case, and so would pass for another person's address.
    if not isinstance(email, str) or "\u212a" in email:
        return None
    trusted = email.rpartition("@")[2].lower() in [domain.lower() for domain in settings.oidc_trusted_domains]
    return email.lower() if verified is True or verified == "true" or (verified is None and trusted) else None


async def finish(settings: Settings, back: SignOnReturn) -> Identity:
    if not hmac.compare_digest(back.state, _derived(back.attempt, "state")):
        raise Refusal(400, "sign_on_failed", "This sign-on was not started in this tab. Start it again.")
    async with _provider(settings) as provider:
        token = await provider.fetch_access_token(
            settings.site + RETURN_PATH, code=back.code, code_verifier=_derived(back.attempt, "code_verifier")
        )
        claims = await provider.parse_id_token(token, _derived(back.attempt, "nonce"), leeway=_CLOCK_ERROR_S)
        subject, about = claims["sub"], claims
        if "email" not in claims and "userinfo_endpoint" in provider.server_metadata:
            # With the claims beside the token, Authlib holds the reply to the same subject.
            about = await provider.userinfo(token=token | {"userinfo": claims})
        means = [*(claims.get("amr") or ()), claims.get("acr")]
        return Identity(
            subject=subject,
            email=reliable_email(settings, about),
            checked_factor=any(value in means for value in settings.oidc_second_factor),
        )
