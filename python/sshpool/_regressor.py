"""Numbers for each graph."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._estimator import Estimator


@dataclass
class Intervals:
    """Predictions with their confidence.

    Attributes:
        prediction: What `predict` gives.
        low: The truth lies between this and `high` as often as was asked, for graphs like the training graphs.
        high: See `low`.
        unfamiliar: Whether each graph is unlike those, so that nothing is promised.
        spread: The standard deviation over an ensemble's members; NaN for a single model.
    """

    prediction: NDArray[np.float64]
    low: NDArray[np.float64]
    high: NDArray[np.float64]
    unfamiliar: NDArray[np.bool_]
    spread: NDArray[np.float64]


class GraphRegressor(Estimator):
    """Learns a number of each graph, or several. NaN in `y` is a target that was not measured.

    Attributes:
        target_names_: The name of each target.
        report_: The split, the scores on its parts, the learning curve and an ensemble's members.
    """

    _is_regressor = True

    def predict(self, X: Any) -> NDArray[np.float64]:
        """A number for each graph, or a row of them, in the targets' own units."""
        return self._like_y(self._ask(X)["values"])

    def predict_confidence(self, X: Any, level: float = 0.9) -> Intervals:
        """Predictions with intervals that hold the truth for this share of the graphs."""
        answers = self._ask(X, level)
        ends = answers["regions"]
        low, high = self._like_y(ends[:, 0::2]), self._like_y(ends[:, 1::2])
        unfamiliar = answers["unfamiliar"][:, 0] != 0
        return Intervals(self._like_y(answers["values"]), low, high, unfamiliar, self._like_y(answers["spread"]))

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """R², as the mean over the targets, each on the graphs that have it and a prediction."""
        answers, given = self._ask_with_truth(X, y)
        found = answers["values"]
        truth = answers["truth"] if given is None else given.astype(np.float64).reshape(found.shape)
        weights = np.ones(len(found)) if sample_weight is None else np.asarray(sample_weight, np.float64)
        scores = []
        for true, predicted in zip(truth.T, found.T, strict=True):
            kept = ~np.isnan(true - predicted)
            if kept.any():
                error = np.average((true - predicted)[kept] ** 2, weights=weights[kept])
                variance = np.cov(true[kept], aweights=weights[kept], ddof=0)
                scores.append(1 - error / variance if variance > 0 else float(error == 0))
        if not scores:
            raise ValueError("no graph has a target to score")
        return float(np.mean(scores))

    def _adopt(self, model: _native.Model, y: NDArray[Any] | None) -> None:
        super()._adopt(model, y)
        self.target_names_: list[str] = self._facts["names"]
        self._is_flat = len(self.target_names_) == 1 and (y is None or y.ndim == 1)

    def _like_y(self, rows: NDArray[np.float64]) -> NDArray[np.float64]:
        return rows[:, 0] if self._is_flat else rows
