"""Praat's five reference measures. As a script, it is the peer of `voxscreen analyze FILE`."""

import sys

import parselmouth
from parselmouth.praat import call

_SMOOTHING_AND_PEAK = (False, 0.01, 0.001, 60, 330, 0.05, "Parabolic")


def praat_measures(sound):
    """The reference: Praat's five measures of a `parselmouth.Sound`, NaN where it has none."""
    pitch = sound.to_pitch_cc(pitch_floor=60, pitch_ceiling=600)
    pulses = call([sound, pitch], "To PointProcess (cc)")
    cepstrogram = call(sound, "To PowerCepstrogram", 60, 0.002, 5000, 50)
    return {
        "f0_hz": call(pitch, "Get mean", 0, 0, "Hertz"),
        "jitter_local_pct": 100 * call(pulses, "Get jitter (local)", 0, 0, 0.0001, 0.02, 1.3),
        "shimmer_local_pct": 100 * call([sound, pulses], "Get shimmer (local)", 0, 0, 0.0001, 0.02, 1.3, 1.6),
        "hnr_db": call(sound.to_harmonicity_cc(minimum_pitch=60), "Get mean", 0, 0),
        "cpps_db": call(cepstrogram, "Get CPPS", *_SMOOTHING_AND_PEAK, 0.001, 0, "Straight", "Robust"),
    }


def praat_avqi_terms(joined):
    """AVQI's six measures of a signal that is already joined, so less than its script does."""
    cepstrogram = call(joined, "To PowerCepstrogram", 60, 0.002, 5000, 50)
    cpps = call(cepstrogram, "Get CPPS", *_SMOOTHING_AND_PEAK, 0.001, 0, "Straight", "Robust")
    spectrum = call(joined, "To Ltas", 1)
    slope, tilt = (
        call(each, "Get slope", 0, 1000, 1000, 10_000, "energy")
        for each in (spectrum, call(spectrum, "Compute trend line", 1, 10_000))
    )
    pulses = call(joined, "To PointProcess (periodic, cc)", 50, 400)
    shimmers = [
        call([joined, pulses], f"Get shimmer ({kind})", 0, 0, 0.0001, 0.02, 1.3, 1.6)
        for kind in ("local", "local_dB")
    ]
    pitch = joined.to_pitch_cc(pitch_floor=75, pitch_ceiling=600)
    marks = call([joined, pitch], "To PointProcess (cc)")
    report = call([joined, pitch, marks], "Voice report", 0, 0, 75, 600, 1.3, 1.6, 0.03, 0.45)
    return cpps, slope, tilt, *shimmers, report


if __name__ == "__main__":
    print(praat_measures(parselmouth.Sound(sys.argv[1]).resample(16_000)))
