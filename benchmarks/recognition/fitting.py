"""From the examples' traits to networks."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from voxscreen.acoustics.quality.recognition import FAULTS, Network

_UNITS = 48
_PASSES = 40
_DECAY = 0.5
# What a network makes of a kind of sound that it has never heard depends on where its fitting started.
_STARTS = {"identity": 3, "clipping": 1, "talk": 1}
_SCARCE = ("everyday", "rough", "patients", "pvqd", "voiced")
# Beside "ah", the kinds in which a network must hear no fault of its own.
_BYSTANDERS = {
    "identity": (),
    "clipping": ("wrong_vowel", "wrong_channel", "wrong_speed"),
    "talk": ("wrong_channel",),
}


def fit(name, rows):
    """`rows` are those of `rows_of`."""
    return mean_of([_fit_once(name, rows, seed) for seed in range(_STARTS[name])])


def _fit_once(name, rows, seed):
    classes = dict.fromkeys(("ah", *_BYSTANDERS[name]), 0) | {k: n for n, k in enumerate(FAULTS[name], 1)}
    used = [row for row in rows if row.traits and row.kind in classes]
    traits = np.array([row.traits[name] for row in used], np.float32)
    centre, scale = traits.mean(axis=0), traits.std(axis=0)
    network = MLPClassifier(
        (_UNITS,), alpha=_DECAY, batch_size=256, learning_rate_init=0.003, max_iter=_PASSES, random_state=seed
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        network.fit((traits - centre) / scale, [classes[row.kind] for row in used], _weights(used))
    weights = network.coefs_[0].T / scale
    hidden = np.column_stack((weights, network.intercepts_[0] - weights @ centre))
    output = np.column_stack((network.coefs_[1].T, network.intercepts_[1]))
    return Network(hidden, output if len(output) == 1 else output[1:] - output[0])


def _weights(rows):
    """Scarce real sounds count for more, and faults that a plain check catches anyway for less."""
    scarce = np.array([row.group.startswith(_SCARCE) for row in rows])
    caught = np.array([row.kind != "ah" and row.plain_fault is not None for row in rows])
    return np.where(scarce, 3, 1) * np.where(caught, 0.3, 1)


def mean_of(networks):
    """One wider network whose log odds are the mean of theirs."""
    outputs = [network.output[:, :-1] for network in networks]
    bias = sum(network.output[:, -1:] for network in networks)
    return Network(np.vstack([n.hidden for n in networks]), np.hstack((*outputs, bias)) / len(networks))
