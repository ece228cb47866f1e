"""Both pages in real Chromium. Any console error, a CSP violation included, fails the test that caused it."""

import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.gateway.web.visitors import MICROPHONE_VOWEL, Visitor, after_silence, asked_for
from tests.support.clinic import Clinic
from tests.support.compose_file import ROOT, unavailable
from tests.support.deployment import Embedded
from voxscreen.acoustics.audio.encoding import wav_bytes
from voxscreen.acoustics.audio.synthesis import synthesise
from voxscreen.clinic.callers import OPERATOR

# The address bar's own web pages double the cost of a new profile. This list replaces Playwright's, so it
# also names the features that would go looking for the network.
_FEATURES_OFF = (
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,PaintHolding,HttpsUpgrades,"
    "AimEnabled,LensOverlay,MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,PreconnectToSearch"
)
FLAGS = [
    f"--disable-features={_FEATURES_OFF}",
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--use-fake-device-for-media-stream",
]
# No file is known to fail, so a marked one is made to: it is pending until the test says, and then crashes.
SABOTAGE = """
import os, sys, time

if "--multiprocessing-fork" in sys.orig_argv:
    from voxscreen.signal_worker import sandboxed

    def features_of(data, channel, partner, extract=sandboxed.features_of):
        while data.endswith(b"doomed"):
            if os.path.exists(os.path.join(os.path.dirname(__file__), "crash")):
                os._exit(1)
            time.sleep(0.05)
        return extract(data, channel, partner)

    sandboxed.features_of = features_of
"""
expect.set_options(timeout=30_000)


class InvitingClinic(Clinic):
    """No admin knows its users' passwords, so the dashboard lets them in."""

    def new_user(self, role="clinician", name="Test Clinician"):
        return super().new_user(role, name, OPERATOR)


@pytest.fixture(scope="session")
def chromium():
    return (
        shutil.which("chromium")
        or shutil.which("chromium-browser")
        or unavailable("needs `chromium` on PATH")
    )


@pytest.fixture(scope="session")
def node():
    return ((ROOT / "node_modules").is_dir() and shutil.which("node")) or unavailable(
        "needs Node.js 20 and `npm ci`"
    )


@pytest.fixture(scope="session")
def clinic(chromium, tmp_path_factory):
    settings = {
        "uploads_per_minute": 6000,
        "webhook_allowed_hosts": "127.0.0.1",
        "push_allowed_hosts": "127.0.0.1",
    }
    folder = tmp_path_factory.mktemp("pages")
    (folder / "sitecustomize.py").write_text(SABOTAGE)
    with ExitStack() as running:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("PYTHONPATH", str(folder))
            deployment = running.enter_context(Embedded(folder, helper_timeout_s=90, **settings))
        clinic = InvitingClinic(deployment)
        clinic.crash_doomed_files = (folder / "crash").touch
        yield clinic


@pytest.fixture(scope="module")
def microphone(tmp_path_factory):
    """Chromium reads it anew whenever a page opens the microphone."""
    vowel, path = synthesise(**MICROPHONE_VOWEL), tmp_path_factory.mktemp("microphone") / "vowel.wav"
    path.write_bytes(after_silence(wav_bytes(vowel.voice, vowel.rate_hz), 3.3))
    return path


# Not for the session: Playwright keeps an event loop running, which other tests could not start theirs under.
@pytest.fixture(scope="module")
def browser(chromium, microphone):
    with sync_playwright() as playwright:
        flags = [*FLAGS, f"--use-file-for-fake-audio-capture={microphone}"]
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def visit(browser, clinic):
    """Makes a visitor with a browser profile of their own."""
    visitors = []

    def new(url=clinic.url, locale="en-GB", **options):
        visitors.append(Visitor(browser.new_context(base_url=url, locale=locale, **options)))
        return visitors[-1]

    yield new
    errors = [error for visitor in visitors for error in visitor.unexpected_errors()]
    for visitor in visitors:
        visitor.context.close()
    assert errors == []


@pytest.fixture
def clinician(clinic):
    return clinic.new_user()


@pytest.fixture
def patient(clinician):
    return asked_for(clinician, clinician.enrol(), "voice")


@pytest.fixture
def desk(visit):
    return visit(viewport={"width": 1280, "height": 800})


@pytest.fixture
def phone(visit):
    return visit(viewport={"width": 360, "height": 720}, is_mobile=True, has_touch=True)
