"""What the native module is handed. It reads these fields by their names."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray


@dataclass
class Column:
    """Numbers, `width` to a row if they are vectors; or each row's position among the `levels`."""

    name: str
    numbers: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))
    width: int | None = None
    levels: list[str] = field(default_factory=list)
    codes: NDArray[np.int64] = field(default_factory=lambda: np.empty(0, np.int64))


@dataclass
class Lists:
    """Many graphs, one after another in every list."""

    sizes: list[tuple[int, int]]
    ids: list[str]
    ends: NDArray[np.int64]
    directed: bool | None
    lists_arcs: bool
    node_names: Column | None
    node_columns: list[Column]
    edge_columns: list[Column]


@dataclass
class Molecules:
    smiles: list[str]


@dataclass
class Matrix:
    cells: NDArray[np.float64]
    names: list[str]


@dataclass
class Matrices:
    """They share their nodes."""

    matrices: list[Matrix]


@dataclass
class Memory:
    graphs: Lists | Molecules | Matrices
    graph_columns: list[Column]


@dataclass
class Classes:
    labels: list[str]


@dataclass
class Numbers:
    names: list[str]
    values: NDArray[np.float64]


@dataclass
class Recipe:
    model: str
    config: str
    settings: list[tuple[str, str]]
    threads: int | None
    holds_out_test: bool
    is_regressor: bool


@dataclass
class Question:
    source: str | Memory
    threads: int | None
    skip_bad: bool
    level: float | None
    wants_vectors: bool
    wants_truth: bool
