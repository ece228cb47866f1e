"""Results as tables. The page, the terminal and the JSON all show these same ones."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple


class Estimate(NamedTuple):
    """A value and its 95% interval."""

    value: float
    low: float
    high: float


Cell = float | Estimate


class Column(NamedTuple):
    key: str
    title: str
    form: Literal["count", "score", "share", "score_change", "share_change"] = "score"

    def show(self, cell: Cell) -> tuple[str, str]:
        """The value and its interval as text; the second is empty where there is none."""
        if not isinstance(cell, Estimate):
            return self._text(cell), ""
        to = " to " if self.form.endswith("change") else "–"
        interval = "" if math.isnan(cell.low) else f"{self._text(cell.low)}{to}{self._text(cell.high)}"
        return self._text(cell.value), interval

    def _text(self, value: float) -> str:
        return "–" if math.isnan(value) else format(value, _FORMATS[self.form])


_FORMATS = {"count": ",.0f", "score": ".3f", "share": ".1%", "score_change": "+z.3f", "share_change": "+z.1%"}


@dataclass(frozen=True)
class Table:
    key: str
    title: str
    note: str
    needs: str
    """Completes "Not measured: this needs …", which stands in for a table with no results."""
    row_title: str
    columns: Sequence[Column]
    rows: Mapping[str, Mapping[str, Cell]]

    @property
    def has_results(self) -> bool:
        results = [column.key for column in self.columns if column.form != "count"]
        results = results or [column.key for column in self.columns]
        return any(not math.isnan(value_of(row[key])) for row in self.rows.values() for key in results)

    def as_json(self) -> dict[str, dict[str, Any]]:
        return {name: self._row_as_json(row) for name, row in self.rows.items()}

    def _row_as_json(self, row: Mapping[str, Cell]) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        for column in self.columns:
            cell = row[column.key]
            fields[column.key] = None if math.isnan(value_of(cell)) else round(value_of(cell), 4)
            if isinstance(cell, Estimate):
                interval = None if math.isnan(cell.low) else [round(cell.low, 4), round(cell.high, 4)]
                fields[f"{column.key}_interval"] = interval
        return fields


def value_of(cell: Cell) -> float:
    return cell.value if isinstance(cell, Estimate) else cell
