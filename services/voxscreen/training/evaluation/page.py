"""The evaluation as one HTML page that needs no other file."""

from base64 import b64encode
from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from voxscreen.training.evaluation.plots import plots_by_table
from voxscreen.training.evaluation.run import Evaluation

_CHAPTERS = (
    ("Accuracy", "", ("corpora", "outcomes", "left_out", "baselines", "calibration")),
    ("Read speech", "", ("speech", "speech_left_out", "speech_robustness")),
    ("Other results", "", ("channels", "cape_v", "cape_v_scales", "robustness")),
    (
        "Groups",
        'Every corpus together, on "ah" at normal pitch. AUC is that of the voice score.',
        ("by_sex", "by_age", "by_signal_type", "by_diagnosis"),
    ),
    (
        "Co-occurrence paper",
        "Texture of the mel spectrogram, scored by one Gaussian mixture for each class.",
        ("mixture_components", "matrices", "cooccurrence_channels"),
    ),
    (
        "Correntropy paper",
        "Correntropy spectral density (CSD), scored by the nearest class mean.",
        ("half_splits_screen", "sweep_screen", "half_splits_subtype", "sweep_subtype"),
    ),
)


def render(evaluation: Evaluation) -> str:
    templates = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    templates.filters["base64"] = lambda data: b64encode(data).decode()
    source = files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    return templates.from_string(source).render(
        evaluation=evaluation,
        speakers=len({entry.speaker for entry in evaluation.entries}),
        corpora=list(dict.fromkeys(entry.corpus for entry in evaluation.entries)),
        chapters=_CHAPTERS,
        plots=plots_by_table(evaluation.cases, evaluation.tables),
    )
