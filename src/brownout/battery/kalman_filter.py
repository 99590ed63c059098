"""A Kalman filter for the parameters of a linear model."""

from collections.abc import Sequence

import numpy as np

from ..numeric import as_memoryview


class ParameterKalmanFilter:
    """Estimates random-walk parameters x, with covariance P, from scalar measurements z = h @ x + noise.

    Write h into `regressors`, whose last element stays 1 for the bias. P and x are stacked in one array,
    and every result goes to a preallocated one: that halves the numpy calls, which dominate the cost.
    """

    def __init__(self, initial_parameters: Sequence[float], initial_std_devs: Sequence[float]) -> None:
        size = len(initial_parameters)
        self._state = np.vstack([np.diag(np.square(initial_std_devs)), initial_parameters])  # [P; x']
        self._h = np.ones(size)
        self._product = np.zeros(size + 1)  # [P h; x' h]
        self._p_h = self._product[:size]
        self._scaled_column = np.zeros((size + 1, 1))
        self._scaled, self._scaled_row = self._scaled_column[:, 0], self._scaled_column[:size].T
        self._correction = np.zeros_like(self._state)

        self.regressors = as_memoryview(self._h)
        self.parameters = as_memoryview(self._state[size])
        self._variances = as_memoryview(self._state.reshape(-1)[:: size + 1])
        self._product_view = as_memoryview(self._product)

    def add_process_noise(self, index: int, variance: float) -> None:
        """Add `variance` to the diagonal of P at `index`."""
        self._variances[index] += variance

    def predict_measurement(self) -> tuple[float, float]:
        """Return h @ x and its variance h @ P @ h, which excludes the measurement noise."""
        self._state.dot(self._h, self._product)
        return self._product_view[-1], float(self._p_h.dot(self._h))

    def correct_estimate(self, innovation: float, innovation_variance: float) -> None:
        """After `predict_measurement`: P -= P h h' P / S and x += P h y / S, with y the innovation."""
        self._product_view[-1] = -innovation
        np.multiply(self._product, innovation_variance**-0.5, self._scaled)
        self._state -= self._scaled_column.dot(self._scaled_row, self._correction)

    def compute_sum_variance(self, first: int, second: int, coefficient: float) -> float:
        """Return the variance of x[first] + coefficient * x[second]."""
        covariance = float(self._state[first, second])
        return self._variances[first] + coefficient * (
            2.0 * covariance + coefficient * self._variances[second]
        )
