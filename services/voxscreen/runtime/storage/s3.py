"""The object store on S3 or MinIO."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from voxscreen.errors import Unavailable
from voxscreen.runtime.settings import Settings
from voxscreen.runtime.storage.objects import MissingObject


@contextmanager
def _reaching(key: str = "") -> Iterator[None]:
    try:
        yield
    except ClientError as error:
        code = error.response["Error"]["Code"]
        if code == "NoSuchKey":
            raise MissingObject(key) from None
        raise Unavailable(f"the object store (VOXSCREEN_S3_BUCKET) answered {code}") from error
    except BotoCoreError as error:
        raise Unavailable(f"the object store is unavailable: {type(error).__name__}") from error


class S3Store:
    def __init__(self, settings: Settings, bucket: str) -> None:
        self._bucket = bucket
        secret = settings.s3_secret_key if settings.s3_access_key else None
        self._client = boto3.client(
            "s3",
            endpoint_url=settings.s3_endpoint_url,
            region_name=settings.s3_region,
            # With no keys given, boto3 follows the usual AWS credential chain.
            aws_access_key_id=settings.s3_access_key,
            aws_secret_access_key=secret.get_secret_value() if secret else None,
            # Callers retry for themselves, and an upload should hear of an outage within seconds.
            config=Config(
                connect_timeout=2,
                read_timeout=10,
                retries={"total_max_attempts": 2, "mode": "standard"},
                max_pool_connections=32,
                # The request's signature covers the body, and scoring and backups check its SHA-256.
                request_checksum_calculation="when_required",
                response_checksum_validation="when_required",
                parameter_validation=False,
            ),
        )
        chosen = settings.s3_encryption
        self._encryption: dict[str, Any] = {} if chosen == "bucket" else {"ServerSideEncryption": chosen}

    def prepare(self) -> None:
        with _reaching():
            try:
                self._client.head_bucket(Bucket=self._bucket)
            except ClientError as error:
                if error.response["Error"]["Code"] != "404":
                    raise
                region = self._client.meta.region_name
                place: dict[str, Any] = {"CreateBucketConfiguration": {"LocationConstraint": region}}
                self._client.create_bucket(Bucket=self._bucket, **({} if region == "us-east-1" else place))

    def check(self) -> None:
        with _reaching():
            self._client.head_bucket(Bucket=self._bucket)

    def put(self, key: str, data: bytes) -> None:
        with _reaching():
            self._client.put_object(Bucket=self._bucket, Key=key, Body=data, **self._encryption)

    def get(self, key: str) -> bytes:
        with _reaching(key):
            return self._client.get_object(Bucket=self._bucket, Key=key)["Body"].read()

    def delete(self, key: str) -> None:
        with _reaching():
            self._client.delete_object(Bucket=self._bucket, Key=key)
