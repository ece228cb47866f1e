"""What made a recording, and which part of that can change how a voice sounds."""

import hashlib
import re
from typing import Annotated

from pydantic import Field, FiniteFloat, StrictBool, StrictInt, StringConstraints

from voxscreen.runtime.fields import ONE_LINE, Sent

Setup = dict[str, str | bool]
"""A part that the recorder did not tell is left out."""

_Label = Annotated[str, StringConstraints(max_length=500), ONE_LINE]
_MOST_SETTINGS = 40
# Ids and latency change with no change in the sound, and a low sample rate shows in the bandwidth.
_PROCESSING = ("echoCancellation", "noiseSuppression", "autoGainControl", "voiceIsolation")
_VERSION = re.compile(r"\w*\d[\w.]*")
# Chromium puts "Default - " before the system's choice, and Windows numbers a device by its port: "(2- ".
_ROLE_OR_PORT = re.compile(r"^(default|standard|communications|kommunikation)( - |$)|\b\d+- ")


class Recorder(Sent):
    browser: _Label | None = Field(None, description="Its name, or its user agent")
    microphone: _Label | None = Field(None, description="The label that the browser gives it")
    settings: dict[_Label, StrictBool | StrictInt | FiniteFloat | _Label | None] = Field(
        {}, max_length=_MOST_SETTINGS, description="As the browser's `getSettings()` gives them"
    )

    @property
    def setup(self) -> Setup:
        """It is the same after a browser's update. A label may name its owner, so only its digest is here.

        >>> Recorder(browser="Safari 17.4 on iOS", microphone="Default", settings={"latency": 0.01}).setup
        {'browser': 'safari on ios'}
        """
        browser = " ".join(re.findall(r"\w+", _VERSION.sub("", self.browser or "").casefold()))
        label = _ROLE_OR_PORT.sub("", (self.microphone or "").casefold())
        named = {"browser": browser, "microphone": label and hashlib.sha256(label.encode()).hexdigest()[:8]}
        told = {name: bool(value) for name in _PROCESSING if (value := self.settings.get(name)) is not None}
        return {name: value for name, value in named.items() if value} | told
