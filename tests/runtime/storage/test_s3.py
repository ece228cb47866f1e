"""The store against a real MinIO."""

import base64
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import boto3
import pytest

from tests.support.compose_file import program
from tests.support.deployment import Process, answers, environment, eventually, free_port
from voxscreen.errors import Unavailable
from voxscreen.runtime.settings import Settings
from voxscreen.runtime.storage.objects import DamagedObject, MissingObject, new_object_key, open_store

USER, SECRET = "tester", "a-secret-for-this-test"


class Minio(Process):
    def __init__(self, folder):
        self.data, port = folder / "data", free_port()
        self.url = f"http://127.0.0.1:{port}"
        command = [
            program("minio"),
            "server",
            self.data,
            f"--address=127.0.0.1:{port}",
            f"--certs-dir={folder}/certs",
        ]
        account = {
            "MINIO_ROOT_USER": USER,
            "MINIO_ROOT_PASSWORD": SECRET,
            "MINIO_BROWSER": "off",
            "MINIO_UPDATE": "off",
        }
        super().__init__(command, environment() | account, folder / "minio.log")

    def start_with_a_new_key(self):
        self.stop()
        self.env["MINIO_KMS_SECRET_KEY"] = f"key:{base64.b64encode(os.urandom(32)).decode()}"
        self.start()
        self.wait_until(lambda: answers(f"{self.url}/minio/health/cluster"))

    def store(self, bucket, **account):
        return open_store(
            Settings(s3_endpoint_url=self.url, s3_bucket=bucket, s3_region="us-east-1", **account)
        )


@pytest.fixture(scope="module")
def minio(tmp_path_factory):
    server = Minio(tmp_path_factory.mktemp("minio"))
    server.start_with_a_new_key()
    yield server
    server.stop()


@pytest.fixture
def store(minio):
    store = minio.store("bucket", s3_access_key=USER, s3_secret_key=SECRET)
    store.prepare()
    return store


def stored(store, size_bytes=1000):
    key, data = new_object_key(), os.urandom(size_bytes)
    store.put(key, data)
    return key, data


@pytest.mark.parametrize(
    ("size_bytes", "name", "place"),
    [(1000, "xl.meta", 0.1), (1000, "xl.meta", 0.9), (3 * 2**20, "part.1", 0), (3 * 2**20, "part.1", 0.9)],
)
def test_damage_is_the_objects_fault_and_no_outage(minio, store, size_bytes, name, place):
    (key, _), (sound_key, data) = stored(store, size_bytes), stored(store, size_bytes)
    (file,) = (minio.data / "bucket" / key).rglob(name)
    with file.open("r+b") as damaged:
        damaged.seek(int(place * file.stat().st_size))
        damaged.write(b"damage" * 4)
    with pytest.raises(MissingObject):
        store.get(key)
    assert store.get(sound_key) == data


def test_an_object_under_a_lost_key_is_damaged(minio, store):
    key, _ = stored(store)
    minio.start_with_a_new_key()
    with pytest.raises(DamagedObject):
        store.get(key)
    key, data = stored(store)
    assert store.get(key) == data


def test_deleting_leaves_no_version(minio):
    store = minio.store("versioned", s3_access_key=USER, s3_secret_key=SECRET)
    store.prepare()
    client = boto3.Session(USER, SECRET).client("s3", "us-east-1", endpoint_url=minio.url)
    earlier, _ = stored(store)
    client.put_bucket_versioning(Bucket="versioned", VersioningConfiguration={"Status": "Enabled"})
    (key, _), (kept, _) = stored(store), stored(store)
    store.put(key, b"a second version")
    for each in (earlier, key, key):
        store.delete(each)
    left = client.list_object_versions(Bucket="versioned")
    assert [version["Key"] for version in left["Versions"] + left.get("DeleteMarkers", [])] == [kept]


def test_credentials_that_come_after_the_start_are_picked_up(minio, store, tmp_path, monkeypatch):
    key, data = stored(store)
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    for name in ("AWS_SHARED_CREDENTIALS_FILE", "AWS_CONFIG_FILE", "BOTO_CONFIG"):
        monkeypatch.setenv(name, str(tmp_path / name))
    late = minio.store("bucket")
    with pytest.raises(Unavailable, match="NoCredentials"):
        late.get(key)
    credentials = f"[default]\naws_access_key_id={USER}\naws_secret_access_key={SECRET}\n"
    (tmp_path / "AWS_SHARED_CREDENTIALS_FILE").write_text(credentials)

    def read():
        try:
            return late.get(key)
        except Unavailable:
            return None

    assert eventually(read) == data


@pytest.mark.slow
def test_a_crowd_hears_of_a_frozen_store_together(minio, store):
    key, _ = stored(store)

    def refused(_):
        with pytest.raises(Unavailable):
            store.get(key)

    minio.send(signal.SIGSTOP)
    started = time.monotonic()
    try:
        with ThreadPoolExecutor(2) as threads:
            list(threads.map(refused, range(20)))
    finally:
        minio.send(signal.SIGCONT)
    assert time.monotonic() - started < 20
