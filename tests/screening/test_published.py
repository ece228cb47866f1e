import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import multivariate_normal

from voxscreen.errors import ModelError
from voxscreen.screening.published import subtype_of
from voxscreen.training.fitting.published import fit_mixtures, fit_nearest_mean


def recordings(count, seed):
    """Only a mixture tells these apart: both classes have the same mean and variance in each feature."""
    random = np.random.default_rng(seed)
    pathological = np.arange(count) % 2 == 1
    centres = [random.choice([-3, 3]) * np.array([1, -1 if sick else 1]) for sick in pathological]
    return [centre + random.normal(size=(10, 2)) for centre in centres], pathological


def test_mixtures_separate_unseen_recordings():
    mixtures = fit_mixtures(*recordings(60, seed=0), components=2)
    unseen, pathological = recordings(40, seed=1)
    assert [mixtures.probability(windows) > 0.5 for windows in unseen] == pathological.tolist()


def test_the_likelihood_ratio_equals_scipys():
    mixtures = fit_mixtures(*recordings(60, seed=0), components=3)
    windows = np.random.default_rng(2).normal(size=(5, 2))
    healthy, pathological = (
        logsumexp(
            [np.log(w) + multivariate_normal(m, v).logpdf(windows) for w, m, v in zip(*parts, strict=True)],
            axis=0,
        ).mean()
        for parts in zip(mixtures.weights, mixtures.means, mixtures.variances, strict=True)
    )
    assert mixtures.log_likelihood_ratio(windows) == pytest.approx(pathological - healthy)


def test_one_window_of_each_class_is_enough_to_fit():
    mixtures = fit_mixtures([np.zeros((1, 16)), np.ones((1, 16))], [False, True])
    assert mixtures.probability(np.zeros((1, 16))) < 0.5 < mixtures.probability(np.ones((1, 16)))


def test_the_nearest_mean_wins():
    classifier = fit_nearest_mean([[0, 0], [2, 0], [3, 0], [7, 0]], [False, False, True, True])
    assert classifier.means.tolist() == [[1, 0], [5, 0]]
    assert classifier.probability(np.array([3.0, 9.0])) == pytest.approx(0.5)
    assert classifier.probability(np.array([2.9, 0.0])) < 0.5 < classifier.probability(np.array([3.1, 0.0]))


def test_one_class_alone_is_refused():
    with pytest.raises(ModelError, match="each class"):
        fit_nearest_mean([[0], [1]], [True, True])


@pytest.mark.parametrize(
    ("diagnoses", "subtype"),
    [
        (["Laryngitis", "Reinke Ödem"], "edema"),
        (["Vocal Fold Edema"], "edema"),
        (["Phonationsknötchen"], "nodules"),
        (["vocal fold NODULES"], "nodules"),
        (["Reinke Ödem", "Phonationsknötchen"], None),
        (["Rekurrensparese"], None),
    ],
)
def test_subtypes_are_found_in_either_language(diagnoses, subtype):
    assert subtype_of(diagnoses) == subtype
