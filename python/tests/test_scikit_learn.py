"""The estimators among scikit-learn's own tools."""

import pickle

import networkx as nx
import numpy as np
import pytest
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import r2_score
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import estimator_checks
from sshpool import Graph, GraphClassifier, GraphRegressor

# The checks that are left out, by their reason.
LEFT_OUT = {
    "X is a numeric table in another container": [
        "check_array_api_input",
        "check_estimator_sparse_array",
        "check_estimator_sparse_matrix",
        "check_estimator_sparse_tag",
    ],
    "the error must speak of a table's samples": ["check_fit2d_1sample"],
    "there is no decision_function": ["check_classifiers_multilabel_output_format_decision_function"],
}


def checks_of(estimator):
    for check in estimator_checks._yield_all_checks(estimator, legacy=True):
        yield getattr(check, "func", check).__name__, check


def on_tables(base):
    """Most checks pass a numeric table, of whose rows this makes graphs. It is spared those on validating tables."""

    class OnTables(base):
        def fit(self, X, y=None, groups=None):
            return super().fit(graphs_of(X), y, groups)

        def _ask(self, X, *more, **named):
            return super()._ask(graphs_of(X), *more, **named)

        def __sklearn_tags__(self):
            tags = super().__sklearn_tags__()
            tags.input_tags.two_d_array = True
            tags.input_tags.one_d_array = tags.input_tags.three_d_array = tags.input_tags.string = False
            tags.no_validation = True
            return tags

    return OnTables


class Classifier(on_tables(GraphClassifier)):
    pass


class Regressor(on_tables(GraphRegressor)):
    pass


def graphs_of(table):
    return [Graph(1, [], node_columns={"row": row[None]}) for row in np.asarray(table, dtype=float)]


@pytest.mark.filterwarnings("ignore:.*does not inherit from")
@pytest.mark.parametrize("kind", [Classifier, Regressor])
def test_estimator_checks(kind):
    failures, passed = {}, set()
    for name, check in checks_of(kind(epochs=30)):
        if any(name in names for names in LEFT_OUT.values()):
            continue
        try:
            check(kind.__name__, kind(epochs=30, settings={"model.width": 16}))
            passed.add(name)
        except Exception as error:
            failures[name] = f"{error!r:.300}"
    assert not failures, "\n".join(f"{name}: {error}" for name, error in failures.items())
    assert len(passed) > 25


def test_cross_validation_in_two_processes_gives_the_scores_of_one(toy):
    model = GraphClassifier(epochs=15)
    scores = cross_val_score(model, *toy, cv=3, n_jobs=2, scoring="roc_auc", error_score="raise")
    assert is_classifier(model) and model._estimator_type == "classifier" and scores.min() > 0.9
    assert list(scores) == list(cross_val_score(model, *toy, cv=3, scoring="roc_auc"))
    assert cross_val_predict(model, *toy, cv=2, method="predict_proba").shape == (120, 2)


def test_a_grid_search_finds_the_rate_that_learns(toy):
    graphs, classes = toy
    numbers = (classes == "ice") + np.array([len(graph) for graph in graphs]) / 10
    grid = {"settings__train__learning_rate": np.array([1e-9, 1e-2]), "epochs": np.array([20])}
    search = GridSearchCV(GraphRegressor("gin"), grid, cv=2, error_score="raise").fit(graphs, numbers)
    assert is_regressor(search) and search.best_estimator_.settings == {"train.learning_rate": 1e-2}
    weights = np.arange(120)
    expected = r2_score(numbers, search.predict(graphs), sample_weight=weights)
    assert search.best_estimator_.score(graphs, numbers, weights) == pytest.approx(expected)


def test_it_is_any_step_of_a_pipeline(toy):
    copies = FunctionTransformer(lambda graphs: [nx.Graph(graph) for graph in graphs])
    assert make_pipeline(copies, GraphClassifier("forest")).fit(*toy).score(*toy) > 0.95
    assert make_pipeline(GraphClassifier(epochs=10), LogisticRegression()).fit(*toy).score(*toy) > 0.95


def test_a_pickle_predicts_alike_and_a_clone_fits_alike(toy):
    model = GraphClassifier("auto", epochs=3, random_state=4).fit(*toy)
    for other in (pickle.loads(pickle.dumps(model)), clone(model).fit(*toy)):
        assert np.array_equal(other.predict_proba(toy[0]), model.predict_proba(toy[0]))
    assert repr(model) == "GraphClassifier(model='auto', epochs=3, random_state=4)"
