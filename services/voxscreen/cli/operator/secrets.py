"""`voxscreen secrets`: random secrets for a first start, and rotation of the keys."""

import base64
import os
from typing import TYPE_CHECKING, Annotated

import typer

from voxscreen.cli.options import DataDir

if TYPE_CHECKING:
    from voxscreen.runtime.settings import Settings

app = typer.Typer(no_args_is_help=True, help="Create secrets, and rotate the keys.")


def _hand_out(settings: "Settings") -> None:
    """Puts each service's own share in its folder, where one such as `gateway-secrets` is beside ours."""
    from voxscreen.clinic import privileges
    from voxscreen.runtime.keys import key_file, write_secret

    if settings.secrets_dir is None:
        return
    # The gateway comes last, so that the others know a new key before it uses one.
    for service in reversed(privileges.SERVICES):
        if not (folder := settings.secrets_dir.with_name(f"{service}-secrets")).is_dir():
            continue
        owners = {"voxscreen_database_password": settings.database_password}
        if service in privileges.OBJECTS:
            owners["voxscreen_s3_secret_key"] = settings.s3_secret_key
        for name, secret in owners.items():
            if secret:
                write_secret(folder / name, privileges.password(secret, service))
        for purpose in privileges.KEYS.get(service, ()):
            if (file := key_file(settings, purpose)).exists():
                write_secret(folder / purpose, file.read_text())


@app.command()
def create(data_dir: DataDir = None) -> None:
    """Create whichever keys and servers' passwords do not exist yet."""
    from voxscreen.runtime.keys import create_keys, write_secret
    from voxscreen.runtime.settings import load_settings

    # The secrets that complete the other settings may be the very ones about to be made.
    settings = load_settings(data_dir=data_dir, s3_access_key="")
    create_keys(settings)
    if settings.secrets_dir:
        fresh = {
            "voxscreen_database_password": os.urandom(24).hex(),
            "voxscreen_s3_secret_key": os.urandom(20).hex(),
            "minio_kms_secret_key": f"voxscreen:{base64.b64encode(os.urandom(32)).decode()}",
        }
        for name, secret in fresh.items():
            if not (settings.secrets_dir / name).exists():
                # PostgreSQL and MinIO read these as other users. Only containers that need them mount them.
                write_secret(settings.secrets_dir / name, secret, mode=0o644)
        _hand_out(load_settings(data_dir=data_dir))
    typer.echo("The secrets are in place.")


@app.command()
def rotate(
    data_dir: DataDir = None,
    revoke: Annotated[
        bool, typer.Option("--revoke", help="Stop trusting the old signing keys at once, after a leak.")
    ] = False,
) -> None:
    """Use new keys from now on. Running services follow, and nobody is logged out."""
    from voxscreen.runtime.keys import rotate_keys
    from voxscreen.runtime.settings import load_settings

    settings = load_settings(data_dir=data_dir)
    rotate_keys(settings, keep_previous=not revoke)
    _hand_out(settings)
    typer.echo("The keys are rotated.")
