"""`make image`: the compose shape with our containers' processes inside the built image.

Each runs as the image's user on its read-only files, with the file's mounts at their real paths. The
network is this machine's loopback. The file's name keeps it out of `make test`.
"""

import json
import os
import shlex
import subprocess
from pathlib import Path

import psutil
import pytest

from tests.support import sounds
from tests.support.clinic import Clinic
from tests.support.compose import Composed
from tests.support.compose_file import SERVICES
from tests.support.deployment import eventually


def buildah(*arguments):
    return subprocess.check_output(["buildah", *arguments], text=True).strip()


class InImage(Composed):
    def __init__(self, folder, root, config):
        super().__init__(folder)
        self._root, self._config = root, config

    def container(self, name, command=None):
        service = self.services[name]
        if service["image"] != "voxscreen":
            return super().container(name, command)
        root = self._root
        steps = [["mount", "--bind", root, root], ["mount", "--bind", "/proc", root / "proc"]]
        steps += [["mount", "--rbind", "/dev", root / "dev"], ["mount", "-t", "tmpfs", "tmpfs", root / "tmp"]]
        for mount in service["volumes"]:
            volume, target = self.loopback.volume(mount["source"]), root / mount["target"].lstrip("/")
            if name == "setup":
                # As Docker does for a new volume.
                os.chown(volume, target.stat().st_uid, target.stat().st_gid)
            target.mkdir(exist_ok=True)
            steps.append(["mount", "-o", "bind,ro" if mount.get("read_only") else "bind", volume, target])
        steps.append(["mount", "-o", "remount,bind,ro", root])

        variables = self.loopback.environment(name, service | {"volumes": ()})
        variables |= {"AWS_EC2_METADATA_DISABLED": "true"}
        inside = ["env", "-i", "-C", self._config["WorkingDir"], *self._config["Env"]]
        inside += [*map("=".join, variables.items()), *(command or service["command"])]
        steps.append(["exec", "chroot", f"--userspec={self._config['User']}", root, *inside])
        script = "\n".join(shlex.join(map(str, step)) for step in steps)
        return ["unshare", "--mount", "sh", "-ec", script], dict(os.environ)


@pytest.fixture
def image():
    container = buildah("from", "--pull-never", "localhost/voxscreen")
    try:
        yield Path(buildah("mount", container)), json.loads(buildah("inspect", container))["OCIv1"]["config"]
    finally:
        buildah("rm", container)


def test_services_from_the_image_decide_an_upload(image, tmp_path):
    with InImage(tmp_path, *image) as deployment:
        for name in SERVICES:
            process = psutil.Process(deployment.processes[name].popen.pid)
            assert process.uids().effective == 10001
            assert "/opt/voxscreen/bin/voxscreen" in process.cmdline()
            port = str(deployment.loopback.port(name, 9100))
            check = [
                word.replace("9100", port) for word in deployment.services[name]["healthcheck"]["test"][1:]
            ]
            command, env = deployment.container(name, check)
            subprocess.run(command, env=env, check=True)

        clinician = Clinic(deployment).new_user()
        patient = clinician.enrol()
        assessment_id = clinician.pair(patient, "phone").upload(voice=sounds.voice(hoarse=True))
        assert clinician.pair(patient, "egg").upload(egg=sounds.egg(hoarse=True)) == assessment_id
        assessment = clinician.settled(assessment_id)
        assert (assessment["channels"], assessment["report"]["outcome"]) == (["voice", "egg"], "pathological")
        assert eventually(lambda: clinician.items("/v1/notifications"))[0]["assessment_id"] == assessment_id

        phone = clinician.pair(clinician.enrol(), "phone")
        report = clinician.settled(phone.upload(voice=sounds.voice(), speech=sounds.speech()))["report"]
        assert report["scores"]["speech"] and report["indices"]["avqi"] and not report["problems"]

        assert "<html" in clinician.get("/record").text
        assert clinician.get(f"/v1/assessments/{assessment_id}/report.pdf").content.startswith(b"%PDF")
        assert deployment.run("backup", "/tmp/clinic.tar", "--plain").returncode == 0
        assert deployment.stop() == 0
