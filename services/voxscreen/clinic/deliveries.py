"""Mail and webhook calls that are still owed."""

import sqlalchemy as sa

from voxscreen.clinic.jobs import CALL_WEBHOOK, SEND_MAIL
from voxscreen.clinic.tables import deliveries
from voxscreen.runtime.context import Context
from voxscreen.runtime.fields import new_id

_INSERT_DELIVERY = sa.insert(deliveries)


def queue_delivery(context: Context, connection: sa.Connection, kind: str, **about: str) -> str:
    delivery_id = new_id()
    connection.execute(_INSERT_DELIVERY, {"id": delivery_id, "kind": kind} | about)
    context.queues.enqueue(connection, CALL_WEBHOOK if kind == "webhook" else SEND_MAIL, delivery_id)
    return delivery_id
