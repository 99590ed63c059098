"""A layer with no bias is a linear map: it preserves zero, sums and multiples. A bias breaks all three."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..layers import Dense
from ..numeric import FloatArray

SECOND_INPUT = (-1.0, 1.0)  # u, which is added to x
TARGET_OUTPUT = (4.0, -3.0)  # the exercise is to make f(0) equal this, which takes this bias


@dataclass
class ZeroBiasLesson:
    w11: float = 1.0  # W's first row
    w12: float = 2.0
    w21: float = 3.0  # W's second row
    w22: float = 4.0
    x1: float = 1.0
    x2: float = 1.0
    use_bias: bool = False

    def build_layer(self) -> Dense:
        return Dense(
            [[self.w11, self.w12], [self.w21, self.w22]], bias=TARGET_OUTPUT if self.use_bias else None
        )

    @property
    def x(self) -> FloatArray:
        return np.array([self.x1, self.x2])

    def compute_results(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        f, x, u = self.build_layer(), self.x, np.array(SECOND_INPUT)
        return {
            "weights": f.weights.tolist(),
            "bias": None if f.bias is None else f.bias.tolist(),
            "input": x.tolist(),
            "other_input": u.tolist(),
            "output": f(x).tolist(),
            "zero": _compare_outputs(f([0, 0]), np.zeros(2)),
            "sums": _compare_outputs(f(x + u), f(x) + f(u)),
            "multiples": _compare_outputs(f(2 * x), 2 * f(x)),
        }


def _compare_outputs(output: FloatArray, linear_output: FloatArray) -> dict[str, Any]:
    is_preserved = bool(np.allclose(output, linear_output, rtol=0.0, atol=1e-6))
    return {"output": output.tolist(), "if_linear": linear_output.tolist(), "kept": is_preserved}
