"""Settings, from VOXSCREEN_* environment variables and from files in the secrets folder."""

import os
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    HttpUrl,
    IPvAnyNetwork,
    PositiveInt,
    SecretStr,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict
from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from voxscreen.errors import SettingsError
from voxscreen.runtime.fields import Email

PREFIX = "VOXSCREEN_"


def _split(value: object) -> object:
    return [item.strip() for item in value.split(",") if item.strip()] if isinstance(value, str) else value


def _web_address(value: str) -> str:
    return str(HttpUrl(value)).rstrip("/")


def _issuer(value: str) -> str:
    """Kept letter for letter, since tokens are compared with it."""
    url = HttpUrl(value)
    if url.scheme != "https" and url.host not in ("localhost", "127.0.0.1", "[::1]"):
        raise ValueError("use https, unless the provider is on this machine")
    if "/.well-known/" in value:
        raise ValueError("give the issuer, which is the part before /.well-known/")
    return value


Port = Annotated[int, Field(ge=1, le=65535)]
Seconds = Annotated[float, Field(gt=0, le=366 * 24 * 3600)]
WebAddress = Annotated[str, AfterValidator(_web_address)]
Key = Annotated[SecretStr, Field(min_length=32)]
COMMA_SEPARATED = BeforeValidator(_split)


class Settings(BaseSettings):
    """docs/settings.md describes each of these."""

    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True, extra="ignore")

    data_dir: Path = Path("voxscreen-data")
    secrets_dir: Path | None = None
    keys_dir: Path | None = None

    host: str = "127.0.0.1"
    port: Port = 8000
    metrics_port: Port | None = None
    public_url: WebAddress | None = None
    data_manager_url: WebAddress | None = None
    trusted_proxies: Annotated[list[IPvAnyNetwork], NoDecode, COMMA_SEPARATED] = []
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    database_url: SecretStr | None = None
    database_user: str | None = None
    database_password: SecretStr | None = None

    s3_bucket: str | None = None
    s3_endpoint_url: WebAddress | None = None
    s3_region: str | None = None
    s3_access_key: str | None = None
    s3_secret_key: SecretStr | None = None
    s3_encryption: Literal["AES256", "aws:kms", "bucket"] = "AES256"

    smtp_host: str | None = None
    smtp_port: Port = 587
    smtp_security: Literal["starttls", "tls", "none"] = "starttls"
    smtp_user: str | None = None
    smtp_password: SecretStr | None = None
    mail_from: Email | None = None
    mail_trap: bool = False
    webhook_allowed_hosts: Annotated[list[str], NoDecode, COMMA_SEPARATED] = []
    # Apart from the webhooks', or a patient could have the notifier call the clinic's own systems.
    push_allowed_hosts: Annotated[list[str], NoDecode, COMMA_SEPARATED] = []
    digest_hour_utc: Annotated[int, Field(ge=0, le=23)] = 7
    escalate_after_s: Seconds = 24 * 3600
    escalate_urgent_after_s: Seconds = 3600

    token_keys: Annotated[list[Key], NoDecode, COMMA_SEPARATED] = []
    gateway_keys: Annotated[list[Key], NoDecode, COMMA_SEPARATED] = []
    sealing_keys: Annotated[list[Key], NoDecode, COMMA_SEPARATED] = []
    require_second_factor: bool = False
    local_login: bool = True
    oidc_issuer: Annotated[str, AfterValidator(_issuer)] | None = None
    oidc_client_id: str | None = None
    oidc_client_secret: SecretStr | None = None
    oidc_name: Annotated[str, Field(max_length=60)] = "your work account"
    oidc_trusted_domains: Annotated[list[str], NoDecode, COMMA_SEPARATED] = []
    oidc_second_factor: Annotated[list[str], NoDecode, COMMA_SEPARATED] = ["mfa"]
    pairing_code_lifetime_s: Seconds = 1800
    uploads_per_minute: PositiveInt = 30

    backup_passphrase: SecretStr | None = None
    backup_recipients: Annotated[list[str], NoDecode, COMMA_SEPARATED] = []
    backup_identity: SecretStr | None = None

    sentences: Annotated[str, Field(max_length=2000)] | None = None

    model: Path | None = None
    helpers: PositiveInt = 2
    helper_timeout_s: Seconds = 15
    helper_memory_mb: Annotated[int, Field(ge=128)] = 1024
    audio_retention_days: Annotated[float, Field(gt=0, le=36_600)] | None = None
    orphan_grace_s: Seconds = 3600
    chore_interval_s: Seconds = 30

    @field_validator("database_url")
    @classmethod
    def _is_postgresql(cls, value: SecretStr | None) -> SecretStr | None:
        try:
            if value is None or make_url(value.get_secret_value()).get_backend_name() in _POSTGRESQL:
                return value
        except (ArgumentError, ValueError):
            pass
        raise ValueError("use postgresql://USER@HOST:PORT/NAME, or leave it unset for SQLite")

    @model_validator(mode="after")
    def _come_in_pairs(self) -> Self:
        for given, needed in _NEEDS:
            if getattr(self, given) and not getattr(self, needed):
                raise ValueError(f"{PREFIX}{given.upper()} is set, so {PREFIX}{needed.upper()} must be too")
        if not self.local_login and not self.oidc_issuer:
            raise ValueError(f"{PREFIX}LOCAL_LOGIN is false, so {PREFIX}OIDC_ISSUER must be set")
        return self

    @property
    def database(self) -> URL:
        if self.database_url is None:
            return URL.create("sqlite", database=str(self.data_dir.absolute() / "voxscreen.sqlite"))
        url = make_url(self.database_url.get_secret_value()).set("postgresql+psycopg", self.database_user)
        return url.set(password=self.database_password.get_secret_value()) if self.database_password else url

    @property
    def site(self) -> str:
        """The address in pairing links, mail and webhooks."""
        return self.public_url or f"http://127.0.0.1:{self.port}"


_POSTGRESQL = ("postgresql", "postgres")
_NEEDS = (
    ("s3_access_key", "s3_secret_key"),
    ("s3_endpoint_url", "s3_bucket"),
    ("smtp_user", "smtp_password"),
    ("oidc_issuer", "oidc_client_id"),
    ("oidc_client_id", "oidc_issuer"),
)


def _refuse_misspellings() -> None:
    """A misspelt safeguard would otherwise be silently off. Unrelated names are left alone."""
    known = [name.upper() for name in Settings.model_fields]
    for name in (name.removeprefix(PREFIX) for name in os.environ if name.startswith(PREFIX)):
        if name not in known and (close := get_close_matches(name, known, n=1, cutoff=0.88)):
            raise SettingsError(f"{PREFIX}{name} is not a setting. Did you mean {PREFIX}{close[0]}?")


def load_settings(**options: Any) -> Settings:
    """Reads the settings. Command-line options that were given win over the environment."""
    _refuse_misspellings()
    secrets_dir = os.environ.get(f"{PREFIX}SECRETS_DIR") or None
    if secrets_dir and not Path(secrets_dir).is_dir():
        raise SettingsError(f"{PREFIX}SECRETS_DIR: {secrets_dir} is not a folder")
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    try:
        return Settings(_secrets_dir=secrets_dir, **given)
    except ValidationError as error:
        # The value itself stays out of the message: it may be a secret.
        causes = [
            f"{PREFIX}{str(fault['loc'][0]).upper()}: {fault['msg']}" if fault["loc"] else fault["msg"]
            for fault in error.errors()
        ]
        raise SettingsError("; ".join(causes).replace("Value error, ", "")) from None
