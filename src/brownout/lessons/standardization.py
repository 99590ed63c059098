"""Scale each feature to mean 0 and standard deviation 1, so that one learning rate suits every weight."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from ..numeric import FloatArray


class Standardizer(NamedTuple):
    mean: FloatArray
    std_dev: FloatArray

    @classmethod
    def from_samples(cls, samples: FloatArray) -> Self:
        is_varying = np.ptp(samples, axis=0) > 0  # a constant feature would cause a division by 0
        return cls(samples.mean(axis=0), np.where(is_varying, samples.std(axis=0), 1.0))

    def __call__(self, samples: ArrayLike) -> FloatArray:
        standardized: FloatArray = (np.asarray(samples, dtype=float) - self.mean) / self.std_dev
        return standardized
