"""The linear regression for descriptors that outnumber the recordings, as the speech encoder's do."""

from dataclasses import dataclass

import numpy as np

from voxscreen.acoustics.audio.framing import Values
from voxscreen.acoustics.features import ChannelFeatures
from voxscreen.screening.kernel_ridge import Scaling, input_row


@dataclass(frozen=True)
class Linear:
    inputs: tuple[str, ...]
    scaling: Scaling
    coefficients: Values
    """(targets, descriptors)"""
    intercepts: Values

    def estimates(self, features: ChannelFeatures) -> Values:
        """One for each target."""
        point = self.scaling.apply(input_row(features, self.inputs))
        return np.asarray(np.vecdot(self.coefficients, point.astype(np.float64)) + self.intercepts)
