"""The uploader against a scripted server, for the faults that a real one does not give on demand."""

import json
import os
import sqlite3
import threading
import time
from contextlib import closing
from datetime import UTC, datetime
from email import message_from_bytes
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs

import pytest
from typer.testing import CliRunner

from voxscreen.acoustics.audio.encoding import encode, wav_bytes
from voxscreen.acoustics.audio.synthesis import synthesise
from voxscreen.cli.device import app
from voxscreen.uploader.folder import Folder
from voxscreen.uploader.pairing import DeviceError, Pairing, parse_invitation
from voxscreen.uploader.spool import Spool, digest

SETTLE_S = 0.05
DAY_S = 86_400
true_time = time.time
FIRST_SPOOL = """
CREATE TABLE uploads (
    device TEXT NOT NULL, key TEXT NOT NULL, recorded_at TEXT NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('waiting', 'sent', 'set aside')),
    failures INTEGER NOT NULL DEFAULT 0, PRIMARY KEY (device, key)
);
CREATE TABLE parts (
    device TEXT NOT NULL, key TEXT NOT NULL, channel TEXT NOT NULL, path BLOB NOT NULL, data BLOB NOT NULL,
    PRIMARY KEY (device, key, channel)
);
CREATE TABLE seen_files (digest TEXT PRIMARY KEY);
CREATE TABLE pauses (device TEXT PRIMARY KEY, until REAL NOT NULL);
"""


def egg(seed, form=None):
    vowel = synthesise(duration_s=0.4, rate_hz=16000, seed=seed)
    return encode(vowel.egg, 16000, form) if form else wav_bytes(vowel.egg, 16000)


class Clinic(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path == "/v1/devices/pair":
            return self.reply(200, {"client_id": json.loads(body)["pairing_code"], "client_secret": "secret"})
        if self.path == "/v1/auth/token":
            self.server.tokens += 1
            return self.reply(200, {"access_token": parse_qs(body.decode())["client_id"][0]})
        form = message_from_bytes(f"Content-Type: {self.headers['Content-Type']}\r\n\r\n".encode() + body)
        parts = {p.get_param("name", header="content-disposition"): p for p in form.get_payload()}
        self.server.uploads.append(
            {name: part.get_payload(decode=True) for name, part in parts.items()}
            | {
                "key": self.headers["Idempotency-Key"],
                "token": self.headers["Authorization"],
                "at": time.time(),
            }
        )
        return self.reply(
            *self.server.script.pop(0) if self.server.script else (202, {"assessment_id": "a1"})
        )

    def do_GET(self):
        self.reply(200, {"id": "a1", "status": "decided", "retake": False, "advice": []})

    def reply(self, status, body, retry_after=None):
        self.send_response(status)
        if status >= 400 and isinstance(body, dict):
            self.send_header("Content-Type", "application/problem+json")
        if retry_after:
            self.send_header("Retry-After", retry_after)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def date_time_string(self, timestamp=None):
        return super().date_time_string(true_time() + self.server.ahead_s)

    def log_message(self, *_):
        pass


@pytest.fixture
def clinic():
    with HTTPServer(("127.0.0.1", 0), Clinic) as server:
        server.uploads, server.script, server.tokens, server.ahead_s = [], [], 0, 0
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def device(tmp_path, clinic):
    class Device:
        state = tmp_path / "state"

        def run(self, *arguments, **options):
            return CliRunner().invoke(app, [*map(str, arguments), "--state-dir", str(self.state)], **options)

        def pair(self, code, *flags, **options):
            return self.run(
                "pair", f"http://127.0.0.1:{clinic.server_port}/record#code={code}", *flags, **options
            )

        def upload(self, *arguments, wait_s=0):
            return self.run("upload", *arguments, "--settle", SETTLE_S, "--wait", wait_s)

    paired = Device()
    assert paired.pair("first", "--consent").exit_code == 0
    return paired


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "take.wav"
    path.write_bytes(egg(0))
    return path


def test_a_file_goes_once_with_its_time_of_capture(device, clinic, file):
    os.utime(file, (then := round(time.time()) - 3 * DAY_S, then))
    assert device.upload(file).exit_code == 0
    assert "sent before" in device.upload(file).output
    [upload] = clinic.uploads
    assert upload["egg"] == file.read_bytes() == egg(0)
    captured = datetime.fromisoformat(upload["recorded_at"].decode())
    assert captured.tzinfo
    assert captured.timestamp() == then
    assert "date_uncertain" not in upload


@pytest.fixture
def set_clock(monkeypatch):
    return lambda ahead_days: monkeypatch.setattr(time, "time", lambda: true_time() + ahead_days * DAY_S)


def days_ago(upload):
    """What the server was told, or None for an uncertain date."""
    sent = datetime.fromisoformat(upload["recorded_at"].decode()).timestamp()
    return None if "date_uncertain" in upload else round((true_time() - sent) / DAY_S, 3)


@pytest.mark.parametrize(
    ("stamped_days", "reading_days", "sending_days", "expected"),
    [
        pytest.param(-400, -400, -400, 0, id="just made, by a clock that is behind"),
        pytest.param(1, 1, 1, 0, id="just made, by a clock that is ahead"),
        pytest.param(-400, -400, 0, 0, id="the clock is corrected while it waits"),
        pytest.param(-3, 0, -400, 3, id="the clock is set back while it waits"),
        pytest.param(-3, -400, -400, None, id="made before the clock was set back far"),
        pytest.param(-3, -1, -1, None, id="made before the clock was set back a little"),
        pytest.param(-400, 0, 0, None, id="made before the clock was corrected"),
        pytest.param(0.05, 0, 0, None, id="from the future"),
    ],
)
def test_a_date_is_right_or_uncertain(
    device, clinic, file, set_clock, stamped_days, reading_days, sending_days, expected
):
    os.utime(file, (true_time() + stamped_days * DAY_S,) * 2)
    set_clock(reading_days)
    clinic.script = [(503, {})]
    device.upload(file)
    set_clock(sending_days)
    result = device.upload()
    assert result.exit_code == 0
    assert days_ago(clinic.uploads[-1]) == expected
    assert ("uncertain" in result.output) == (expected is None)


@pytest.mark.parametrize(("typed", "expected"), [("", None), ("yesterday\n{}", pytest.approx(2, abs=0.002))])
def test_a_person_is_asked_once(device, clinic, file, monkeypatch, typed, expected):
    monkeypatch.setattr("voxscreen.cli.device._is_attended", lambda: True)
    os.utime(file, (0, 0))
    clinic.script = [(503, {})]
    answer = typed.format(time.strftime("%Y-%m-%d %H:%M", time.localtime(time.time() - 2 * DAY_S)))
    assert "When was it recorded" in device.run("upload", file, "--wait", 0, input=f"{answer}\n").output
    assert "When was it recorded" not in device.upload().output
    assert [days_ago(upload) for upload in clinic.uploads] == [expected] * 2


def test_a_refused_date_does_not_cost_the_recording(device, clinic, file):
    clinic.script = [(422, {"detail": "recorded_at: is before the patient's birth"})]
    assert device.upload(file).exit_code == 0
    assert [days_ago(upload) for upload in clinic.uploads] == [0, None]


def test_a_clock_set_back_does_not_prolong_a_pause(device, clinic, file, set_clock):
    clinic.script = [(429, {}, "600")]
    device.upload(file)
    assert "asked for a pause" in device.upload().output
    set_clock(-0.01)
    assert device.upload().exit_code == 0


def test_the_first_releases_pairing_and_spool_are_sent(device, clinic):
    pairing = json.loads((device.state / "pairing.json").read_text())
    del pairing["behind_s"]
    (device.state / "pairing.json").write_text(json.dumps(pairing))
    key = digest(f"egg:{digest(egg(0))}".encode())
    (device.state / "spool.sqlite3").unlink()
    with closing(sqlite3.connect(device.state / "spool.sqlite3")) as spool, spool:
        spool.executescript(FIRST_SPOOL)
        recorded_at = datetime.fromtimestamp(time.time() - 3 * DAY_S, UTC).isoformat(timespec="seconds")
        spool.execute("INSERT INTO uploads VALUES ('first', ?, ?, 'waiting', 2)", (key, recorded_at))
        spool.execute("INSERT INTO parts VALUES ('first', ?, 'egg', ?, ?)", (key, b"/gone.wav", egg(0)))
        spool.execute("INSERT INTO pauses VALUES ('first', ?)", (time.time() + 400 * DAY_S,))
    assert device.upload().exit_code == 0
    assert [(each["egg"], each["key"], days_ago(each)) for each in clinic.uploads] == [(egg(0), key, 3)]


def test_a_lone_nsp_is_the_voice(device, clinic, tmp_path):
    (tmp_path / "X.nsp").write_bytes(egg(0, "nsp"))
    device.upload(tmp_path / "X.nsp")
    assert [(upload["voice"], upload.get("egg")) for upload in clinic.uploads] == [(egg(0, "nsp"), None)]


def test_credentials_and_spool_are_private(device):
    modes = {path.name: path.stat().st_mode & 0o777 for path in (device.state, *device.state.iterdir())}
    assert modes == {"state": 0o700, "pairing.json": 0o600, "spool.sqlite3": 0o600}


def test_nothing_is_paired_without_consent(device):
    assert "consent is needed" in str(device.pair("second", input="n\n").exception)
    assert "first" in (device.state / "pairing.json").read_text()
    assert device.pair("second", input="y\n").exit_code == 0


@pytest.mark.parametrize(
    "fault",
    [
        (500, {}),
        (503, {}),
        (408, {}),
        (200, "a sign-in page"),
        (302, {}),
        (404, "a proxy"),
        (403, "a web filter"),
    ],
)
def test_an_unacknowledged_recording_outlives_the_process_and_its_file(device, clinic, file, fault):
    clinic.script = [fault]
    assert device.upload(file).exit_code == 1
    file.unlink()
    assert device.upload().exit_code == 0
    first, second = ({**upload, "at": 0} for upload in clinic.uploads)
    assert first == second


def test_retry_after_holds_across_a_restart(device, clinic, file):
    clinic.script = [(429, {"detail": "Slow down."}, "1")]
    assert "Slow down." in device.upload(file).output
    assert device.upload(wait_s=5).exit_code == 0
    assert clinic.uploads[1]["at"] - clinic.uploads[0]["at"] >= 1


def test_an_expired_token_is_renewed(device, clinic, file):
    clinic.script = [(401, {})]
    assert device.upload(file).exit_code == 0
    assert (clinic.tokens, len(clinic.uploads)) == (2, 2)


def test_a_refused_file_is_reported_and_holds_up_nothing(device, clinic, file):
    other = file.with_name("other.wav")
    other.write_bytes(egg(1))
    clinic.script = [(422, {"detail": "Not audio.\x1b[2J"})]
    result = device.upload(file, other)
    assert result.exit_code == 1
    assert "take.wav was refused: Not audio.\\x1b[2J" in result.output
    assert device.upload().exit_code == 0
    assert [upload["egg"] for upload in clinic.uploads] == [egg(0), egg(1)]


def test_a_backlog_never_goes_to_the_next_patient_and_is_not_lost(device, clinic, file):
    clinic.script = [(503, {})]
    device.upload(file)
    file.write_bytes(egg(1))
    output = device.pair("second", "--consent").output
    assert device.upload().exit_code == 0
    assert [upload["token"] for upload in clinic.uploads] == ["Bearer first"]
    [copy] = (device.state / "unsent").rglob("take.wav")
    assert copy.read_bytes() == egg(0)
    assert str(copy) in output


@pytest.mark.parametrize("egg_name", ["X-egg.egg", "x.EGG"])
@pytest.mark.parametrize("named", [slice(1), slice(2), slice(None, None, -1)])
def test_a_kaypentax_pair_is_one_upload(device, clinic, tmp_path, egg_name, named):
    halves = [tmp_path / "X.nsp", tmp_path / egg_name]
    for seed, path in enumerate(halves):
        path.write_bytes(egg(seed, "nsp"))
    assert device.upload(*halves[named]).exit_code == 0
    assert [(upload["voice"], upload["egg"]) for upload in clinic.uploads] == [(egg(0, "nsp"), egg(1, "nsp"))]


def test_an_egg_named_alone_goes_alone(device, clinic, tmp_path):
    for seed, name in enumerate(["X.nsp", "X-egg.egg"]):
        (tmp_path / name).write_bytes(egg(seed, "nsp"))
    device.upload(tmp_path / "X-egg.egg")
    assert [(upload.get("voice"), upload["egg"]) for upload in clinic.uploads] == [(None, egg(1, "nsp"))]


def test_a_named_file_is_awaited_while_it_is_written(device, clinic, file):
    whole = egg(0)
    file.write_bytes(whole[:6000])
    threading.Timer(4 * SETTLE_S, file.write_bytes, [whole]).start()
    device.upload(file)
    assert [upload["egg"] for upload in clinic.uploads] == [whole]


@pytest.mark.parametrize(
    ("text", "server", "expected"),
    [
        (" https://clinic.example/vox/record#code=AB-12 ", None, ("https://clinic.example/vox", "AB-12")),
        ("AB-12", "http://localhost:8000/", ("http://localhost:8000", "AB-12")),
        ("AB-12", None, "needs --server"),
        ("https://clinic.example/record", None, "has no code"),
        ("AB-12", "clinic.example", "must start with https"),
        ("http://clinic.example/record#code=A", None, "unencrypted"),
    ],
)
def test_invitations(text, server, expected):
    if isinstance(expected, tuple):
        assert parse_invitation(text, server, allow_http=False) == expected
    else:
        with pytest.raises(DeviceError, match=expected):
            parse_invitation(text, server, allow_http=False)


class TestFolder:
    @pytest.fixture(autouse=True)
    def watched(self, tmp_path, monkeypatch):
        self.path, self.said, self.now = tmp_path / "watched", [], 0.0
        self.path.mkdir()
        monkeypatch.setattr("voxscreen.uploader.folder.time.monotonic", lambda: self.now)
        with closing(Spool(tmp_path, "device")) as self.spool:
            self.pair(at=time.time() - 1)
            yield

    def pair(self, at, behind_s=0):
        pairing = Pairing("server", "device", "secret", at, behind_s)
        self.folder = Folder(self.path, self.spool, pairing=pairing, settle_s=3, say=self.said.append)

    def write(self, name, data):
        (self.path / name).write_bytes(data)

    def after(self, seconds):
        found = self.folder.new_recordings()
        self.now += seconds
        found += self.folder.new_recordings()
        for upload in found:
            self.spool.add(upload)
        return [{part.channel: part.data for part in upload.parts} for upload in found]

    def test_only_new_audio_comes_and_only_once(self):
        (self.path / "another patient").mkdir()
        for name in ("take.WAV", "letter.docx", ".take.wav", "take.wav.part", "another patient/take.wav"):
            self.write(name, egg(len(name)))
        assert self.after(2) == []
        assert self.after(2) == [{"egg": egg(8)}]
        self.pair(at=time.time() - 60)
        assert self.after(100) == []

    @pytest.mark.parametrize("unfinished", [lambda wav: wav[:6000], lambda wav: wav[:4] + bytes(4) + wav[8:]])
    def test_a_stalled_writer_is_awaited(self, unfinished):
        self.write("take.wav", unfinished(egg(0)))
        assert self.after(20) == []
        self.write("take.wav", egg(0) + b"\0")
        assert self.after(3) == [{"egg": egg(0) + b"\0"}]

    def test_a_killed_recorders_file_goes_in_the_end(self):
        self.write("take.wav", egg(0)[:6000])
        assert self.after(30) == [{"egg": egg(0)[:6000]}]

    def test_earlier_files_stay_even_when_touched_or_dated_ahead(self):
        self.write("old.wav", egg(0))
        self.write("ahead.wav", egg(1))
        os.utime(self.path / "ahead.wav", (time.time() + 3600,) * 2)
        self.pair(at=time.time())
        assert self.after(100) == []
        assert "ahead.wav, old.wav" in self.said[0]
        time.sleep(0.02)
        (self.path / "old.wav").touch()
        assert self.after(100) == []

    def test_with_the_clock_set_back_what_is_seen_being_written_still_comes(self):
        self.pair(at=time.time() + 400 * DAY_S)
        self.write("whose.wav", egg(0))
        assert self.after(100) == []
        assert "clock has been set back" in self.said[1]
        self.write("take.wav", egg(1))
        assert self.after(3) == [{"egg": egg(1)}]

    @pytest.mark.parametrize("ahead_days", [-400, 0])
    def test_pairing_with_a_slow_clock_sends_no_earlier_patients_file(self, set_clock, ahead_days):
        self.write("earlier.wav", egg(0))
        self.pair(at=time.time() + 1 - 400 * DAY_S, behind_s=400 * DAY_S)
        set_clock(ahead_days + 0.01)
        assert self.after(100) == []

    def test_a_pair_waits_for_its_other_half_and_never_takes_a_stale_one(self):
        for take in (0, 2):
            self.write("X.nsp", egg(take, "nsp") + bytes(take))
            assert self.after(20) == []
            self.write("X-egg.egg", egg(take + 1, "nsp") + bytes(take))
            [upload] = self.after(3)
            assert upload == {
                "voice": egg(take, "nsp") + bytes(take),
                "egg": egg(take + 1, "nsp") + bytes(take),
            }

    def test_halves_far_apart_keep_their_channels(self):
        self.write("X.egg", egg(0, "nsp"))
        assert self.after(30) == [{"egg": egg(0, "nsp")}]
        self.write("X.nsp", egg(1, "nsp"))
        assert self.after(30) == [{"voice": egg(1, "nsp")}]

    def test_a_folder_may_go_and_come_back(self):
        self.path.rmdir()
        assert self.after(3) == []
        self.path.mkdir()
        self.write("take.wav", egg(0))
        assert self.after(3) == [{"egg": egg(0)}]
        assert len(self.said) == 1
