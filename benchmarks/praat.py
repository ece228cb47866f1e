"""Praat's five reference measures. As a script, it is the peer of `voxscreen analyze FILE`."""

import sys

import parselmouth
from parselmouth.praat import call


def praat_measures(sound):
    """The reference: Praat's five measures of a `parselmouth.Sound`, NaN where it has none."""
    pitch = sound.to_pitch_cc(pitch_floor=60, pitch_ceiling=600)
    pulses = call([sound, pitch], "To PointProcess (cc)")
    cepstrogram = call(sound, "To PowerCepstrogram", 60, 0.002, 5000, 50)
    smoothing_and_peak = (False, 0.01, 0.001, 60, 330, 0.05, "Parabolic")
    return {
        "f0_hz": call(pitch, "Get mean", 0, 0, "Hertz"),
        "jitter_local_pct": 100 * call(pulses, "Get jitter (local)", 0, 0, 0.0001, 0.02, 1.3),
        "shimmer_local_pct": 100 * call([sound, pulses], "Get shimmer (local)", 0, 0, 0.0001, 0.02, 1.3, 1.6),
        "hnr_db": call(sound.to_harmonicity_cc(minimum_pitch=60), "Get mean", 0, 0),
        "cpps_db": call(cepstrogram, "Get CPPS", *smoothing_and_peak, 0.001, 0, "Straight", "Robust"),
    }


if __name__ == "__main__":
    print(praat_measures(parselmouth.Sound(sys.argv[1])))
