"""The compose shape as an operator sees it: TLS, encryption, probes, metrics, keys and a clean stop."""

import json
import re
import socket
import ssl
import subprocess
import sys
import time
from contextlib import suppress

import httpx
import numpy as np
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support import sounds
from tests.support.clinic import Caller, Clinic, ok, refused
from tests.support.compose import Composed
from tests.support.compose_file import ROOT, SERVICES
from tests.support.deployment import eventually
from voxscreen.acoustics.audio.encoding import wav_bytes
from voxscreen.results.measures import MAX_BYTES

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    with Composed(tmp_path_factory.mktemp("stack")) as deployment:
        yield deployment


@pytest.fixture(scope="module")
def clinician(stack):
    return Clinic(stack).new_user()


@pytest.fixture(scope="module")
def through_caddy(stack, clinician):
    """The clinician over HTTPS, trusting only Caddy's own authority."""
    port = stack.start_caddy()
    root = stack.loopback.volume("certificates") / "caddy/pki/authorities/local/root.crt"
    stack.processes["caddy"].wait_until(
        lambda: "certificate obtained" in stack.processes["caddy"].log.read_text()
    )
    client = Caller(f"https://localhost:{port}", clinician.token)
    client._transport = httpx.HTTPTransport(verify=ssl.create_default_context(cafile=root))

    def answers():
        with suppress(httpx.TransportError):
            return client.get("/readyz").is_success

    eventually(answers)
    return client


def samples(stack, name):
    text = httpx.get(f"{stack.metrics_url(name)}/metrics", trust_env=False).text
    return [sample for family in text_string_to_metric_families(text) for sample in family.samples]


def value(stack, name, metric, **labels):
    return sum(
        s.value for s in samples(stack, name) if s.name == metric and labels.items() <= s.labels.items()
    )


def test_audio_is_encrypted_on_minios_disk(stack, clinician):
    voice, before = sounds.voice(seed=7), stack.object_keys()
    clinician.settled(clinician.pair(clinician.enrol()).upload(voice=voice))
    (key,) = stack.object_keys() - before
    assert stack.s3().get_object(Bucket="voxscreen", Key=key)["Body"].read() == voice

    files = [
        path for path in (stack.loopback.volume("objects") / "voxscreen" / key).rglob("*") if path.is_file()
    ]
    on_disk = b"".join(path.read_bytes() for path in files)
    assert len(on_disk) >= len(voice)
    assert not any(voice[at : at + 32] in on_disk for at in range(0, len(voice) - 32, 4096))


def test_each_services_health_check_passes(stack):
    for name in SERVICES:
        kind, _, *arguments = stack.services[name]["healthcheck"]["test"]
        port = str(stack.loopback.port(name, 9100))
        assert kind == "CMD"
        subprocess.run([sys.executable, *(word.replace("9100", port) for word in arguments)], check=True)


def test_metrics_follow_the_work_and_stay_off_the_public_port(stack, clinician):
    phone = clinician.pair(clinician.enrol())
    assert stack.processes["ml-worker"].stop() == 0
    stack.processes["mailpit"].stop()
    assessment_id = phone.upload(voice=sounds.voice())
    eventually(lambda: value(stack, "gateway", "voxscreen_queue_depth", queue="score") == 1)
    assert value(stack, "gateway", "voxscreen_queue_age_seconds", queue="score") > 0

    stack.revive("ml-worker")
    outcome = clinician.settled(assessment_id)["report"]["outcome"]
    eventually(lambda: value(stack, "ml-worker", "voxscreen_outcomes_total", outcome=outcome) == 1)
    eventually(lambda: value(stack, "notifier", "voxscreen_delivery_failures_total", kind="mail"))
    stack.revive("mailpit")
    for name, stage in (("data-manager", "intake"), ("signal-worker", "extract"), ("ml-worker", "score")):
        assert value(stack, name, "voxscreen_stage_seconds_count", stage=stage) >= 1
    assert value(stack, "gateway", "voxscreen_queue_depth", queue="score") == 0

    alerted_on = set(re.findall(r"voxscreen_\w+", (ROOT / "infra/prometheus/alerts.yml").read_text()))
    assert alerted_on <= {sample.name for name in SERVICES for sample in samples(stack, name)}
    assert "voxscreen_" not in clinician.get("/metrics").text


def test_keys_rotate_under_running_services(stack, clinician):
    command, env = stack.container("setup", ["voxscreen", "secrets", "rotate"])
    keys = stack.loopback.volume("signing-keys") / "token_keys"
    before = keys.read_text()
    subprocess.run(command, env=env, check=True)
    assert keys.read_text() != before
    assert (stack.loopback.volume("gateway-secrets") / "token_keys").read_text() == keys.read_text()
    ok(clinician.get("/v1/assessments"))


def test_caddy_passes_the_largest_upload_and_the_gateways_refusal_of_a_larger(through_caddy):
    path = f"/v1/patients/{through_caddy.enrol()}/recordings"
    header_bytes, sample_bytes = 1024, len(wav_bytes(np.zeros(2000), 192_000)) // 2000
    largest = wav_bytes(np.zeros((2, (MAX_BYTES - header_bytes) // (2 * sample_bytes)), np.float32), 192_000)
    assert MAX_BYTES - header_bytes < len(largest) <= MAX_BYTES
    reply = through_caddy.send_recording(path, voice=largest)
    assert through_caddy.settled(ok(reply, 202)["assessment_id"])["status"] == "decided"
    assert "max-age" in reply.headers["Strict-Transport-Security"]
    refused(through_caddy.send_recording(path, voice=largest + bytes(2 * header_bytes)), 413)


def test_caddy_holds_a_long_poll_and_redirects_plain_http(stack, through_caddy):
    assert stack.processes["ml-worker"].stop() == 0
    try:
        patient = through_caddy.enrol()
        assessment_id = through_caddy.upload(f"/v1/patients/{patient}/recordings", voice=sounds.voice())
        started = time.monotonic()
        assert ok(through_caddy.get(f"/v1/assessments/{assessment_id}?wait=1"))["status"] == "pending"
        assert time.monotonic() - started >= 1
    finally:
        stack.processes["ml-worker"].start()
    assert through_caddy.settled(assessment_id)["status"] == "decided"
    plain = httpx.get(f"http://localhost:{stack.loopback.port('caddy', 80)}/record", trust_env=False)
    assert plain.headers["Location"] == "https://localhost/record"


def test_caddy_answers_503_for_a_stopped_gateway_and_logs_no_query(stack, through_caddy):
    assert stack.processes["gateway"].stop() == 0
    try:
        reply = through_caddy.get("/v1/patients", params={"search": "Lovelace"})
    finally:
        stack.revive("gateway")
    refused(reply, 503, "unavailable")
    assert reply.headers["Retry-After"]
    log = stack.processes["caddy"].log.read_text()
    assert "Lovelace" not in log and through_caddy.token not in log


def test_caddy_serves_an_ip_address_that_is_not_its_sockets(stack, through_caddy):
    """As behind Docker. A client sends no name for an address."""
    stack.processes["caddy"].stop()
    port = stack.start_caddy("127.0.0.2")
    root = stack.loopback.volume("certificates") / "caddy/pki/authorities/local/root.crt"

    def shakes_hands():
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)) as link:
            return ssl.create_default_context(cafile=root).wrap_socket(link, server_hostname="127.0.0.2")

    eventually(shakes_hands).close()


def test_sigterm_is_clean_and_a_second_start_with_new_passwords_keeps_everything(stack, clinician):
    assessment_id = clinician.pair(clinician.enrol()).upload(voice=sounds.voice())
    with stack.engine().begin() as connection:
        secrets = {path: path.read_text() for path in stack.loopback.volume("secrets").iterdir()}
        for path in secrets:
            path.unlink()
        command, env = stack.container("setup")
        subprocess.run(command, env=env, check=True)
        assert all(path.read_text() != old for path, old in secrets.items())
        connection.exec_driver_sql(f"ALTER ROLE voxscreen PASSWORD '{stack.engine().url.password}'")
    assert stack.stop() == 0
    for name in SERVICES:
        lines = [json.loads(line) for line in stack.processes[name].log.read_text().splitlines()]
        assert lines[-1]["message"] == "stopped", name
    stack.start()
    assessment = clinician.settled(assessment_id)
    assert assessment["status"] == "decided"
    original = clinician.get(f"/v1/recordings/{assessment['recordings'][0]['id']}/original")
    assert original.content == sounds.voice()
