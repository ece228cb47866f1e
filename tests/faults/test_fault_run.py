import pytest

from tests.faults.fault_run import SHAPES, fault_run


@pytest.mark.slow
@pytest.mark.timeout(600)
@pytest.mark.parametrize("shape", SHAPES)
def test_one_round_of_faults_loses_nothing(shape, tmp_path):
    figures = fault_run(shape, tmp_path, uploads=16, faults=4)
    assert figures["attempts_turned_away"], "no fault got in an upload's way"
