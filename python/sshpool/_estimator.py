"""What the classifier and the regressor share."""

import importlib.util
import json
import os
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._explanation import Explanation
from ._graph import as_array, is_from
from ._input import Input, Reading, is_by_graph, is_missing, is_one_graph, is_table, path_of
from ._molecule import smiles_with_order
from ._parameters import Parameters
from ._progress import Progress
from ._source import Classes, Memory, Molecules, Numbers, Question
from ._tables import values_of

Self = TypeVar("Self", bound="Estimator")
Answers = dict[str, NDArray[np.float64]]


class Estimator(Parameters):
    _is_regressor: bool

    def fit(self: Self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """Trains on the graphs. A tenth of them validates: it chooses the epoch, and calibrates the confidence.

        Args:
            X: A list of NetworkX graphs, PyG `Data`, SMILES, RDKit molecules, square matrices or `Graph`; a pandas
                table of SMILES or of edges; or the path or name of a data set.
            y: The target of each graph, or a row of targets. Without it, the graphs' own are taken: the columns
                that `target` names, or else `y` or `label`.
            groups: A group for each graph. No group is split between training and validation. Without them, the
                graphs' own are taken: the column that `data.group_by` names, or else `group`.
        """
        path, implied = path_of(X), dict[str, Any]()
        graphs = Input.of(X) if path is None else None
        if graphs is None and y is None:
            implied |= {"data.task": "regression"} if self._is_regressor else {}
            implied |= (
                {"data.target" if isinstance(self.target, str) else "data.targets": self.target} if self.target else {}
            )
        recipe = self._recipe(implied, graphs is None, self._is_regressor)
        data = json.loads(_native.resolve(recipe))["data"]

        source: str | Memory = path or ""
        names = _names_of(y)
        if graphs is not None:
            source = graphs.source(Reading(data, self.shared_nodes, None, self.skip_bad))
            if not data["numeric"] and not data["categorical"] and (codes := graphs.codes()):
                recipe.settings.insert(0, ("data.categorical", json.dumps(codes)))
            graphs.check_order(y)
            if y is None:
                y, names = self._own_targets(graphs, data)
            if data.get("group_by") != "scaffold":
                groups = graphs.groups(data.get("group_by")) if groups is None else groups
                # The native module gets the groups themselves, and would miss the column.
                recipe.settings = [(key, value) for key, value in recipe.settings if key != "data.group_by"]
        truth = None if y is None else targets_array(y)
        targets = None if truth is None else self._targets(truth, names)
        words = None if groups is None else _group_names(groups)
        with Progress(self.verbose) as progress:
            model, report = _native.fit(recipe, source, targets, words, progress)
        self._adopt(model, truth)
        self.report_: dict[str, Any] = json.loads(report)
        return self

    def transform(self, X: Any) -> NDArray[np.float64]:
        """The vector that the model's head sees, for each graph. The forest and the kernel have none."""
        vectors = self._ask(X, wants_vectors=True)["vectors"]
        if vectors.shape[1] == 0:
            raise ValueError(f"{self._facts['model']} has no graph vectors")
        return vectors

    def fit_transform(self, X: Any, y: Any = None, groups: Any = None) -> NDArray[np.float64]:
        """`fit`, and then `transform`."""
        return self.fit(X, y, groups).transform(X)

    def explain(self, X: Any, index: int = 0, *, output: Any = None) -> Explanation:
        """The reasons for the prediction on one graph: `X` itself, or the one at `index` in it.

        `output` names the class or target to explain, if that is not the prediction.
        """
        self._check_fitted()
        is_smiles = self._is_smiles(X)
        if index < 0:
            raise IndexError(f"the index is {index}, but graphs count from 0")
        source: str | Memory | None = None if is_smiles else path_of(X)
        order, atoms = None, 0
        if source is None:
            graphs = Input([X]) if is_smiles or is_one_graph(X) else Input.of(X)
            item = graphs.items[index]
            table = None if graphs.table is None else graphs.table.iloc[[index]]
            if is_from(item, "rdkit"):
                atoms, (smiles, order) = item.GetNumAtoms(), smiles_with_order(item)
            source, index = Input([item], table).source(self._reading()), 0
            if order is not None:
                source.graphs = Molecules([smiles])
        text, page = self._model.explain(source, index, None if output is None else self._name_of(output))
        details = json.loads(text)
        attributions = np.array(details["attributions"], np.float64)
        edges = np.array(details["edges"], np.int64).reshape(-1, 2)
        if order is not None:
            attributions, edges = np.bincount(order, attributions, atoms).astype(np.float64), np.array(order)[edges]
        return Explanation(attributions, edges, np.array(details["edge_attributions"], np.float64), details, page)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model file of the command line, whole or not at all."""
        self._check_fitted()
        self._model.save(os.fspath(path))

    @classmethod
    def load(cls: type[Self], path: str | os.PathLike[str], backend: str = "cpu") -> Self:
        """Opens a model file, whether `save` or the command line wrote it."""
        os.stat(path)  # for Python's own error
        model = _native.Model.load(os.fspath(path), backend)
        facts = json.loads(model.describe())
        if (facts["task"] == "regression") != cls._is_regressor:
            raise ValueError(f"{path} holds a model for {facts['task']}, which is no {cls.__name__}")
        estimator = cls(facts["model"], backend=backend)
        estimator._adopt(model, None)
        return estimator

    def __getstate__(self) -> dict[str, Any]:
        return {key: value.to_bytes() if key == "_model" else value for key, value in vars(self).items()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "_model" in state:
            self._model = _native.Model.from_bytes(state["_model"])

    @property
    def _estimator_type(self) -> str:
        """What scikit-learn reads before 1.6, in place of the tags."""
        return "regressor" if self._is_regressor else "classifier"

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, RegressorTags, Tags, TargetTags, TransformerTags

        return Tags(
            estimator_type=self._estimator_type,
            target_tags=TargetTags(required=True, multi_output=self._is_regressor),
            transformer_tags=TransformerTags(preserves_dtype=[]),
            classifier_tags=None if self._is_regressor else ClassifierTags(multi_label=True),
            regressor_tags=RegressorTags() if self._is_regressor else None,
            input_tags=InputTags(one_d_array=True, two_d_array=False, three_d_array=True, string=True),
        )

    def _targets(self, y: NDArray[Any], names: list[str] | None) -> Classes | Numbers:
        try:
            values = y.astype(np.float64).reshape(len(y), -1)
        except (TypeError, ValueError) as error:
            raise ValueError(f"y must hold numbers: {error}") from None
        made_up = ["y"] if values.shape[1] == 1 else [str(at) for at in range(values.shape[1])]
        return Numbers(names or made_up, values)

    def _adopt(self, model: _native.Model, y: NDArray[Any] | None) -> None:
        self._model = model
        self._facts: dict[str, Any] = json.loads(model.describe())

    def _name_of(self, output: Any) -> str:
        return str(output)

    def _is_smiles(self, X: Any) -> bool:
        """Whether a text is meant as one molecule, and not as a data set."""
        if not isinstance(X, str) or not self._facts["takes_molecules"]:
            return False
        stored = os.path.join(os.environ.get("SSHPOOL_DATA_DIR", ""), X)
        return not any(map(os.path.exists, (X, stored, f"{stored}.zip")))

    def _own_targets(self, graphs: Input, data: Mapping[str, Any]) -> tuple[NDArray[Any], list[str]]:
        target = self.target or data.get("targets") or data.get("target")
        names = [target] if isinstance(target, str) else list(target or [])
        columns = [graphs.values(name) for name in names] or [graphs.values("y") or graphs.values("label")]
        if any(values is None for values in columns):
            wanted = names[columns.index(None)] if names else "y` or `label"
            raise ValueError(
                f"fit requires y to be passed, but the target y is None, and the graphs have no `{wanted}`"
            )
        return (targets_array(columns[0]) if len(columns) == 1 else np.array(columns).T), names

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            error: type[Exception] = ValueError
            if importlib.util.find_spec("sklearn"):
                error = importlib.import_module("sklearn.exceptions").NotFittedError
            raise error(f"This {type(self).__name__} is not fitted yet; call `fit` first")

    def _reading(self) -> Reading:
        config = self._facts["config"] or {}
        features = config.get("features", {})
        is_weighted = self._facts["has_edge_columns"] or features.get("weighted", False)
        shares_nodes = self.shared_nodes
        # Weights without profiles may have come from either kind of matrix, so those at hand decide, as in `fit`.
        if shares_nodes is None and (features.get("profiles") or not features.get("weighted")):
            shares_nodes = features.get("profiles", False)
        return Reading(config.get("data", {}), shares_nodes, is_weighted, self.skip_bad)

    def _ask(
        self, X: Any, level: float | None = None, wants_vectors: bool = False, wants_truth: bool = False
    ) -> Answers:
        """Each answer has a row for each graph."""
        self._check_fitted()
        if self._is_smiles(X):  # as a name, it would be asked of the server of data sets
            raise FileNotFoundError(f"{X!r:.60} is no file or folder; if it is a SMILES, put it in a list")
        source = path_of(X) or Input.of(X).source(self._reading())
        question = Question(source, self._threads(), bool(self.skip_bad), level, wants_vectors, wants_truth)
        with Progress(False) as progress:
            answers = self._model.predict(question, progress)
        graphs = len(answers["unfamiliar"])
        return {
            key: flat.astype(np.float64).reshape(graphs, flat.size // max(graphs, 1)) for key, flat in answers.items()
        }

    def _ask_with_truth(self, X: Any, y: Any) -> tuple[Answers, NDArray[Any] | None]:
        """The truth is None where it is in the answers, from a file."""
        if y is None and path_of(X) is not None:
            return self._ask(X, wants_truth=True), None
        answers = self._ask(X)
        if y is None:
            y = self._own_targets(Input.of(X), self._reading().data)[0]
        elif is_by_graph(y) and path_of(X) is None:
            Input.of(X).check_order(y)
        truth = targets_array(y)
        if len(truth) != len(answers["values"]):
            raise ValueError(f"there are {len(answers['values'])} graphs, but {len(truth)} targets")
        return answers, truth


def targets_array(y: Any) -> NDArray[Any]:
    if is_table(y):
        y = np.column_stack([values_of(y[name]) for name in y.columns]) if y.shape[1] > 1 else y.iloc[:, 0]
    array = as_array(y.toarray() if is_from(y, "scipy") else y)
    if array.dtype.kind == "U" and isinstance(y, list | tuple) and any(map(is_missing, y)):
        array = np.array(y, object)  # among words, NumPy makes a word of NaN
    if array.ndim not in (1, 2) or array.size == 0:
        raise ValueError(f"y must have a target or a row of targets for each graph, but has the shape {array.shape}")
    return array


def _group_names(groups: Iterable[Any]) -> list[str]:
    """A graph without a group stands alone."""
    return [f"(graph {at})" if is_missing(group) or group == "" else str(group) for at, group in enumerate(groups)]


def _names_of(y: Any) -> list[str] | None:
    names: list[Any] = list(y.columns) if is_table(y) else [getattr(y, "name", None)]
    return names if all(isinstance(name, str) for name in names) else None
