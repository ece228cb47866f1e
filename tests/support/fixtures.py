"""Tests share one deployment of each shape, and keep apart by having their own patients."""

import pytest

from tests.support.clinic import Clinic
from tests.support.compose import Composed
from tests.support.deployment import Embedded
from tests.support.privileges import within_privileges  # noqa: F401

IN_PROCESS = pytest.mark.parametrize("clinic", ["in_process"], indirect=True)
SETTINGS = {
    "uploads_per_minute": 6000,
    "webhook_allowed_hosts": "127.0.0.1",
    "chore_interval_s": 0.5,
    "escalate_urgent_after_s": 2,
}


@pytest.fixture(scope="session")
def embedded(tmp_path_factory):
    with Embedded(tmp_path_factory.mktemp("embedded"), **SETTINGS) as deployment:
        yield Clinic(deployment)


@pytest.fixture(scope="session")
def composed(tmp_path_factory):
    with Composed(tmp_path_factory.mktemp("compose"), **SETTINGS) as deployment:
        yield Clinic(deployment)


@pytest.fixture(scope="session")
def in_process(tmp_path_factory):
    """For a rule that needs no deployment. `pytestmark = IN_PROCESS` gives a whole file this `clinic`."""
    from tests.support.in_process import InProcess

    with InProcess(tmp_path_factory.mktemp("in-process"), uploads_per_minute=6000) as deployment:
        yield Clinic(deployment)


@pytest.fixture(params=["embedded", "composed"])
def clinic(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def clinician(clinic):
    """Shared between tests. Take `clinic.new_user()` to have a worklist or an inbox to yourself."""
    if not hasattr(clinic, "clinician"):
        clinic.clinician = clinic.new_user()
    return clinic.clinician


@pytest.fixture
def patient(clinician):
    return clinician.enrol()


@pytest.fixture
def phone(clinician, patient):
    return clinician.pair(patient)
