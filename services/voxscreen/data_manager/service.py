"""Puts the data manager together."""

from functools import partial
from typing import Any

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from voxscreen.clinic import activity
from voxscreen.clinic.http.app import clinic_app
from voxscreen.clinic.http.vouchers import VOUCHER_HEADER, vouched_for
from voxscreen.data_manager.assessments import routes as assessment_routes
from voxscreen.data_manager.audit import routes as audit_routes
from voxscreen.data_manager.changes import routes as change_routes
from voxscreen.data_manager.changes.numbering import number_changes
from voxscreen.data_manager.corrections import routes as correction_routes
from voxscreen.data_manager.exports import routes as export_routes
from voxscreen.data_manager.findings import routes as findings_routes
from voxscreen.data_manager.inbox import routes as inbox_routes
from voxscreen.data_manager.inbox.shelving import shelve_handed_over
from voxscreen.data_manager.me import routes as device_routes
from voxscreen.data_manager.patients import routes as patient_routes
from voxscreen.data_manager.performance import routes as performance_routes
from voxscreen.data_manager.recordings import routes as recording_routes
from voxscreen.data_manager.recordings.loose_objects import expire_audio, sweep
from voxscreen.data_manager.schedules import routes as schedule_routes
from voxscreen.data_manager.status import routes as status_routes
from voxscreen.data_manager.trends import routes as trend_routes
from voxscreen.data_manager.uploads import routes as upload_routes
from voxscreen.data_manager.worklist import routes as worklist_routes
from voxscreen.runtime.context import Context
from voxscreen.runtime.http.health import health_routes
from voxscreen.runtime.keys import Keyring
from voxscreen.runtime.sandbox import Sandbox
from voxscreen.runtime.service import Service

_ROUTES = (
    upload_routes,
    worklist_routes,
    assessment_routes,
    device_routes,
    inbox_routes,
    recording_routes,
    patient_routes,
    trend_routes,
    schedule_routes,
    findings_routes,
    correction_routes,
    change_routes,
    audit_routes,
    export_routes,
    performance_routes,
    status_routes,
)
_UNSIGNED = ("/healthz", "/readyz", "/openapi.json")


class _Gate:
    """Admits only what the gateway has signed."""

    def __init__(self, app: ASGIApp, keyring: Keyring) -> None:
        self._app, self._keyring = app, keyring

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["path"] not in _UNSIGNED:
            scope["caller"] = vouched_for(self._keyring, Headers(scope=scope).get(VOUCHER_HEADER, ""), scope)
        await self._app(scope, receive, send)


def build(context: Context) -> Service:
    gate = partial(_Gate, keyring=Keyring(context.settings, "gateway_keys"))
    app = clinic_app(context, "data_manager", public=False, gate=gate)
    app.state.sandbox = sandbox = Sandbox("voxscreen.data_manager.sandboxed:warm_up", context.settings)
    for routes in _ROUTES:
        app.include_router(routes.router)

    app.include_router(health_routes(context, [context.store.check], public=False))

    @app.get("/openapi.json", include_in_schema=False)
    def openapi() -> dict[str, Any]:
        return app.openapi()

    return Service(
        app=app,
        chores=[
            partial(expire_audio, context),
            partial(sweep, context),
            partial(number_changes, context),
            partial(activity.compact, context.database),
            partial(shelve_handed_over, context),
        ],
        checks=[context.store.check],
        resources=[sandbox.running()],
    )
