import numpy as np

from voxscreen.acoustics.encoder.rounding import compensated, rounded


def test_later_weights_make_up_for_the_rounding_of_earlier_ones_on_inputs_that_they_have_not_seen():
    random = np.random.default_rng(0)
    seen, unseen = random.normal(size=(2, 500, 8)) @ random.normal(size=(8, 64))
    weights = random.normal(size=(64, 20))

    def error(found, kept):
        return (unseen[:, kept] @ (found.whole * found.steps) - unseen @ weights).std()

    every = np.arange(64)
    assert error(compensated(weights, seen, every), every) < 0.6 * error(rounded(weights), every)
    assert error(compensated(weights, seen, every[::2]), every[::2]) < error(rounded(weights), every)
