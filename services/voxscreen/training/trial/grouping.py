"""Splits recordings into groups by any column of their manifests."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from voxscreen.errors import ManifestError
from voxscreen.training.evaluation.groups import AGE_BANDS
from voxscreen.training.manifests.dialect import is_empty, spelling, words
from voxscreen.training.manifests.entries import Entry
from voxscreen.training.manifests.sheets import ENCODING_REMEDY, escaped, is_decoded

Groups = dict[str, NDArray[np.bool_]]

NOT_GIVEN = "not given"
_MOST_GROUPS = 50
# With more different numbers than this, a column is a measurement and not a code.
_MOST_CODES = 10


def groups_by(entries: Sequence[Entry], column: str) -> Groups:
    """Every recording is in a group, and in several only if it has several diagnoses."""
    named = [[words(name) for name in names if not is_empty(name)] for names in _names(entries, column)]
    spelled = {name.casefold(): name for names in reversed(named) for name in names}
    if len(spelled) > _MOST_CODES and all(re.fullmatch(r"[+-]?\d+([.,]\d+)?", name) for name in spelled):
        groups = _quarters(
            np.array([float(names[0].replace(",", ".")) if names else np.nan for names in named])
        )
    elif len(spelled) > _MOST_GROUPS and spelling(column) != "diagnoses":
        raise ManifestError(
            f"--by {column} would make {len(spelled)} groups, and the most is {_MOST_GROUPS}."
        )
    else:
        order = (
            [band for band in AGE_BANDS if band in spelled] if spelling(column) == "age" else sorted(spelled)
        )
        groups = {
            spelled[key]: np.array([key in map(str.casefold, names) for names in named]) for key in order
        }
    groups[NOT_GIVEN] = np.array([not names for names in named]) | groups.get(NOT_GIVEN, False)
    return {name: members for name, members in groups.items() if members.any()}


def _names(entries: Sequence[Entry], column: str) -> list[Sequence[str]]:
    match wanted := spelling(column):
        case "corpus" if not any(spelling(header) == wanted for e in entries for header in e.cells):
            return [[entry.corpus] for entry in entries]
        case "sex":
            return [[entry.sex or ""] for entry in entries]
        case "age":
            bands = AGE_BANDS.items()
            return [
                [b for b, (low, high) in bands if e.age is not None and low <= e.age < high] for e in entries
            ]
        case "diagnoses":
            return [entry.diagnoses for entry in entries]
    headers = list({header: None for entry in entries for header in entry.cells})
    if not (matching := [header for header in headers if spelling(header) == wanted]):
        raise ManifestError(
            escaped(f"--by {column}: no manifest has that column. They have {', '.join(headers)}.")
        )
    names: list[Sequence[str]] = [
        [e.cells[header] for header in matching if header in e.cells][:1] for e in entries
    ]
    if not all(is_decoded(name) for own in names for name in own):
        raise ManifestError(f"--by {column}: the column is not Unicode text. {ENCODING_REMEDY}")
    return names


def _quarters(values: NDArray[np.float64]) -> Groups:
    edges = np.unique(np.nanquantile(values, [0.25, 0.5, 0.75, 1], method="inverted_cdf"))
    groups = ((low < values) & (values <= high) for low, high in pairwise([-np.inf, *edges]))
    return {f"{values[members].min():.10g} to {values[members].max():.10g}": members for members in groups}
