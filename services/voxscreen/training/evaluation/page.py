"""An evaluation's results, as JSON and as one HTML page that needs no other file."""

from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Any, NamedTuple

from voxscreen.errors import VoxscreenError
from voxscreen.training.batch import table
from voxscreen.training.batch.running import Screened
from voxscreen.training.evaluation.tables import Table
from voxscreen.training.manifests.entries import Entry
from voxscreen.training.progress import Remark, warn
from voxscreen.training.saving import PathLike


class Chapter(NamedTuple):
    title: str
    introduction: str
    keys: Sequence[str]


class Plot(NamedTuple):
    description: str
    svg: bytes


@dataclass(frozen=True, kw_only=True, repr=False)
class Evaluation:
    entries: Sequence[Entry]
    method: str
    """How each recording was scored, in a sentence."""
    about: Mapping[str, Any]
    """The same for a program."""
    tables: Mapping[str, Table]
    chapters: Sequence[Chapter]
    headlines: Sequence[str]
    """The tables that the terminal shows."""
    plots: Callable[[], Mapping[str, Sequence[Plot]]]
    """Draws those that go under each table."""
    remarks: Sequence[str]
    """What was left out, and why."""
    cautions: Sequence[str] = ()
    """Why the figures cannot be taken as they stand."""
    predictions: Sequence[tuple[Screened, Mapping[str, Any]]] = ()

    @property
    def speakers(self) -> int:
        return len({entry.speaker for entry in self.entries})

    def as_json(self) -> dict[str, Any]:
        return {
            "recordings": len(self.entries),
            "speakers": self.speakers,
            **self.about,
            "cautions": list(self.cautions),
            "remarks": list(self.remarks),
            **{key: each.as_json() if each.has_results else None for key, each in self.tables.items()},
        }

    def as_html(self) -> str:
        from jinja2 import Environment, StrictUndefined

        templates = Environment(
            autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
        )
        templates.filters["base64"] = lambda data: b64encode(data).decode()
        source = files(__package__).joinpath("page.html").read_text(encoding="utf-8")
        corpora = list(dict.fromkeys(entry.corpus for entry in self.entries))
        return templates.from_string(source).render(evaluation=self, corpora=corpora, plots=self.plots())

    def prediction_rows(self) -> list[dict[str, Any]]:
        """One for each recording under each fixed model."""
        return table.table_rows(*self._predictions())

    def write_predictions(self, path: PathLike, remark: Remark = warn) -> None:
        screened, more = self._predictions()
        table.write_csv(screened, path, more, remark)

    def _predictions(self) -> tuple[list[Screened], list[Mapping[str, Any]]]:
        if not self.predictions:
            raise VoxscreenError('Predictions are those of a fixed model. Give one, such as model="bundled".')
        return [screened for screened, _ in self.predictions], [more for _, more in self.predictions]
