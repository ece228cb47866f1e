"""Turning a phone's alerts on and off."""

from fastapi import APIRouter

from voxscreen.clinic.http.admission import Phone
from voxscreen.clinic.http.language import Language
from voxscreen.gateway.push import queries
from voxscreen.gateway.push.schemas import PushKey, Subscription
from voxscreen.runtime.http.app import InContext

router = APIRouter(prefix="/v1/me/push", tags=["the patient's devices"])


@router.get("")
def get_push_key(context: InContext, phone: Phone) -> PushKey:
    """What a browser needs before it subscribes to alerts."""
    return PushKey(public_key=queries.public_key(context))


@router.put("", status_code=204)
def subscribe_to_push(context: InContext, phone: Phone, language: Language, body: Subscription) -> None:
    """Replaces this phone's earlier subscription. Its alerts are in the language of this request."""
    with context.database.write() as connection:
        queries.subscribe(connection, context.settings, phone.id, body, language)


@router.delete("", status_code=204)
def unsubscribe_from_push(context: InContext, phone: Phone) -> None:
    """This phone gets no more alerts."""
    with context.database.write() as connection:
        queries.unsubscribe(connection, phone.id)
