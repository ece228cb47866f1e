"""The report's plots, as SVG."""

import io
import math
import warnings
from collections.abc import Callable, Iterator, Mapping
from functools import partial

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from numpy.typing import NDArray

from voxscreen.training import metrics
from voxscreen.training.evaluation import accuracy
from voxscreen.training.evaluation.cases import Cases
from voxscreen.training.evaluation.page import Plot
from voxscreen.training.evaluation.tables import Estimate, Table, value_of
from voxscreen.training.metrics import Array

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
_BLUE, _VERMILION, _GREEN, _ORANGE, _PURPLE = "#0072b2", "#d55e00", "#009e73", "#e69f00", "#cc79a7"
_GREY, _INK = "#8a949e", "#1c2733"
_OUTCOME_COLOURS = {"healthy": _BLUE, "borderline": _ORANGE, "pathological": _VERMILION, "retake": _GREY}
_RIVALS = {"model": "Model", "cooccurrence": "Co-occurrence", "csd": "CSD", "age": "Age alone"}
_SQUARE, _WIDE = (4.4, 4.0), (8.8, 2.2)


def plots_by_table(cases: Cases, tables: Mapping[str, Table]) -> dict[str, list[Plot]]:
    """The plots that go under each table that has results."""
    found: dict[str, list[Plot]] = {}
    for key, description, draw, size in _planned(cases, tables):
        if tables[key].has_results:
            found.setdefault(key, []).append(_render(description, draw, size))
    return found


def plots_of_models(models: Mapping[str, Cases]) -> dict[str, list[Plot]]:
    """Of fixed models on the same recordings, by name."""
    curves = {name: (cases, cases.probability) for name, cases in models.items()}
    return {
        "accuracy": [
            _render("ROC", partial(_roc, curves), _SQUARE),
            _render("Calibration", partial(_calibration, curves), _SQUARE),
        ],
        "counts": [
            _render(f"Outcomes of {name}", partial(_outcomes, c), _WIDE) for name, c in models.items()
        ],
    }


def _planned(
    cases: Cases, tables: Mapping[str, Table]
) -> Iterator[tuple[str, str, Callable[[Axes], None], tuple[float, float]]]:
    corpora, usual, both = cases.by_corpus(), cases.usual_vowel, accuracy.paired(cases)
    yield "corpora", "ROC by corpus", partial(_roc, {n: (c, c.score()) for n, c in corpora.items()}), _SQUARE
    yield "corpora", "Probabilities of each class", partial(_histogram, usual), _SQUARE
    yield "outcomes", 'Outcomes for "ah" at normal pitch', partial(_outcomes, usual), _WIDE
    if corpora:
        name, largest = max(corpora.items(), key=lambda item: len(item[1]))
        rivals = {_RIVALS[key]: (largest, scores) for key, scores in accuracy.rival_scores(largest).items()}
        yield "baselines", f"ROC on {name}", partial(_roc, rivals), _SQUARE
        yield "baselines", f"Ages in {name}", partial(_ages, largest), _SQUARE
    vowels = {"voice": (usual, usual.score())}
    yield "calibration", 'Calibration for "ah" at normal pitch', partial(_calibration, vowels), _SQUARE
    if not math.isnan(value_of(tables["channels"].rows["fused"]["auc"])):
        curves = {name: (both, scores) for name, scores in accuracy.channel_scores(both).items()}
        yield "channels", "ROC on paired recordings", partial(_roc, curves), _SQUARE
    yield "cape_v", "Estimated against rated severity", partial(_severity, cases), _SQUARE
    diagnoses = tables["by_diagnosis"]
    size = (8.8, 1.1 + 0.24 * len(diagnoses.rows))
    yield diagnoses.key, "AUC by diagnosis, with 95% intervals", partial(_intervals, diagnoses), size
    components = tables["mixture_components"]
    yield components.key, "AUC by number of components", partial(_components, components), (5.6, 3.2)
    for key in ("sweep_screen", "sweep_subtype"):
        yield key, "Mean UAR by kernel size", partial(_sweep, tables[key]), (5.6, 3.2)


def _render(description: str, draw: Callable[[Axes], None], size: tuple[float, float]) -> Plot:
    with matplotlib.rc_context(), warnings.catch_warnings():
        # The browser draws the text, so a letter that matplotlib's own font lacks does no harm.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        matplotlib.rc("svg", fonttype="none", hashsalt="voxscreen")
        matplotlib.rc("text", parse_math=False, color=_INK)
        matplotlib.rc("font", size=9)
        matplotlib.rc("legend", frameon=False)
        matplotlib.rc("axes", prop_cycle=cycler(color=[_BLUE, _VERMILION, _GREEN, _PURPLE, _ORANGE, _GREY]))
        matplotlib.rc("axes.spines", top=False, right=False)
        figure = Figure(size, layout="constrained")
        axes = figure.add_subplot()
        draw(axes)
        axes.set_title(description, loc="left", fontweight="bold", fontsize=10)
        svg = io.BytesIO()
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return Plot(description, svg.getvalue())


def _roc(curves: Mapping[str, tuple[Cases, Array]], axes: Axes) -> None:
    lines, labels = [], []
    for name, (cases, scores) in curves.items():
        known = ~np.isnan(scores)
        if not math.isnan(area := metrics.auc(cases.pathological[known], scores[known])):
            lines += axes.plot(*metrics.roc(cases.pathological[known], scores[known]), clip_on=False)
            labels.append(f"{name} ({area:.3f})")
    _diagonal(axes, 1)
    axes.set(xlabel="False alarm rate", ylabel="Sensitivity")
    axes.legend(lines, labels, loc="lower right", title="AUC")


def _histogram(cases: Cases, axes: Axes) -> None:
    _by_class(cases, cases.score(), np.linspace(0, 1, 21), axes)
    axes.set(xlabel="Probability of pathology", xlim=(0, 1))


def _ages(cases: Cases, axes: Axes) -> None:
    _by_class(cases, cases.age, np.arange(0.0, 105, 5), axes)
    axes.set(xlabel="Age in years", xlim=(0, 100))


def _by_class(cases: Cases, values: Array, edges: Array, axes: Axes) -> None:
    for name, members in _classes(cases).items():
        counts, _ = np.histogram(values[members & ~np.isnan(values)], edges)
        axes.stairs(counts, edges, fill=True, alpha=0.55, color=_OUTCOME_COLOURS[name], label=name)
    axes.set(ylabel="Recordings")
    axes.margins(y=0.15)
    axes.locator_params(axis="y", integer=True)
    axes.legend(loc="upper center", ncols=2)


def _outcomes(cases: Cases, axes: Axes) -> None:
    classes = _classes(cases)
    left = np.zeros(len(classes))
    for outcome, colour in _OUTCOME_COLOURS.items():
        counts = np.array(
            [np.count_nonzero(cases.outcome[members] == outcome) for members in classes.values()]
        )
        shares = 100 * counts / [max(members.sum(), 1) for members in classes.values()]
        bars = axes.barh(
            [f"Truly {name}" for name in classes], shares, left=left, color=colour, label=outcome
        )
        labels = [f"{count:,}" if share >= 3 else "" for count, share in zip(counts, shares, strict=True)]
        axes.bar_label(bars, labels, label_type="center", color=_INK if colour == _ORANGE else "white")
        left += shares
    axes.set(xlabel="Per cent of recordings", xlim=(0, 100))
    axes.invert_yaxis()
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), title="Called")


def _calibration(curves: Mapping[str, tuple[Cases, Array]], axes: Axes) -> None:
    lines = []
    for cases, probabilities in curves.values():
        stated, observed, weights = accuracy.reliability(cases, probabilities)
        lines += axes.plot(stated, observed)
        axes.scatter(stated, observed, s=10 + 400 * weights, color=lines[-1].get_color(), clip_on=False)
    _diagonal(axes, 1)
    if len(curves) > 1:
        axes.legend(lines, list(curves), loc="lower right")
    axes.set(xlabel="Stated probability", ylabel="Share pathological, at equal priors")


def _severity(cases: Cases, axes: Axes) -> None:
    _diagonal(axes, 100)
    rated, estimated = accuracy.severities(cases)
    for name, members in _classes(cases).items():
        colour = _OUTCOME_COLOURS[name]
        axes.scatter(rated[members], estimated[members], s=16, alpha=0.7, color=colour, label=name, lw=0)
    axes.set(xlabel="Rated", ylabel="Estimated")
    axes.legend(loc="lower right")


def _intervals(table: Table, axes: Axes) -> None:
    positions = np.arange(len(table.rows))
    for column, offset, colour in ((accuracy.AUC, -0.16, _BLUE), (accuracy.AGE_MATCHED, 0.16, _VERMILION)):
        estimates = [cell for row in table.rows.values() if isinstance(cell := row[column.key], Estimate)]
        values, lows, highs = np.transpose(estimates)
        axes.hlines(positions + offset, lows, highs, color=colour, lw=1)
        axes.plot(values, positions + offset, "o", ms=4, color=colour, label=column.title, clip_on=False)
    axes.axvline(0.5, color=_GREY, lw=0.8, ls="--")
    axes.set_yticks(positions, [name[:40] for name in table.rows])
    axes.set(xlabel="AUC", ylim=(len(positions) - 0.5, -0.5))
    axes.set_xlim(right=1)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))


def _components(table: Table, axes: Axes) -> None:
    for key, name in (("voice_auc", "Voice"), ("egg_auc", "EGG")):
        values = [value_of(row[key]) for row in table.rows.values()]
        if not np.isnan(values).all():
            axes.plot(list(table.rows), values, "o-", ms=4, label=name)
    axes.axhline(0.5, color=_GREY, lw=0.8, ls="--")
    axes.set(xlabel="Components", ylabel="AUC")
    axes.set_ylim(top=1)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))


def _sweep(table: Table, axes: Axes) -> None:
    sigmas = [float(sigma) for sigma in table.rows]
    for column in table.columns:
        axes.plot(
            sigmas, [value_of(row[column.key]) for row in table.rows.values()], "o-", ms=3, label=column.title
        )
    axes.axhline(0.5, color=_GREY, lw=0.8, ls="--")
    axes.set(xlabel="σ", ylabel="Mean UAR")
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))


def _classes(cases: Cases) -> dict[str, NDArray[np.bool_]]:
    return {"healthy": ~cases.pathological, "pathological": cases.pathological}


def _diagonal(axes: Axes, top: float) -> None:
    axes.plot([0, top], [0, top], color=_GREY, lw=0.8, ls="--")
    axes.set(xlim=(0, top), ylim=(0, top))
