import shutil

import huggingface_hub
import pytest
from typer.testing import CliRunner

from voxscreen.acoustics.encoder import weights
from voxscreen.cli.main import app


@pytest.fixture
def fetched(encoder):
    return weights.weights_path()


@pytest.fixture
def folder(fetched, tmp_path, monkeypatch):
    """An operator's folder, on a machine with no network."""

    def unreachable(*arguments, **options):
        raise ConnectionError

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", unreachable)
    monkeypatch.setenv(weights.FOLDER_VARIABLE, str(tmp_path / "encoder"))
    yield tmp_path / "encoder"
    shutil.rmtree(tmp_path / "encoder", ignore_errors=True)


def fetch(*arguments):
    return CliRunner().invoke(app(), ["fetch-encoder", *arguments])


def test_a_copied_folder_needs_no_network_and_a_changed_byte_is_noticed(fetched, folder):
    assert weights.load_encoder() is None
    copy = shutil.copytree(fetched.parent, folder) / fetched.name
    assert fetch().exit_code == 0
    with copy.open("r+b") as file:
        file.seek(20_000_000)
        file.write(b"other")
    assert weights.load_encoder() is None
    with copy.open("r+b") as file:
        file.truncate(1000)
    assert weights.load_encoder() is None


def test_a_failed_fetch_names_its_cause_and_leaves_nothing(folder, tmp_path):
    assert "Cannot download the speech encoder" in str(fetch().exception)
    (tmp_path / "model.safetensors").write_bytes(b"another model")
    assert "whose SHA-256 is 8aa76ab2" in str(fetch("--from", str(tmp_path / "model.safetensors")).exception)
    assert not list(folder.iterdir())


def test_the_published_file_gives_the_same_graph_each_time(fetched, folder):
    published = huggingface_hub.try_to_load_from_cache(
        weights.REPOSITORY, "model.safetensors", revision=weights.REVISION
    )
    if not published:
        pytest.skip("needs the hub's own cache")
    assert fetch("--from", published).exit_code == 0
    assert weights.load_encoder()
    assert weights.weights_path().read_bytes() == fetched.read_bytes()
