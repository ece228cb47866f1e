import pytest


@pytest.fixture
def clinic(in_process):
    return in_process


@pytest.fixture
def clinician(clinic):
    """With a worklist and an inbox of their own."""
    return clinic.new_user()


@pytest.fixture
def stored(clinic):
    """Lists the audio in the store."""
    return lambda: {path for path in (clinic.deployment.data_dir / "objects").rglob("*") if path.is_file()}
