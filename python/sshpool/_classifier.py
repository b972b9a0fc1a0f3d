"""Classes, or several 0/1 targets, for each graph."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._estimator import Answers, Estimator
from ._input import is_missing
from ._source import Classes, Numbers


@dataclass
class Sets:
    """Predictions with their confidence.

    Attributes:
        prediction: What `predict` gives.
        probabilities: What `predict_proba` gives.
        possible: For each graph, whether each of `classes_` is in its set. The set holds the truth as often as was
            asked, for graphs like the training graphs. For several targets: whether each may be 0, and may be 1.
        unfamiliar: Whether each graph is unlike those, so that nothing is promised.
        spread: The standard deviation of each probability over an ensemble's members; NaN for a single model.
    """

    prediction: NDArray[Any]
    probabilities: NDArray[np.float64]
    possible: NDArray[np.bool_]
    unfamiliar: NDArray[np.bool_]
    spread: NDArray[np.float64]


class GraphClassifier(Estimator):
    """Learns the class of each graph, or several 0/1 targets if `y` has several columns, with NaN for not measured.

    Attributes:
        classes_: The classes, in the order of the probabilities; for several targets, their positions. After `load`,
            classes that are all written as whole numbers are numbers.
        target_names_: The name of each of several targets.
        report_: The split, the scores on its parts, the learning curve and an ensemble's members.
    """

    _is_regressor = False

    def predict(self, X: Any) -> NDArray[Any]:
        """The class of each graph, or a row of 0 and 1. A graph that was skipped has None, or NaN."""
        return self._decided(self._ask(X))

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """For each graph, the probability of each of `classes_`, or that each target is 1."""
        return self._probabilities(self._ask(X))

    def predict_confidence(self, X: Any, level: float = 0.9) -> Sets:
        """Predictions with sets that hold the truth for this share of the graphs."""
        answers = self._ask(X, level)
        regions = answers["regions"]
        possible = (regions.reshape(len(regions), -1, 2) if self._is_multilabel else self._ordered(regions)) != 0
        unfamiliar, spread = answers["unfamiliar"][:, 0] != 0, self._ordered(answers["spread"])
        return Sets(self._decided(answers), self._probabilities(answers), possible, unfamiliar, spread)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The share of the graphs that get their class, or all their measured targets, right."""
        answers, given = self._ask_with_truth(X, y)
        decisions, truth = answers["decisions"], answers["truth"]
        if self._is_multilabel:
            truth = truth if given is None else given.astype(np.float64).reshape(decisions.shape)
            is_right = ((truth == decisions) | np.isnan(truth)).all(axis=1)
        elif given is None:
            is_right = truth.argmax(axis=1) == decisions[:, 0]
        else:
            labels = [None if is_missing(label) else label for label in given.ravel().tolist()]
            truth = np.array([[np.nan if label is None else 0] for label in labels])
            is_right = np.array([_is_same(*pair) for pair in zip(self._decided(answers).tolist(), labels, strict=True)])
        kept = ~np.isnan(truth).all(axis=1) & ~np.isnan(decisions[:, 0])
        if not kept.any():
            raise ValueError("no graph has a target to score")
        weights = None if sample_weight is None else np.asarray(sample_weight)[kept]
        return float(np.average(is_right[kept], weights=weights))

    @property
    def _is_multilabel(self) -> bool:
        return bool(self._facts["task"] == "multilabel")

    def _targets(self, y: NDArray[Any], names: list[str] | None) -> Classes | Numbers:
        if y.ndim == 2 and y.shape[1] > 1:
            return super()._targets(y, names)
        for at, label in enumerate(y.ravel().tolist()):
            if is_missing(label) or label != label or label == "":
                raise ValueError(f"graph {at} has no class: its y is {label!r}")
            if isinstance(label, float) and not label.is_integer():
                raise ValueError(f"Unknown label type: continuous. Graph {at} has the y {label}; see GraphRegressor")
        return Classes([_text(label) for label in y.ravel()])

    def _adopt(self, model: _native.Model, y: NDArray[Any] | None) -> None:
        super()._adopt(model, y)
        names: list[str] = self._facts["names"]
        self.target_names_ = names if self._is_multilabel else []
        if self._is_multilabel:
            self.classes_: NDArray[Any] = np.arange(len(names))
            self._columns = list(range(len(names)))
            return
        self.classes_ = np.unique(_values(names) if y is None else y)
        position = {_text(label): at for at, label in enumerate(self.classes_)}
        own = map(_text, _values(names)) if y is None else names
        self._columns = [position[name] for name in own]  # of each of the model's own classes

    def _name_of(self, output: Any) -> str:
        if self._is_multilabel:
            return _text(output)
        own = zip(self._facts["names"], self.classes_[self._columns].tolist(), strict=True)
        return next((str(name) for name, label in own if _is_same(label, output)), _text(output))

    def _ordered(self, rows: NDArray[np.float64]) -> NDArray[np.float64]:
        ordered = np.zeros((len(rows), len(self.classes_)))
        ordered[:, self._columns] = rows
        return ordered

    def _probabilities(self, answers: Answers) -> NDArray[np.float64]:
        rows = self._ordered(answers["values"])
        # 32 bits add up to 1 less closely than scikit-learn's metrics expect of 64.
        return rows if self._is_multilabel else rows / rows.sum(axis=1, keepdims=True)

    def _decided(self, answers: Answers) -> NDArray[Any]:
        decisions = answers["decisions"]
        is_skipped = np.isnan(decisions[:, 0])
        if self._is_multilabel:
            return decisions if is_skipped.any() else decisions.astype(np.int64)
        classes: NDArray[Any] = self.classes_[self._columns][np.nan_to_num(decisions[:, 0]).astype(np.int64)]
        return np.where(is_skipped, np.array(None), classes) if is_skipped.any() else classes


def _text(label: Any) -> str:
    """A class as the model file has it."""
    is_whole = isinstance(label, float | np.floating) and float(label).is_integer()
    return str(int(label)) if is_whole else str(label)


def _is_same(label: Any, other: Any) -> bool:
    """True is 1, and a class that `load` has made a number is still its text."""
    return bool(label == other) or _text(label) == _text(other)


def _values(names: list[str]) -> list[Any]:
    if sorted(name.lower() for name in names) == ["false", "true"]:
        return [name.lower() == "true" for name in names]
    is_whole = all(name.removeprefix("-").isdecimal() and len(name) < 19 and str(int(name)) == name for name in names)
    return [int(name) for name in names] if is_whole else names
