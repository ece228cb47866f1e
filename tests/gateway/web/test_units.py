"""The pages' unit tests, which run in Node."""

import subprocess
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    "tests", sorted(Path(__file__).parent.glob("unit/*.test.js")), ids=lambda path: path.name
)
def test_in_node(node, tests):
    done = subprocess.run([node, "--test", tests], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
