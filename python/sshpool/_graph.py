"""One graph as plain arrays, and how those of other libraries become that."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass
class Graph:
    """A graph from your own arrays.

    >>> path = Graph(3, [(0, 1), (1, 2)], node_columns={"element": ["C", "C", "O"]})

    Attributes:
        nodes: The number of nodes.
        edges: A source and a target for each edge, numbered from 0.
        node_columns: For each name, a number, a vector or a word for each node. None and NaN are blanks.
        edge_columns: The same for each edge.
        graph_columns: Values of the whole graph. Only those that `data.graph_features` names are features.
        node_names: What the nodes are called.
        id: What the graph is called in messages.
        directed: Whether the edges are meant to have a direction. The setting `data.directed` keeps it.
        lists_arcs: An undirected edge is listed both ways, as in `edge_index`.
    """

    nodes: int
    edges: Any
    node_columns: Mapping[str, Any] = field(default_factory=dict)
    edge_columns: Mapping[str, Any] = field(default_factory=dict)
    graph_columns: Mapping[str, Any] = field(default_factory=dict)
    node_names: list[Any] | None = None
    id: str | None = None
    directed: bool | None = None
    lists_arcs: bool = False


def is_from(value: object, package: str) -> bool:
    """Whether its class, or a base of that, is one of this package, which need not be installed."""
    return package in _packages(type(value).__mro__)


@lru_cache
def _packages(classes: tuple[type, ...]) -> set[str]:
    return {base.__module__.partition(".")[0] for base in classes}


def as_array(value: Any) -> NDArray[Any]:
    """A tensor may be on a GPU, or have a gradient."""
    return np.asarray(value.detach().cpu() if hasattr(value, "detach") else value)


def from_networkx(graph: Any) -> Graph:
    names = list(graph)
    position = {name: at for at, name in enumerate(names)}
    edges = list(iter(graph.edges(data=True)))  # without `iter`, they would first be counted, which takes as long
    return Graph(
        len(names),
        [(position[source], position[target]) for source, target, _ in edges],
        node_columns=_columns(row for _, row in graph.nodes(data=True)),
        edge_columns=_columns(row for _, _, row in edges),
        graph_columns=graph.graph,
        node_names=None if names == list(range(len(names))) else names,
        directed=graph.is_directed(),
    )


def _columns(attributes: Iterable[Mapping[Any, Any]]) -> dict[str, list[Any]]:
    rows = list(attributes)
    return {str(name): [row.get(name) for row in rows] for name in dict.fromkeys(chain.from_iterable(rows))}


def from_pyg(data: Any) -> Graph:
    if hasattr(data, "node_types"):
        raise ValueError("it is heterogeneous; `to_homogeneous()` makes one graph of it")
    if hasattr(data, "to_data_list"):
        raise ValueError("it is a batch of graphs; give the data set, and not its loader")
    values = data.to_dict()
    if "edge_index" not in values and ("adj_t" in values or "adj" in values):
        raise ValueError("it has an adjacency matrix, but no `edge_index`")
    arrays = {key: as_array(values[key]) for key in ("x", "edge_attr", "edge_weight") if key in values}
    return Graph(
        data.num_nodes or 0,
        as_array(values["edge_index"]).T if "edge_index" in values else [],
        node_columns={"node_feat": arrays.pop("x")} if "x" in arrays else {},
        edge_columns=arrays,
        graph_columns=values,
        lists_arcs=True,
    )


def from_matrix(matrix: Any) -> Graph:
    """An entry that is not 0 is an edge, with that weight."""
    if is_from(matrix, "scipy"):
        check_square(matrix.shape)
        entries = matrix.tocsr().tocoo(copy=True)
        entries.sum_duplicates()
        entries.eliminate_zeros()
        edges, weights = np.column_stack([entries.row, entries.col]), entries.data
    else:
        cells = dense(matrix)
        edges, weights = np.argwhere(cells), cells[cells != 0]
    if not np.isfinite(weights).all():
        raise ValueError("its matrix has a number that is not finite")
    columns = {"edge_weight": weights.astype(np.float64)}
    return Graph(np.shape(matrix)[0], edges, edge_columns=columns, node_names=names_of(matrix) or None, lists_arcs=True)


def dense(matrix: Any) -> NDArray[np.float64]:
    cells = as_array(matrix.toarray() if is_from(matrix, "scipy") else matrix)
    check_square(cells.shape)
    if cells.dtype.kind == "c":
        raise ValueError("its matrix has complex numbers")
    return cells.astype(np.float64)


def names_of(matrix: Any) -> list[str]:
    """Only a pandas table with words for its columns names its nodes."""
    names = list(getattr(matrix, "columns", []))
    return names if all(isinstance(name, str) for name in names) else []


def check_square(shape: tuple[int, ...]) -> None:
    if len(shape) != 2 or shape[0] != shape[1]:
        raise ValueError(f"it has the shape {shape}, and so is no square matrix")
