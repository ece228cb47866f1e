import gc
import os
from pathlib import Path

import pytest
from hypothesis import settings

pytest_plugins = ["tests.support.fixtures"]

gc.set_threshold(20_000)
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The compose shape and the browser take long to start, and the corpora take long to read."""
    for item in items:
        chosen = item.callspec.params.values() if hasattr(item, "callspec") else ()
        names = {*getattr(item, "fixturenames", ()), *(value for value in chosen if isinstance(value, str))}
        if names & {"composed", "chromium", "shared"}:
            item.add_marker("slow")
        if "chromium" in names:
            item.add_marker("browser")
        elif names & {"composed", "embedded"}:
            item.add_marker("served")


@pytest.fixture(scope="session")
def shared():
    """The folder of real corpora and sample files, which only some checkouts have beside them."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "corpora").is_dir():
        pytest.skip("needs the real recordings in ../shared")
    return folder


@pytest.fixture(scope="session")
def encoder():
    """The real speech encoder's weights, which `make test` fetches."""
    from voxscreen.acoustics.encoder.weights import load_encoder

    if (weights := load_encoder()) is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs `voxscreen fetch-encoder`")
    return weights
