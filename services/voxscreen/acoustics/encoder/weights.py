"""The encoder's weights: fetched once from the model hub, and then read from disk with no network."""

import hashlib
import os
import tempfile
from functools import lru_cache
from pathlib import Path

from voxscreen.acoustics.encoder.network import Network
from voxscreen.errors import ModelError

REPOSITORY = "facebook/wav2vec2-base-960h"
FOLDER_VARIABLE = "VOXSCREEN_ENCODER_DIR"

REVISION = "22aad52d435eb6dbaf354bdad9b0da84ce7d6156"
_PUBLISHED_SHA256 = "8aa76ab2243c81747a1f832954586bc566090c83a0ac167df6f31f0fa917d74a"
FILE_NAME = "wav2vec2-3.onnx"


def weights_path() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))  # noqa: PTH111 (never raises)
    folder = os.environ.get(FOLDER_VARIABLE) or cache / "voxscreen"
    return Path(folder, FILE_NAME)


def load_encoder() -> Network | None:
    """None if it has not been fetched, or is damaged. A file is checked once."""
    path = weights_path()
    try:
        status = path.stat()
        return _loaded(path, status.st_mtime_ns, status.st_size)
    except OSError:
        return None


def fetch_weights(published: Path | None = None) -> Path:
    """Puts them in place, from the hub or from a copy of its file. Does nothing if they are there."""
    path = weights_path()
    if load_encoder():
        return path
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".fetching-") as folder:
            staged = Path(folder, path.name)
            graph = _graph(published or _download())
            for place, content in ((_digest_path(path), hashlib.sha256(graph).digest()), (path, graph)):
                staged.write_bytes(content)
                # A service that is running never sees half of a file.
                staged.replace(place)
    except OSError as error:
        raise ModelError(f"Cannot put the speech encoder in {path.parent}: {error}.") from error
    return path


@lru_cache(maxsize=1)
def _loaded(path: Path, *_identity: int) -> Network | None:
    return Network(path) if _sha256(path) == _digest_path(path).read_bytes() else None


def _digest_path(path: Path) -> Path:
    return path.with_suffix(".digest")


def _sha256(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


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


def _graph(published: Path) -> bytes:
    from safetensors import safe_open

    from voxscreen.acoustics.encoder.graph import serialised

    if _sha256(published).hex() != _PUBLISHED_SHA256:
        raise ModelError(
            f"{published} is not the model.safetensors of {REPOSITORY}, whose SHA-256 is "
            f"{_PUBLISHED_SHA256}. Delete it and fetch it again."
        )
    with safe_open(published, "numpy") as stored:
        return serialised(lambda name: stored.get_tensor(f"wav2vec2.{name}"))
