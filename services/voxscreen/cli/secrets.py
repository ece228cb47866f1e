"""`voxscreen secrets`: random secrets for a first start, and rotation of the signing keys."""

import base64
import os
from typing import Annotated

import typer

from voxscreen.cli.options import DataDir

app = typer.Typer(no_args_is_help=True, help="Create secrets, and rotate the signing keys.")


@app.command()
def create(data_dir: DataDir = None) -> None:
    """Create whichever signing keys and servers' passwords do not exist yet."""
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
    typer.echo("The secrets are in place.")


@app.command()
def rotate(
    data_dir: DataDir = None,
    revoke: Annotated[
        bool, typer.Option("--revoke", help="Stop trusting the old keys at once, after a leak.")
    ] = False,
) -> None:
    """Sign with new keys from now on. Running services follow, and nobody is logged out."""
    from voxscreen.runtime.keys import rotate_keys
    from voxscreen.runtime.settings import load_settings

    rotate_keys(load_settings(data_dir=data_dir), keep_previous=not revoke)
    typer.echo("The signing keys are rotated.")
