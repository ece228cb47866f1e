"""The pages' unit tests, which run in Node."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.mark.parametrize("tests", sorted((HERE / "unit").glob("*.test.js")), ids=lambda path: path.name)
def test_in_node(tests):
    if not (shutil.which("node") and (HERE.parents[2] / "node_modules").is_dir()):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Node.js 20 and `npm ci`")
    done = subprocess.run(["node", "--test", tests], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
