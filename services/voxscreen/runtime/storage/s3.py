"""The object store on S3 or MinIO."""

import time
from collections.abc import Callable, Generator
from typing import TYPE_CHECKING, Any, TypeVar

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError

from voxscreen.errors import Unavailable
from voxscreen.runtime.outages import Breaker
from voxscreen.runtime.settings import Settings
from voxscreen.runtime.storage.objects import CHUNK_BYTES, DamagedObject, MissingObject, ObjectStore

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

Result = TypeVar("Result")
_FAILURES = (BotoCoreError, ClientError)
_TRIES = 3
_PAUSE_S = 0.2
_REPLY_S, _PROBE_REPLY_S = 8, 3


def _cause(error: Exception) -> str:
    return error.response["Error"]["Code"] if isinstance(error, ClientError) else type(error).__name__


def _unavailable(error: Exception) -> Unavailable:
    return Unavailable(f"the object store (VOXSCREEN_S3_BUCKET) is unavailable: {_cause(error)}")


class S3Store(ObjectStore):
    def __init__(self, settings: Settings, bucket: str) -> None:
        self._settings, self._bucket, self._breaker = settings, bucket, Breaker()
        chosen = settings.s3_encryption
        self._encryption: dict[str, Any] = {} if chosen == "bucket" else {"ServerSideEncryption": chosen}
        self._connect()

    def _connect(self) -> None:
        settings = self._settings
        secret = settings.s3_secret_key if settings.s3_access_key else None
        # With no keys given, boto3 follows the usual AWS credential chain, once for each session.
        session = boto3.Session(settings.s3_access_key, secret.get_secret_value() if secret else None)

        def client(reply_s: float) -> "S3Client":
            config = Config(
                connect_timeout=3,
                read_timeout=reply_s,
                retries={"total_max_attempts": 1, "mode": "standard"},
                max_pool_connections=32,
                # The request's signature covers the body, and scoring and backups check its SHA-256.
                request_checksum_calculation="when_required",
                response_checksum_validation="when_required",
                parameter_validation=False,
            )
            return session.client(
                "s3", settings.s3_region, endpoint_url=settings.s3_endpoint_url, config=config
            )

        self._client, self._prober = client(_REPLY_S), client(_PROBE_REPLY_S)

    def _probe(self) -> None:
        try:
            self._prober.head_bucket(Bucket=self._bucket)
        except _FAILURES as error:
            if not self._settings.s3_access_key and (
                isinstance(error, NoCredentialsError) or _cause(error) == "403"
            ):
                self._connect()
            raise _unavailable(error) from error

    def _try(self, key: str, request: Callable[[], Result]) -> Result:
        """An error's code does not say whose fault it is: MinIO answers 503 for one damaged object.

        So the fault is the object's if it keeps failing while the bucket answers.
        """
        with self._breaker.guarding():
            for tried in range(_TRIES):
                time.sleep(tried * _PAUSE_S)
                try:
                    return request()
                except _FAILURES as error:
                    failure = error
                if _cause(failure) == "NoSuchKey":
                    raise MissingObject(key)
                self._probe()
        if _cause(failure) == "SlowDown":
            raise _unavailable(failure)
        raise DamagedObject(key, _cause(failure))

    def prepare(self) -> None:
        try:
            try:
                self._client.head_bucket(Bucket=self._bucket)
            except ClientError as error:
                if _cause(error) != "404":
                    raise
                region = self._client.meta.region_name
                place: dict[str, Any] = {"CreateBucketConfiguration": {"LocationConstraint": region}}
                self._client.create_bucket(Bucket=self._bucket, **({} if region == "us-east-1" else place))
        except _FAILURES as error:
            raise _unavailable(error) from error

    def check(self) -> None:
        with self._breaker.guarding():
            self._probe()

    def put(self, key: str, data: bytes) -> None:
        try:
            self._try(
                key,
                lambda: self._client.put_object(Bucket=self._bucket, Key=key, Body=data, **self._encryption),
            )
        except DamagedObject as error:
            raise Unavailable(f"the object store takes no new recording: {error}") from None

    def stream(self, key: str) -> Generator[bytes, None, None]:
        done, size, body = 0, None, None

        def read() -> bytes:
            """Goes on from where a broken reply left off."""
            nonlocal size, body
            try:
                if body is None:
                    rest: dict[str, Any] = {"Range": f"bytes={done}-"} if done else {}
                    reply = self._client.get_object(Bucket=self._bucket, Key=key, **rest)
                    size, body = done + reply["ContentLength"], reply["Body"]
                return body.read(CHUNK_BYTES)
            except _FAILURES:
                body = None
                raise

        try:
            while done != size:
                chunk = self._try(key, read)
                done += len(chunk)
                yield chunk
        finally:
            if body is not None and done != size:
                body.close()

    def delete(self, key: str) -> None:
        def every_version() -> None:
            # A bucket with versioning only hides the object behind a marker.
            if self._client.delete_object(Bucket=self._bucket, Key=key).get("DeleteMarker"):
                for page in self._client.get_paginator("list_object_versions").paginate(
                    Bucket=self._bucket, Prefix=key
                ):
                    for kept in (*page.get("Versions", ()), *page.get("DeleteMarkers", ())):
                        if kept["Key"] == key:
                            self._client.delete_object(
                                Bucket=self._bucket, Key=key, VersionId=kept["VersionId"]
                            )

        self._try(key, every_version)
