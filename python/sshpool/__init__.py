"""Learning on whole graphs and molecules, in the manner of scikit-learn.

>>> from sshpool import GraphClassifier
>>> model = GraphClassifier(epochs=5).fit("builtin")
>>> model.predict_proba("builtin").shape
(400, 2)
"""

from ._classifier import GraphClassifier, Sets
from ._explanation import Explanation
from ._graph import Graph
from ._native import MODELS
from ._native import VERSION as __version__
from ._progress import FitWarning
from ._regressor import GraphRegressor, Intervals
from ._tables import from_tables

__all__ = [
    "MODELS",
    "Explanation",
    "FitWarning",
    "Graph",
    "GraphClassifier",
    "GraphRegressor",
    "Intervals",
    "Sets",
    "__version__",
    "from_tables",
]
