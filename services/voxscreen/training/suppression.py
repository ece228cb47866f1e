"""The noise suppression and gain control that phones and browsers really run.

Their packages are the `train` extra. Nothing but training and evaluation uses them.
"""

from importlib.util import find_spec

import numpy as np
from numpy.typing import NDArray

RATE_HZ = 48_000
_PACKAGES = {"webrtc": "livekit", "rnnoise": "pyrnnoise"}
_FRAME = RATE_HZ // 100

Pcm = NDArray[np.int16]


def unavailable() -> list[str]:
    """The degradations whose package is not installed."""
    return [name for name, package in _PACKAGES.items() if find_spec(package) is None]


def remarks() -> list[str]:
    """What a model or an evaluation lacks for want of them."""
    return [
        f"Copies through the noise suppression of {name} are left out, so a phone's own suppression may move "
        f"the score more. Install {_PACKAGES[name]}, which is in voxscreen's `train` extra."
        for name in unavailable()
    ]


def webrtc(pcm: Pcm, *, gain_control: bool, high_pass: bool) -> Pcm:
    """Through the audio processing of WebRTC, which is Chrome's."""
    from livekit import rtc

    processing = rtc.AudioProcessingModule(
        noise_suppression=True, auto_gain_control=gain_control, high_pass_filter=high_pass
    )
    blocks = pcm[: len(pcm) // _FRAME * _FRAME].reshape(-1, _FRAME)
    frames = [rtc.AudioFrame(block.tobytes(), RATE_HZ, 1, _FRAME) for block in blocks]
    for frame in frames:
        processing.process_stream(frame)
    return np.concatenate([np.frombuffer(frame.data, np.int16) for frame in frames])


def rnnoise(pcm: Pcm) -> Pcm:
    """Through RNNoise, which stands for the neural suppressors of phones' makers."""
    from pyrnnoise import RNNoise

    return np.concatenate([frame[0] for _, frame in RNNoise(RATE_HZ).denoise_chunk(pcm, partial=True)])
