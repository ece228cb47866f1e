"""`voxscreen fetch-encoder`: gets the weights that speech is scored with."""

import os
from pathlib import Path
from typing import Annotated

import typer

from voxscreen.cli.terminal import printable
from voxscreen.errors import ModelError


def fetch_encoder(
    published: Annotated[
        Path | None,
        typer.Option(
            "--from",
            exists=True,
            dir_okay=False,
            help="A copy of the hub's model.safetensors, to use instead.",
        ),
    ] = None,
) -> None:
    """Download the speech encoder, into VOXSCREEN_ENCODER_DIR or the user's cache."""
    from voxscreen.acoustics.encoder.weights import fetch_weights

    typer.echo(printable(f"The speech encoder is in {fetch_weights(published)}."))


def fetch_if_missing() -> None:
    """For a command that was given speech. A folder that the operator names is theirs to fill."""
    from voxscreen.acoustics.encoder import weights

    if os.environ.get(weights.FOLDER_VARIABLE) or weights.load_encoder():
        return
    typer.echo(f"Fetching the speech encoder {weights.REPOSITORY} (380 MB, once).", err=True)
    try:
        weights.fetch_weights()
    except ModelError as error:
        typer.echo(printable(f"{error} Speech will not be scored."), err=True)
