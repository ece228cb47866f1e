"""The jobs that services hand to each other."""

from voxscreen.runtime.jobs.queues import Job

EXTRACT = Job("extract", 16)
SCORE = Job("score", 16, head_start=True)
REVISE_FOR_AGE = Job("revise_for_age", 4)
ANNOUNCE = Job("announce", 16)
TELL_PATIENT = Job("tell_patient", 8)
SEND_MAIL = Job("send_mail", 12)
# Each receiver has a share of its own, so one that hangs delays no other.
POST_WEBHOOK = Job("post_webhook", 256, share=8)
# Likewise each push service.
SEND_PUSH = Job("send_push", 64, share=8)
# Only release 0.1.0 queued these. They name no share, and a queue of shares would never run them.
CALL_WEBHOOK = Job("call_webhook", 16)
JOBS = {
    job.name: job
    for job in (
        EXTRACT,
        SCORE,
        REVISE_FOR_AGE,
        ANNOUNCE,
        TELL_PATIENT,
        SEND_MAIL,
        POST_WEBHOOK,
        CALL_WEBHOOK,
        SEND_PUSH,
    )
}
DELIVERY_JOBS = (SEND_MAIL, POST_WEBHOOK, CALL_WEBHOOK, SEND_PUSH)
# A queue gives out the lowest first.
PLACE_IN_LINE = {"urgent": 1, "raised": 2, "routine": 3}

# It has no queue: every sweep tries again.
DELETE_AUDIO = Job("delete_audio", 0)
