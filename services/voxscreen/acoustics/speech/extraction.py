"""From read speech or a longest phonation to its features and measures."""

from voxscreen.acoustics.audio.decoding import Sound
from voxscreen.acoustics.encoder.weights import load_encoder
from voxscreen.acoustics.features import ChannelFeatures
from voxscreen.acoustics.measures.spectrum import NARROW_BAND_BELOW_HZ
from voxscreen.acoustics.speech.checks import CheckedSpeech
from voxscreen.acoustics.speech.descriptors import describe
from voxscreen.acoustics.speech.longest_phonation import find_tries
from voxscreen.acoustics.speech.measures import speech_measures
from voxscreen.acoustics.speech.recognition import recognised_fault
from voxscreen.results.measures import Channel, PhonationMeasures, problem


def speech_features(checked: CheckedSpeech) -> ChannelFeatures:
    speech = checked.speech
    if speech is None or checked.fault:
        return _retake("speech", checked.fault or "silence")
    codes = ["narrow_band"] if speech.bandwidth_hz < NARROW_BAND_BELOW_HZ else []
    encoder, arrays = load_encoder(), {}
    if encoder:
        arrays = describe(encoder, speech)
        if code := recognised_fault(arrays):
            return _retake("speech", code)
    else:
        codes.append("no_encoder")
    return ChannelFeatures(
        channel="speech",
        usable=True,
        problems=tuple(problem("speech", code) for code in codes),
        measures=speech_measures(speech),
        bandwidth_hz=speech.bandwidth_hz,
        arrays=arrays,
        span_s=speech.span_s,
    )


def phonation_features(sound: Sound) -> ChannelFeatures:
    tries = find_tries(sound)
    if tries.fault:
        return _retake("phonation", tries.fault)
    start_s, end_s = tries.spans_s[0]
    return ChannelFeatures(
        channel="phonation",
        usable=True,
        problems=(problem("phonation", "cut_off"),) if tries.cut_off else (),
        measures=PhonationMeasures(longest_s=round(end_s - start_s, 1), tries=len(tries.spans_s)),
        bandwidth_hz=0.0,
        arrays={},
        span_s=(start_s, end_s),
    )


def _retake(channel: Channel, code: str) -> ChannelFeatures:
    return ChannelFeatures(channel, False, (problem(channel, code),), None, 0.0, {})
