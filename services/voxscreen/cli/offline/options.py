"""The options that the commands about recordings share."""

from collections.abc import Callable
from functools import wraps
from inspect import Signature, signature
from pathlib import Path
from typing import Annotated, Any

import typer

from voxscreen.errors import VoxscreenError
from voxscreen.training.manifests.dialect import Dialect

Manifests = Annotated[
    list[Path],
    typer.Argument(metavar="MANIFEST...", help="CSV files or workbooks, or the unzipped SVD download."),
]
Command = Callable[..., None]


def with_dialect(*, labelled: bool = True) -> Callable[[Command], Command]:
    """Gives a command the options of `_dialect` in place of its parameter `dialect`."""
    shared = [p for p in signature(_dialect).parameters.values() if labelled or p.name != "labels"]

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_options(**given: Any) -> None:
            dialect = _dialect(**{p.name: given.pop(p.name) for p in shared})
            command(**given, dialect=dialect)

        parameters = [*(p for p in signature(command).parameters.values() if p.name != "dialect"), *shared]
        with_options.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
        with_options.__annotations__ = {p.name: p.annotation for p in parameters}
        return with_options

    return decorate


def _option(name: str, metavar: str, text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=text, rich_help_panel="For a manifest that is ambiguous")


def _dialect(
    *,
    columns: Annotated[
        list[str] | None, _option("--column", "NAME=HEADER", "Where a column is, as in speaker=Case.")
    ] = None,
    labels: Annotated[
        list[str] | None, _option("--label", "VALUE=LABEL", "What a label means, as in 0=healthy.")
    ] = None,
    sexes: Annotated[
        list[str] | None, _option("--sex-code", "VALUE=SEX", "Likewise, as in 2=female.")
    ] = None,
    encoding: Annotated[
        str | None, _option("--encoding", "NAME", "A CSV file's code page, such as cp1252.")
    ] = None,
    sheet: Annotated[str | None, _option("--sheet", "NAME", "A workbook's sheet.")] = None,
) -> Dialect:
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
