"""The two published methods as anyone would first write them."""

import librosa
import numpy as np
from skimage.feature import graycomatrix, graycoprops

from voxscreen.acoustics.descriptors import cooccurrence


def cooccurrence_with_librosa(samples, rate_hz):
    """The same windows and the same 16 features as ours."""
    frame = round(cooccurrence.FRAME_S * rate_hz)
    energies = librosa.feature.melspectrogram(
        y=samples,
        sr=rate_hz,
        n_fft=frame,
        hop_length=frame,
        center=False,
        n_mels=24,
        fmin=100,
        fmax=8000,
        htk=True,
    )
    levels = cooccurrence.quantise(energies.T).astype(np.uint8)
    features = []
    for start in range(max(len(levels) - cooccurrence.WINDOW_FRAMES, 0) + 1):
        window = levels[start : start + cooccurrence.WINDOW_FRAMES]
        matrices = graycomatrix(window, [1, 2], [np.pi / 2, 0], levels=cooccurrence.LEVELS, normed=True)
        features.append(
            [graycoprops(matrices, name) for name in ("ASM", "entropy", "contrast", "homogeneity")]
        )
    return np.reshape(features, (len(features), -1))


def csd_by_direct_formula(stretch, *, sigma, length):
    x = stretch[:length].astype(float)
    x = (x - x.mean()) / np.abs(x - x.mean()).max()
    kernel = np.exp(-(np.subtract.outer(x, x) ** 2) / (2 * sigma**2))
    centred = np.array([kernel.diagonal(lag).mean() for lag in range(length)]) - kernel.mean()
    return np.abs(np.fft.rfft(centred))[:50]
