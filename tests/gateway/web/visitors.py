"""A person at a browser, who finds things by their role and their words."""

import base64
import re
from pathlib import Path

import numpy as np
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support.clinic import PASSWORD, ok
from tests.support.deployment import eventually
from tests.support.sounds import CLEAR
from voxscreen.acoustics.audio.decoding import decode
from voxscreen.acoustics.audio.encoding import wav_bytes

MICROPHONE_VOWEL = CLEAR | {"duration_s": 12, "rate_hz": 44_100}
THANKS = "Your clinic has your recording"
_AXE = Axe()
_CHOOSE_FILE = """(picker, [data, lastModified]) => {
    const [chosen, bytes] = [new DataTransfer(), Uint8Array.from(atob(data), (byte) => byte.charCodeAt(0))];
    chosen.items.add(new File([bytes], "voice.wav", {lastModified}));
    picker.files = chosen.files;
    picker.dispatchEvent(new Event("change"));
}"""


def wav(data):
    return {"name": "voice.wav", "mimeType": "audio/wav", "buffer": data}


def after_silence(data, seconds):
    """With a quiet room before it, and for long enough after it that Chromium does not start it again."""
    sound = decode(data)
    samples = np.pad(sound.sides[0], (round(seconds * sound.rate_hz), 20 * sound.rate_hz))
    return wav_bytes(samples + 1e-4 * np.random.default_rng(0).standard_normal(len(samples)), sound.rate_hz)


def asked_for(clinician, patient, *tasks):
    ok(clinician.put(f"/v1/patients/{patient}/tasks", json={"tasks": tasks}))
    return patient


class Visitor:
    def __init__(self, context):
        self.context, self._errors, self._expected = context, [], []
        context.on("console", lambda message: message.type == "error" and self._errors.append(message.text))
        context.on("weberror", lambda error: self._errors.append(error.error.stack))
        self.page = context.new_page()

    def expects_failed_requests(self, *causes):
        """Chromium logs each failed request by itself, even one that the page handles."""
        self._expected += [re.compile(f"^Failed to load resource: .*{cause}") for cause in causes]

    def unexpected_errors(self):
        return [error for error in self._errors if not any(cause.match(error) for cause in self._expected)]

    @property
    def _foreground(self):
        return self.page.locator("dialog[open], body:not(:has(dialog[open]))").last

    def press(self, name):
        self._foreground.get_by_role("button", name=name, exact=True).first.click()

    def follow(self, name):
        self.page.get_by_role("link", name=name).first.click()

    def type(self, label, text):
        self.page.get_by_label(label, exact=True).fill(text)

    def sees(self, text):
        expect(self.page.get_by_text(text).filter(visible=True).first).to_be_visible()

    def does_not_see(self, text):
        expect(self.page.get_by_text(text).filter(visible=True)).to_have_count(0)

    def is_at(self, heading):
        expect(self.page.get_by_role("heading", level=1, name=heading, exact=True)).to_be_visible()

    def closes_dialog_with(self, name):
        self.press(name)
        expect(self.page.locator("dialog")).to_have_count(0)

    def hurry(self):
        """Makes the page poll now, as it does when the connection comes back."""
        self.page.evaluate("dispatchEvent(new Event('online'))")

    def downloads(self, name):
        with self.page.expect_download() as download:
            self.press(name)
        return Path(download.value.path()).read_bytes()

    def finds_it_accessible(self):
        violations = _AXE.run(self.page).response["violations"]
        assert [(rule["id"], [node["html"] for node in rule["nodes"]]) for rule in violations] == []
        self.needs_no_sideways_scrolling()

    def needs_no_sideways_scrolling(self):
        width = self.page.evaluate("document.documentElement.scrollWidth")
        assert width <= self.page.viewport_size["width"]

    def gives_password(self, email, password=PASSWORD):
        self.type("Email", email)
        self.type("Password", password)
        self.press("Log in")

    def logs_in(self, user, at="/"):
        self.page.goto(at)
        self.gives_password(user.email)
        self.sees("Log out")

    def agrees(self):
        self.page.get_by_label("I agree").check()
        self.press("Agree and connect")

    def pairs(self, url):
        self.page.goto(url)
        expect(self.page.get_by_label("Pairing code")).to_have_value(url.rpartition("=")[2])
        self.agrees()
        self.is_at("Your voice check")

    def has_its_offline_copy(self):
        eventually(lambda: self.page.evaluate("Boolean(navigator.serviceWorker.controller)"))

    def answers(self, question, answer):
        self.page.get_by_role("group", name=question).get_by_label(answer).check()

    def goes_to_the_recorder(self):
        self.press("Record my voice")
        self.press("Go on to the recording")

    def sends_file(self, data):
        with self.page.expect_file_chooser() as chooser:
            self.press("Send a file instead")
        chooser.value.set_files(wav(data))

    def chooses_file(self, picker, data, modified_at):
        picker.evaluate(_CHOOSE_FILE, [base64.b64encode(data).decode(), 1000 * modified_at.timestamp()])

    def reviews(self, verdict, message="", therapy=""):
        self.page.get_by_role("radio", name=verdict).check()
        self.type("Message to the patient", message)
        self.type("Therapy to do at home", therapy)
        self.press("Send to the patient")
