"""What runs in the data manager's helper processes. Only plain values come back."""

import json
from dataclasses import asdict
from typing import Any

from voxscreen.acoustics import views
from voxscreen.acoustics.audio.encoding import wav_bytes
from voxscreen.acoustics.audio.synthesis import synthesise
from voxscreen.acoustics.inspection import inspect_audio
from voxscreen.results.measures import Channel


def warm_up() -> None:
    vowel = synthesise(duration_s=0.5)
    inspect(wav_bytes(vowel.voice, vowel.rate_hz), True)


def inspect(data: bytes, may_hold_both: bool) -> dict[str, Any]:
    return asdict(inspect_audio(data, may_hold_both=may_hold_both))


def playback(data: bytes, channel: Channel) -> bytes:
    return views.playback_wav(data, channel)


def plots(data: bytes, channel: Channel) -> bytes:
    return json.dumps(views.plots(data, channel)).encode()
