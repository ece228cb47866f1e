"""How closely AVQI and ABI agree with Praat's, and how well ABI ranks rated breathiness.

    python -m benchmarks.indices ../shared/corpora

AVQI is compared with the published script's results in avqi-reference.csv, and ABI with the same steps taken
in Parselmouth. The even rows were used in developing the indices, so the odd ones are reported.
"""

import argparse
import csv
import re
from pathlib import Path

import numpy as np
import parselmouth
from parselmouth.praat import call
from scipy.stats import spearmanr

from voxscreen.acoustics.extraction import extract
from voxscreen.training.manifests.reading import read_manifests


def praat_joined(speech, vowel):
    rate_hz = speech.sampling_frequency
    speech, vowel = (
        call(s, "Filter (stop Hann band)", 0, 34, 0.1) for s in (speech, vowel.resample(rate_hz))
    )
    grid = call(speech, "To TextGrid (silences)", 50, 0.003, -25, 0.1, 0.1, "silence", "sounding")
    parts = call([speech, grid], "Extract intervals where", 1, False, "is equal to", "sounding")
    loud = call(parts, "Concatenate")
    pieces = [loud.extract_part(start, start + 0.03) for start in np.arange(0, loud.duration - 0.06, 0.03)]
    kept = [
        piece
        for piece in pieces
        if piece.get_power() > 0.3 * loud.get_power()
        and call(call(piece, "To PointProcess (zeroes)", 1, True, True), "Get number of points") < 90
    ]
    last = vowel.extract_part(max(vowel.duration - 3, 0), vowel.duration)
    return parselmouth.Sound(np.concatenate([part.values[0] for part in (*kept, last)]), rate_hz)


def praat_frame_terms(frame):
    """Hfno, HNR-D and H1 less H2."""
    spectrum = call(frame.to_spectrum(), "To Ltas (1-to-1)")
    call(spectrum, "Formula", f"self - {call(spectrum, 'Get minimum', 0, 10_000, 'None')}")
    low, high = (call(spectrum, "Get mean", *band, "energy") for band in ((0, 6000), (6000, 10_000)))
    cepstrum = call(call(frame, "To PowerCepstrogram", 61, 0.002, 5000, 50), "To PowerCepstrum (slice)", 0.05)
    flat = call(cepstrum, "Subtract trend", 0.001, 0, "Straight", "Robust")
    near_hz = 1 / call(flat, "Get quefrency of peak", 60, 400, "Parabolic")
    f0_hz = call(spectrum, "Get frequency of maximum", near_hz - 20, near_hz + 20, "None")
    lines_hz = f0_hz * np.arange(np.ceil(500 / f0_hz), 1500 // f0_hz + 1)
    first, second, *peaks = (
        call(spectrum, "Get maximum", hz - 20, hz + 20, "None") for hz in (f0_hz, 2 * f0_hz, *lines_hz)
    )
    valleys = [call(spectrum, "Get minimum", hz + 20, hz + f0_hz - 20, "None") for hz in lines_hz[:-1]]
    return low / high, np.mean(peaks) - np.mean(valleys), first - second


def praat_abi(speech, vowel):
    """Of two `parselmouth.Sound`s; NaN for a voice with no pulses."""
    sound = praat_joined(speech, vowel)
    cepstrogram = call(sound, "To PowerCepstrogram", 60, 0.002, 5000, 50)
    cpps = call(
        cepstrogram,
        "Get CPPS",
        False,
        0.01,
        0.001,
        60,
        330,
        0.05,
        "Parabolic",
        0.001,
        0,
        "Straight",
        "Robust",
    )
    pitch = sound.to_pitch(pitch_floor=70, pitch_ceiling=600)
    pulses = call([sound, pitch], "To PointProcess (cc)")
    report = call([sound, pitch, pulses], "Voice report", 0, 0, 70, 600, 1.3, 1.6, 0.03, 0.45)
    jitter, shimmer, shimmer_db, period_sd = (
        float(found[1]) if (found := re.search(rf"{re.escape(name)}: (\d[\d.E-]*)", report)) else np.nan
        for name in ("Jitter (local)", "Shimmer (local)", "Shimmer (local, dB)", "deviation of period")
    )
    gne = call(call(sound, "To Harmonicity (gne)", 500, 4500, 1000, 80), "Get maximum")
    frames = (sound.extract_part(start, start + 0.1) for start in np.arange(0, sound.duration - 0.1, 0.1))
    terms = (cpps, jitter, gne, *np.nanmean(list(map(praat_frame_terms, frames)), axis=0))
    weights = (-0.172, -0.193, -1.283, -0.396, 0.01, 0.017, 1.473, -0.088, -68.295)
    return 2.9257 * (5.0448 + np.dot(weights, (*terms, shimmer_db, shimmer, period_sd)))


def own_index(entry, name):
    # Asked of the vowel's side, which does not run the encoder.
    found = extract(entry.voice.read_bytes(), "voice", entry.speech.read_bytes()).indices
    value = getattr(found, name, None)
    return np.nan if value is None else value


def show(title, ours, theirs):
    gaps = np.abs(np.array(ours) - theirs)
    known = gaps[~np.isnan(gaps)]
    print(
        f"{title}: {len(known)} of {len(gaps)} have both; median difference {np.median(known):.2f}, "
        f"{np.mean(known <= 0.5):.0%} within 0.5, largest {known.max():.2f}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", type=Path)
    corpora = parser.parse_args().corpora
    entries = {entry.recording: entry for entry in read_manifests([corpora / "svd", corpora / "pvqd"])}
    with (corpora / "avqi-reference.csv").open() as file:
        rows = list(csv.DictReader(file))[1::2]
    chosen = [entries[row["recording"]] for row in rows]
    show("AVQI", [own_index(entry, "avqi") for entry in chosen], [float(row["avqi"]) for row in rows])
    theirs = [praat_abi(*(parselmouth.Sound(str(p)) for p in (e.speech, e.voice))) for e in chosen[::2]]
    show("ABI", [own_index(entry, "abi") for entry in chosen[::2]], theirs)
    rated = [entry for entry in entries.values() if entry.breathiness is not None and entry.speech]
    ours = [own_index(entry, "abi") for entry in rated]
    ranked = spearmanr(ours, [entry.breathiness for entry in rated], nan_policy="omit").statistic
    print(f"ABI against rated breathiness: rank correlation {ranked:.2f} on {np.isfinite(ours).sum()}")


if __name__ == "__main__":
    main()
