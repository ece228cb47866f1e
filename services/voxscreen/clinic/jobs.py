"""The jobs that services hand to each other."""

from voxscreen.runtime.jobs.queues import Job

EXTRACT = Job("extract", 16)
SCORE = Job("score", 16)
ANNOUNCE = Job("announce", 16)
TELL_PATIENT = Job("tell_patient", 8)
SEND_MAIL = Job("send_mail", 12)
CALL_WEBHOOK = Job("call_webhook", 16)
JOBS = {job.name: job for job in (EXTRACT, SCORE, ANNOUNCE, TELL_PATIENT, SEND_MAIL, CALL_WEBHOOK)}
