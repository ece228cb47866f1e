"""The options that the commands about recordings share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from voxscreen.errors import VoxscreenError

if TYPE_CHECKING:
    from voxscreen.training.manifests.dialect import Dialect

_PANEL = "For a manifest that is ambiguous"

Manifests = Annotated[
    list[Path],
    typer.Argument(metavar="MANIFEST...", help="CSV files or workbooks, or the unzipped SVD download."),
]
Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="NAME=HEADER",
        help="Where a column is, as in speaker=Case.",
        rich_help_panel=_PANEL,
    ),
]
Labels = Annotated[
    list[str] | None,
    typer.Option(
        "--label", metavar="VALUE=LABEL", help="What a label means, as in 0=healthy.", rich_help_panel=_PANEL
    ),
]
SexCodes = Annotated[
    list[str] | None,
    typer.Option("--sex-code", metavar="VALUE=SEX", help="Likewise, as in 2=female.", rich_help_panel=_PANEL),
]
Encoding = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="A CSV file's code page, such as cp1252.", rich_help_panel=_PANEL),
]
Sheet = Annotated[
    str | None, typer.Option(metavar="NAME", help="A workbook's sheet.", rich_help_panel=_PANEL)
]


def dialect(columns: Columns, labels: Labels, sexes: SexCodes, encoding: Encoding, sheet: Sheet) -> "Dialect":
    from voxscreen.training.manifests.dialect import Dialect

    return Dialect(
        columns={name.casefold(): header for name, header in _pairs("--column", columns).items()},
        labels={value: label.casefold() for value, label in _pairs("--label", labels).items()},
        sexes={value: sex.casefold() for value, sex in _pairs("--sex-code", sexes).items()},
        encoding=encoding,
        sheet=sheet,
    )


def share(text: str) -> float:
    """Reads 5% or 0.05. A bare 5 or 1 could be either, and is refused with what else is out of range."""
    value = float(text.removesuffix("%").replace(",", ".")) / (100 if text.endswith("%") else 1)
    if not 0 < value < 1:
        raise typer.BadParameter("Give a share above 0 and below 1, as in 5% or 0.05.")
    return value


def _pairs(option: str, given: list[str] | None) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for pair in given or ():
        # Our own word holds no equals sign, and the manifest's may.
        name, sign, value = map(
            str.strip, pair.partition("=") if option == "--column" else pair.rpartition("=")
        )
        if not sign:
            raise VoxscreenError(f"{option} takes two words joined by =, and {pair!r} has none.")
        if pairs.setdefault(name, value) != value:
            raise VoxscreenError(f"{option} gives {name!r} two meanings.")
    return pairs
