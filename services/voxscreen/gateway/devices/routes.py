"""Devices, and the single-use codes that pair them with a patient."""

from contextlib import suppress

from fastapi import APIRouter, Depends, Request, Response

from voxscreen.clinic import audit
from voxscreen.clinic.care_teams import own_patient
from voxscreen.clinic.http.admission import Clinician
from voxscreen.clinic.http.repeats import NewId
from voxscreen.gateway.auth import throttles
from voxscreen.gateway.auth.tokens import device_token
from voxscreen.gateway.devices import cookie, pairing, queries
from voxscreen.gateway.devices.schemas import (
    Credentials,
    DeviceSummary,
    NewDevice,
    Pairing,
    PairingOffer,
    Recall,
    Recalled,
    Remembered,
)
from voxscreen.gateway.state import InGateway
from voxscreen.runtime.fields import Id
from voxscreen.runtime.http.app import InContext
from voxscreen.runtime.http.paging import Items
from voxscreen.runtime.http.problems import Refusal
from voxscreen.runtime.keys import new_secret

router = APIRouter(prefix="/v1", tags=["devices"])


@router.post("/patients/{patient_id}/devices", status_code=201)
def add_device(
    context: InContext, clinician: Clinician, patient_id: Id, body: NewDevice, new_id: NewId
) -> PairingOffer:
    """Makes a pairing code, which the device trades for its credentials."""
    with context.database.write() as connection:
        own_patient(connection, clinician, patient_id, lock=True)
        offer = pairing.offer_pairing(connection, context.settings, patient_id, body, new_id)
        audit.record(connection, clinician, "add_device", patient_id, subject_id=offer.id)
    return offer


@router.get("/patients/{patient_id}/devices")
def list_devices(context: InContext, clinician: Clinician, patient_id: Id) -> Items[DeviceSummary]:
    """Those that are paired, waiting to be, or revoked."""
    with context.database.read() as connection:
        own_patient(connection, clinician, patient_id)
        items = queries.devices_of(connection, patient_id)
    audit.record_read(context.database, clinician, "read_patient", [patient_id])
    return Items(items=items)


@router.post("/devices/pair")
def pair_device(gateway: InGateway, request: Request, response: Response, body: Pairing) -> Credentials:
    """Works once for a code. The secret is shown only here."""
    if not body.consent:
        raise Refusal(422, "consent_required", "A device can be paired only with the patient's consent.")
    if body.browser:
        cookie.require_own_page(request)
    secret = body.client_secret or new_secret()
    with (
        gateway.throttle.counting_failures(throttles.WRONG_CODES_FROM_ADDRESS, throttles.address_of(request)),
        gateway.context.database.write() as connection,
    ):
        device = pairing.pair(connection, body, secret)
    if body.browser:
        paired = Remembered(client_id=device.id, client_secret=secret, pairing_code=body.pairing_code)
        cookie.write(response, gateway.context.settings, paired)
    return Credentials(
        client_id=device.id,
        client_secret=secret,
        access_token=device_token(gateway, device.id),
        kind=device.kind,
    )


@router.post("/devices/remember", status_code=204, dependencies=[Depends(cookie.require_own_page)])
def remember_pairing(context: InContext, response: Response, body: Remembered) -> None:
    """For the patient's page, at each visit: keeps a copy of its pairing in a cookie."""
    queries.recognise(context.database, body.client_id, body.client_secret)
    cookie.write(response, context.settings, body)


@router.post("/devices/recall", dependencies=[Depends(cookie.require_own_page)])
def recall_pairing(context: InContext, request: Request, body: Recall) -> Recalled:
    """For the patient's page, when its storage is empty: the pairing in its cookie."""
    if remembered := cookie.read(request, context.settings):
        with suppress(Refusal):
            queries.recognise(context.database, remembered.client_id, remembered.client_secret)
            return Recalled(pairing=remembered)
    return Recalled(pairing=None)


@router.delete("/devices/{device_id}", status_code=204)
def revoke_device(context: InContext, clinician: Clinician, device_id: Id) -> None:
    """Its tokens stop working at once. What it has sent is kept."""
    with context.database.write() as connection:
        patient_id = queries.revoke(connection, clinician, device_id)
        audit.record(connection, clinician, "revoke_device", patient_id, subject_id=device_id)
