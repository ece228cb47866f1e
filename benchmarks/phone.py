"""The patient's page in Chromium, on a slow phone and a weak signal. The times are the page's own."""

import base64
import shutil
import tempfile
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from statistics import median

import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks.load import deployed
from benchmarks.measuring import table
from tests.gateway.web.conftest import FLAGS
from tests.gateway.web.visitors import Visitor
from tests.support.compose_file import ROOT
from tests.support.deployment import Process, answers, environment, eventually, free_port
from voxscreen.acoustics.audio.sentences import synthesise_sentences
from voxscreen.acoustics.audio.synthesis import synthesise
from voxscreen.languages.words import say

SLOWDOWN, UP_BYTES_PER_S, DOWN_BYTES_PER_S = 4, 400_000 / 8, 1_600_000 / 8
ROUND_TRIPS_MS = 150, 400
RATE_HZ = 48_000
HOME = "Your voice check"

_NOTE_TIMES = """
    window.shownAt = {};
    addEventListener("click", () => (window.tappedAt = performance.now()), true);
    new MutationObserver(() => {
        for (const heading of document.querySelectorAll("h1, h2"))
            shownAt[heading.textContent] ??= performance.now();
    }).observe(document, {childList: true, subtree: true});
"""
_FIRST_SHOWN = "(headings) => Object.entries(shownAt).find(([shown]) => headings.includes(shown))?.[1]"
_REQUESTS = """(until) => performance.getEntriesByType("resource")
    .filter((entry) => entry.responseEnd <= until)
    .map((entry) => [entry.responseEnd, entry.requestStart, entry.transferSize])"""
_ENCODE_AND_CHOOSE = """async (picker, [data, rateHz]) => {
    const { flacFile } = await import("/static/shared/sitting/flac.js");
    const samples = new Float32Array(await new Blob([Uint8Array.fromBase64(data)]).arrayBuffer());
    const [started, chosen] = [performance.now(), new DataTransfer()];
    chosen.items.add(flacFile([samples], rateHz, Date.now()));
    const taken = [performance.now() - started, chosen.files[0].size];
    picker.files = chosen.files;
    picker.dispatchEvent(new Event("change"));
    return taken;
}"""


@contextmanager
def _caddy(port):
    """With the `tls` profile's own configuration, and so with HTTP/2."""
    with tempfile.TemporaryDirectory() as folder:
        https = free_port()
        env = {"BIND": "127.0.0.1", "HTTP_PORT": str(free_port()), "HTTPS_PORT": str(https)}
        env |= {"GATEWAY": f"127.0.0.1:{port}", "XDG_DATA_HOME": folder, "XDG_CONFIG_HOME": folder}
        command = ["caddy", "run", "--config", ROOT / "infra/Caddyfile"]
        caddy = Process(command, environment() | env, Path(folder) / "log")
        caddy.start()
        try:
            caddy.wait_until(lambda: answers(f"https://localhost:{https}/healthz"))
            yield f"https://localhost:{https}"
        finally:
            caddy.stop()


class _Phone(Visitor):
    def __init__(self, browser, url, round_trip_ms):
        super().__init__(browser.new_context(base_url=url, locale="en-GB"))
        self.context.add_init_script(_NOTE_TIMES)
        self.context.set_default_timeout(180_000)
        self._tools = self.context.new_cdp_session(self.page)
        self._tools.send("Network.enable")
        speeds = {"uploadThroughput": UP_BYTES_PER_S, "downloadThroughput": DOWN_BYTES_PER_S}
        self._tools.send(
            "Network.emulateNetworkConditions", {"offline": False, "latency": round_trip_ms} | speeds
        )

    @contextmanager
    def slowed(self):
        """Chromium slows a page by spinning, which would take a core from the server while the page waits."""
        self._tools.send("Emulation.setCPUThrottlingRate", {"rate": SLOWDOWN})
        yield
        self._tools.send("Emulation.setCPUThrottlingRate", {"rate": 1})

    def shown_at_ms(self, *headings):
        """When the first of them appeared, even if it has gone again."""
        return eventually(lambda: self.page.evaluate(_FIRST_SHOWN, list(headings)), 120, every_s=0.5)

    def since_tap_s(self, *headings):
        return (self.shown_at_ms(*headings) - self.page.evaluate("tappedAt")) / 1000


def _round_trips(requests):
    """The page itself, and then the longest run of requests of which each left after the last had ended."""
    count, free_at = 1, 0
    for ended, left, _ in sorted(requests):
        if left >= free_at:
            count, free_at = count + 1, ended
    return count


def _visits(phone, clinician):
    with phone.slowed():
        phone.page.goto(f"/record#code={clinician.offer_pairing(clinician.enrol())['pairing_code']}")
        first_ms = phone.shown_at_ms("Connect to your clinic")
    requests = phone.page.evaluate(_REQUESTS, first_ms)
    phone.page.wait_for_function("() => navigator.serviceWorker.controller")
    with phone.slowed():
        phone.agrees()
        pairing_s = phone.since_tap_s(HOME)
        phone.page.goto("about:blank")
        phone.page.goto("/record")
        later_ms = phone.shown_at_ms(HOME)
    kilobytes = sum(size for *_, size in requests) / 1000
    return 1 + len(requests), kilobytes, _round_trips(requests), first_ms / 1000, pairing_s, later_ms / 1000


def _parts():
    """22 s as a microphone of over 16 bits gives them: the room, and a voice at -30 dB over noise at -70."""
    vowel = synthesise(duration_s=5, rate_hz=RATE_HZ, f0_hz=170, seed=5).voice
    speech = np.resize(synthesise_sentences(f0_hz=170, sentences=5, rate_hz=RATE_HZ), 15 * RATE_HZ)
    for heading, sound, room_s in (("Hold an “aaah”", vowel, 2), ("Read some sentences", speech, 0)):
        samples = np.pad(10 ** (-30 / 20) * sound / sound.std(), (room_s * RATE_HZ, 0))
        samples += 10 ** (-70 / 20) * np.random.default_rng(0).standard_normal(len(samples))
        yield heading, base64.b64encode(samples.astype("<f4").tobytes()).decode()


def _sitting(phone):
    phone.goes_to_the_recorder()
    encoded = []
    for heading, data in _parts():
        phone.is_at(heading)
        with phone.slowed():
            encoded.append(phone.page.locator("[type=file]").evaluate(_ENCODE_AND_CHOOSE, [data, RATE_HZ]))
    phone.press("Send")
    encoding_ms, size = np.sum(encoded, axis=0)
    sent_s = phone.since_tap_s(*(say(f"sending.{state}") for state in ("checking", "thanks", "retake")))
    return encoding_ms / 1000, size / 10**6, size / UP_BYTES_PER_S, sent_s


def run(options):
    loads, sittings, repeats = [], [], 1 if options.quick else 3
    with (
        deployed("embedded") as clinic,
        _caddy(clinic.deployment.port) as secure,
        sync_playwright() as driver,
    ):
        flags = [*FLAGS, "--ignore-certificate-errors"]
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        clinician, fronts = clinic.new_user(), {"Caddy, HTTP/2": secure, "the gateway, HTTP/1.1": clinic.url}
        for (front, url), round_trip_ms in product(fronts.items(), ROUND_TRIPS_MS):
            turns = []
            for turn in range(repeats):
                phone = _Phone(browser, url, round_trip_ms)
                turns.append(_visits(phone, clinician))
                if url == secure and turn == 0:
                    sittings.append((round_trip_ms, *_sitting(phone)))
                phone.context.close()
            loads.append((front, round_trip_ms, *map(median, zip(*turns, strict=True))))
    table(
        f"Until the screen's heading shows, median of {repeats}. TCP and TLS handshakes are not delayed",
        (
            "through",
            "round trip ms",
            "requests",
            "kB",
            "round trips",
            "first load s",
            "pairing s",
            "later load s",
        ),
        loads,
    )
    table(
        "A synthetic sitting of 22 s, through Caddy",
        ("round trip ms", "encoding s", "MB", "the bytes alone s", "Send to receipt s"),
        sittings,
    )
