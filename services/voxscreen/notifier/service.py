"""Puts the notifier together."""

from functools import partial

from voxscreen.clinic.failed_jobs import forget_moot
from voxscreen.clinic.jobs import ANNOUNCE, CALL_WEBHOOK, POST_WEBHOOK, SEND_MAIL, SEND_PUSH, TELL_PATIENT
from voxscreen.notifier.alerting import remind_patients
from voxscreen.notifier.announcing import announce, escalate, send_digests, tell_patient
from voxscreen.notifier.delivering import Courier
from voxscreen.notifier.mail import Mailer
from voxscreen.notifier.push import Pusher
from voxscreen.notifier.webhooks import WebhookCaller, adopt_call
from voxscreen.runtime.context import Context
from voxscreen.runtime.jobs.worker import Handler
from voxscreen.runtime.service import Service


def build(context: Context) -> Service:
    mailer = Mailer(context)
    handlers = [
        Handler(ANNOUNCE, partial(announce, context)),
        Handler(TELL_PATIENT, partial(tell_patient, context)),
        Courier(context, SEND_MAIL, mailer).handler,
        Courier(context, POST_WEBHOOK, WebhookCaller(context)).handler,
        Courier(context, SEND_PUSH, Pusher(context)).handler,
        Handler(CALL_WEBHOOK, partial(adopt_call, context)),
    ]
    chores = [partial(chore, context) for chore in (escalate, send_digests, remind_patients, forget_moot)]
    return Service(handlers=handlers, chores=[mailer.report, *chores])
