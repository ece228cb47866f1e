"""The patient's main path in Firefox and WebKit, Safari's engine. Playwright drives only its own builds."""

import base64
import os
import shutil
import socket
import subprocess
from contextlib import contextmanager

import pytest
from selenium import webdriver
from selenium.common.exceptions import WebDriverException
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from tests.gateway.web.test_record_page import URGENT, only_assessment
from tests.gateway.web.visitors import THANKS, after_silence, asked_for
from tests.support import sounds
from tests.support.clinic import ok
from tests.support.compose_file import unavailable

# Neither engine can play a file as its microphone, so the page is handed a stream with one in it.
MICROPHONE = """
const bytes = Uint8Array.from(atob(arguments[0]), (byte) => byte.charCodeAt(0));
MediaDevices.prototype.getUserMedia = async () => {
    const context = window.microphone = new AudioContext();
    const buffer = await context.decodeAudioData(bytes.buffer);
    const source = new AudioBufferSourceNode(context, { buffer });
    const { stream } = source.connect(context.createMediaStreamDestination());
    source.start();
    return stream;
};
"""
FORGET = """
localStorage.clear();
const asking = indexedDB.open("voxscreen");
asking.onsuccess = () => {
    asking.result.transaction("state", "readwrite").objectStore("state").clear().onsuccess = arguments[0];
};
"""
FIREFOX = {
    "network.proxy.type": 1,
    "network.proxy.failover_direct": False,
    "network.proxy.allow_bypass": False,
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "dom.ipc.processPrelaunch.enabled": False,
    "browser.newtabpage.enabled": False,
    "media.autoplay.default": 0,
    # Its sound does not start without a loudspeaker.
    "media.cubeb.force_mock_context": True,
}


def found(*names):
    return next(filter(None, map(shutil.which, names)), None) or unavailable(f"needs `{names[0]}` on PATH")


@contextmanager
def firefox(env):
    options = webdriver.FirefoxOptions()
    options.binary_location = os.path.realpath(found("firefox-esr", "firefox"))
    options.add_argument("-headless")
    # A proxy that never answers keeps the browser's own requests on this machine. Loopback goes round it.
    with socket.socket() as proxy:
        proxy.bind(("127.0.0.1", 0))
        for scheme in ("http", "ssl"):
            options.set_preference(f"network.proxy.{scheme}", "127.0.0.1")
            options.set_preference(f"network.proxy.{scheme}_port", proxy.getsockname()[1])
        for name, value in FIREFOX.items():
            options.set_preference(name, value)
        with webdriver.Firefox(options, webdriver.FirefoxService(found("geckodriver"), env=env)) as driver:
            yield driver


@contextmanager
def webkit(env):
    path, command = found("WebKitWebDriver"), [found("Xvfb"), "-displayfd", "1", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as screen:
        try:
            env |= {"DISPLAY": f":{screen.stdout.readline().strip()}", "WEBKIT_DISABLE_COMPOSITING_MODE": "1"}
            with webdriver.WebKitGTK(
                webdriver.WebKitGTKOptions(), webdriver.WebKitGTKService(path, env=env)
            ) as driver:
                yield driver
        finally:
            screen.terminate()


@pytest.mark.parametrize("engine", [firefox, webkit])
def test_the_main_path(engine, clinician, patient, tmp_path):
    def until(look):
        return WebDriverWait(driver, 40, 0.2, [WebDriverException]).until(look)

    def sees(text):
        until(lambda _: text in driver.execute_script("return document.body.innerText"))

    def presses(words, within=""):
        path = f"{within}//*[self::button or self::label][starts-with(., '{words}')]"
        until(lambda _: driver.find_element(By.XPATH, path).click() or True)

    asked_for(clinician, patient, "voice", "speech")
    (memo := tmp_path / "memo.wav").write_bytes(sounds.speech())
    with engine(os.environ | {"HOME": str(tmp_path), "LANG": "C.UTF-8"}) as driver:
        try:
            driver.get(clinician.offer_pairing(patient)["pairing_url"])
            presses("I agree")
            presses("Agree and connect")
            presses("Record my voice")
            presses("Yes", "//fieldset[contains(., 'trouble breathing')]")
            sees(URGENT)
            sees("Your clinic has this answer")
            presses("Go on to the recording")
            sees("Start recording")
            driver.back()
            presses("Go on to the recording")
            driver.execute_script(
                MICROPHONE, base64.b64encode(after_silence(sounds.voice(duration_s=4), 4)).decode()
            )
            presses("Start recording")
            sees("Read some sentences")
            driver.execute_script("document.querySelector('[type=file]').hidden = false")
            driver.find_element(By.CSS_SELECTOR, "[type=file]").send_keys(str(memo))
            sees("Ready to send")
            presses("Send")
            sees(THANKS)

            assessment = only_assessment(clinician, patient)
            states = [(recording["channel"], recording["state"]) for recording in assessment["recordings"]]
            assert (sorted(states), assessment["priority"]) == (
                [("speech", "scored"), ("voice", "scored")],
                "urgent",
            )
            ok(clinician.review(assessment, "pathological", message="Come in this week."))
            driver.execute_async_script(FORGET)
            driver.refresh()
            sees("Come in this week.")
        finally:
            print(driver.execute_script("return document.body.innerText"))
