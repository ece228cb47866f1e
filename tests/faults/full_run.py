"""`make faults`. The file's name keeps it out of `make test`."""

import json

import pytest

from tests.faults.fault_run import SHAPES, fault_run


@pytest.mark.timeout(3600)
@pytest.mark.parametrize("shape", SHAPES)
def test_a_thousand_uploads_through_fifty_faults(shape, tmp_path):
    print(json.dumps(fault_run(shape, tmp_path, uploads=1000, faults=50), indent=2))
