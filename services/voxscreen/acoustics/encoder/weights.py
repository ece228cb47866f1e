"""The encoder's weights: fetched once from the model hub, and then mapped from disk with no network."""

import hashlib
import os
import re
import tempfile
from functools import lru_cache
from pathlib import Path

import numpy as np

from voxscreen.acoustics.audio.framing import Samples
from voxscreen.acoustics.encoder.network import LAYERS, Weights
from voxscreen.errors import ModelError

REPOSITORY = "facebook/wav2vec2-base-960h"
FOLDER_VARIABLE = "VOXSCREEN_ENCODER_DIR"

REVISION = "22aad52d435eb6dbaf354bdad9b0da84ce7d6156"
_PUBLISHED_SHA256 = "8aa76ab2243c81747a1f832954586bc566090c83a0ac167df6f31f0fa917d74a"
# Of the tensors that are kept. The published file is four times their size, and unaligned for mapping.
_KEPT_SHA256 = "7b952136df9569f12f8fbb1eae81b06fc39dcc5bf2d8bb9d240414d66e61633c"
_USED = re.compile(
    rf"wav2vec2\.((?:feature_|encoder\.(?:layer_norm|pos_conv_embed|layers\.[0-{LAYERS - 1}]\.)).*)"
)


def weights_path() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))  # noqa: PTH111 (never raises)
    folder = os.environ.get(FOLDER_VARIABLE) or cache / "voxscreen"
    return Path(folder, f"wav2vec2-{_KEPT_SHA256[:12]}.npy")


def load_weights() -> Weights | None:
    """None if they have not been fetched, or are not the pinned ones. A file is checked once."""
    path = weights_path()
    try:
        status = path.stat()
        return _mapped(path, status.st_mtime_ns, status.st_size)
    except (OSError, ValueError, EOFError):
        return None


def fetch_weights(published: Path | None = None) -> Path:
    """Puts them in place, from the hub or from a copy of its file. Does nothing if they are there."""
    path = weights_path()
    if load_weights():
        return path
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".fetching-") as folder:
            staged = Path(folder, path.name)
            np.save(staged, _kept(published or _download()))
            # A service that is running never sees half of the file.
            staged.replace(path)
    except OSError as error:
        raise ModelError(f"Cannot put the speech encoder in {path.parent}: {error}.") from error
    return path


@lru_cache(maxsize=1)
def _mapped(path: Path, *_identity: int) -> Weights | None:
    record = np.asarray(np.lib.format.open_memmap(path, mode="r"))
    if hashlib.sha256(record.data).hexdigest() != _KEPT_SHA256:
        return None
    weights = {name: record[name] for name in record.dtype.names or ()}
    name = "encoder.pos_conv_embed.conv.weight"
    direction, length = weights[f"{name}_v"], weights[f"{name}_g"]
    return weights | {name: direction * (length / np.sqrt(np.square(direction).sum((0, 2), keepdims=True)))}


def _download() -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(REPOSITORY, "model.safetensors", revision=REVISION))
    except Exception as error:
        raise ModelError(
            f"Cannot download the speech encoder {REPOSITORY} ({type(error).__name__}). Check the "
            "connection, or download its model.safetensors elsewhere and give that to "
            "`voxscreen fetch-encoder --from`."
        ) from error


def _kept(published: Path) -> np.ndarray:
    """One record, with a field for each tensor that is used."""
    from safetensors import safe_open

    with published.open("rb") as file:
        if hashlib.file_digest(file, "sha256").hexdigest() != _PUBLISHED_SHA256:
            raise ModelError(
                f"{published} is not the model.safetensors of {REPOSITORY}, whose SHA-256 is "
                f"{_PUBLISHED_SHA256}. Delete it and fetch it again."
            )
    with safe_open(published, "numpy") as stored:
        used = filter(None, map(_USED.fullmatch, sorted(stored.keys())))
        tensors = {found[1]: _taps_first(stored.get_tensor(found[0])) for found in used}
    return np.array(tuple(tensors.values()), [(name, "<f4", value.shape) for name, value in tensors.items()])


def _taps_first(tensor: Samples) -> Samples:
    return tensor.swapaxes(1, 2) if tensor.ndim == 3 else tensor
