"""Puts the gateway together."""

from functools import partial
from typing import Any

from starlette.types import ASGIApp

from voxscreen.clinic.http.app import clinic_app
from voxscreen.errors import SettingsError
from voxscreen.gateway.accounts import routes as user_routes
from voxscreen.gateway.auth import routes as login_routes
from voxscreen.gateway.auth.gate import Gate
from voxscreen.gateway.auth.passwords import decoy_hash
from voxscreen.gateway.auth.throttles import Throttle
from voxscreen.gateway.auth.tokens import forget_expired_logins
from voxscreen.gateway.devices import routes as device_routes
from voxscreen.gateway.pages import add_pages
from voxscreen.gateway.profile import routes as profile_routes
from voxscreen.gateway.proxy.asking import check_data_manager, whole_openapi
from voxscreen.gateway.proxy.forwarding import forward
from voxscreen.gateway.push import routes as push_routes
from voxscreen.gateway.refusals import TranslatedRefusals
from voxscreen.gateway.safety_headers import SafetyHeaders
from voxscreen.gateway.sign_on import routes as sign_on_routes
from voxscreen.gateway.state import Gateway
from voxscreen.gateway.webhooks import routes as webhook_routes
from voxscreen.runtime.context import Context
from voxscreen.runtime.http.health import health_routes
from voxscreen.runtime.keys import Keyring
from voxscreen.runtime.service import Service


def build(context: Context, data_manager: ASGIApp | None = None) -> Service:
    """`data_manager` is that service's app when it runs in this process."""
    settings, resources = context.settings, []
    if data_manager is None:
        from voxscreen.gateway.proxy.remote import RemoteDataManager

        if settings.data_manager_url is None:
            raise SettingsError("VOXSCREEN_DATA_MANAGER_URL: the gateway needs the data manager's address")
        data_manager = remote = RemoteDataManager(settings.data_manager_url)
        resources.append(remote.connected())

    app = clinic_app(context, "gateway", public=True, gate=Gate)
    app.add_middleware(TranslatedRefusals)
    app.add_middleware(SafetyHeaders)
    keys = Keyring(settings, "token_keys"), Keyring(settings, "gateway_keys")
    app.state.gateway = gateway = Gateway(context, *keys, data_manager, Throttle(context.database))
    for routes in (
        login_routes,
        sign_on_routes,
        profile_routes,
        user_routes,
        device_routes,
        push_routes,
        webhook_routes,
    ):
        app.include_router(routes.router)
    app.include_router(health_routes(context, [partial(check_data_manager, gateway)], public=True))
    add_pages(app, settings)
    app.router.default = forward

    @app.get("/openapi.json", include_in_schema=False)
    async def openapi() -> dict[str, Any]:
        return await whole_openapi(gateway, app)

    decoy_hash()
    return Service(
        app=app,
        resources=resources,
        chores=[partial(forget_expired_logins, context), gateway.throttle.forget_expired],
    )
