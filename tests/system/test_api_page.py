import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support import sounds
from tests.support.clinic import PASSWORD
from tests.support.deployment import environment


@pytest.mark.skipif(not (shutil.which("curl") and shutil.which("jq")), reason="needs curl and jq")
def test_the_curl_examples_run_as_printed(embedded, tmp_path):
    page = (Path(__file__).parents[2] / "docs/api.md").read_text()
    script = "\n".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL))
    (tmp_path / "ah.wav").write_bytes(sounds.voice())
    (tmp_path / "egg.wav").write_bytes(sounds.egg())
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script.replace("admin@clinic.example", embedded.admin.email)],
        env=environment() | {"URL": embedded.url, "ADMIN_PASSWORD": PASSWORD, "PASSWORD": PASSWORD},
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    (message,) = json.loads(done.stdout[done.stdout.rindex('{"items"') :])["items"]
    assert message["message"] == "Please book a visit."
