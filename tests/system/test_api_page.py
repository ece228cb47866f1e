import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support import sounds
from tests.support.clinic import PASSWORD
from tests.support.deployment import environment
from tests.support.service_clients import add_client
from voxscreen.runtime.fields import now


@pytest.mark.skipif(not (shutil.which("curl") and shutil.which("jq")), reason="needs curl and jq")
def test_the_curl_examples_run_as_printed(embedded, tmp_path):
    page = (Path(__file__).parents[2] / "docs/api.md").read_text()
    script = "\n".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL))
    (tmp_path / "ah.wav").write_bytes(sounds.voice())
    (tmp_path / "egg.wav").write_bytes(sounds.egg())
    client = add_client(embedded)
    given = {"URL": embedded.url, "ADMIN_PASSWORD": PASSWORD, "PASSWORD": PASSWORD}
    given |= {"CLIENT_ID": client["client_id"], "CLIENT_SECRET": client["client_secret"]}
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script.replace("admin@clinic.example", embedded.admin.email)],
        env=environment() | given | {"SINCE": f"{now():%FT%TZ}"},
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    replies = subprocess.run(
        ["jq", "--slurp", "."], input=done.stdout, capture_output=True, text=True, check=True
    )
    *_, messages, enrolled, found, bundle = json.loads(replies.stdout)
    assert [message["message"] for message in messages["items"]] == ["Please book a visit."]
    assert [patient["id"] for patient in found["items"]] == [enrolled["id"]]
    assert bundle["entry"][0]["resource"]["status"] == "final"
