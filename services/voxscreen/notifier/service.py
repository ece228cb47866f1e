"""Puts the notifier together."""

from functools import partial

from voxscreen.clinic.jobs import ANNOUNCE, CALL_WEBHOOK, SEND_MAIL, TELL_PATIENT
from voxscreen.notifier.announcing import announce, escalate, send_digests, tell_patient
from voxscreen.notifier.delivering import deliver
from voxscreen.notifier.mail import Mailer
from voxscreen.notifier.webhooks import WebhookCaller
from voxscreen.runtime.context import Context
from voxscreen.runtime.jobs.worker import Handler
from voxscreen.runtime.service import Service


def build(context: Context) -> Service:
    handlers = [
        Handler(ANNOUNCE, partial(announce, context)),
        Handler(TELL_PATIENT, partial(tell_patient, context)),
        Handler(SEND_MAIL, partial(deliver, context, SEND_MAIL, Mailer(context).send)),
        Handler(CALL_WEBHOOK, partial(deliver, context, CALL_WEBHOOK, WebhookCaller(context).send)),
    ]
    return Service(handlers=handlers, chores=[partial(escalate, context), partial(send_digests, context)])
