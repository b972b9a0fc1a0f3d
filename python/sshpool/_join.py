"""From many graphs to a few long arrays."""

from collections.abc import Collection, Mapping, Sequence
from itertools import chain
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._graph import Graph, as_array
from ._source import Column, Lists


def join(graphs: Sequence[Graph], ignored: Collection[str]) -> Lists:
    names = [graph.id or str(at) for at, graph in enumerate(graphs)]
    for name, graph in zip(names, graphs, strict=True):
        if (graph.directed, graph.lists_arcs) != (graphs[0].directed, graphs[0].lists_arcs):
            raise ValueError(f"graph {name} and graph {names[0]} differ in kind, or in whether they are directed")
        if not isinstance(graph.nodes, int | np.integer) or graph.nodes < 0:
            raise ValueError(f"graph {name}: {graph.nodes!r} is no number of nodes")
    nodes, edges = [graph.nodes for graph in graphs], [len(graph.edges) for graph in graphs]

    def columns(tables: list[Mapping[str, Any]], rows: list[int]) -> list[Column]:
        return [
            blank(key, sum(rows)) if key in ignored else column(key, [table.get(key) for table in tables], rows, names)
            for key in dict.fromkeys(chain.from_iterable(tables))
        ]

    node_names = None
    if any(graph.node_names is not None for graph in graphs):
        node_names = _words("name", list(chain.from_iterable(g.node_names or range(g.nodes) for g in graphs)))
    return Lists(
        sizes=list(zip(nodes, edges, strict=True)),
        ids=names if any(graph.id for graph in graphs) else [],
        ends=_ends([graph.edges for graph in graphs], names),
        directed=graphs[0].directed,
        lists_arcs=graphs[0].lists_arcs,
        node_names=node_names,
        node_columns=columns([graph.node_columns for graph in graphs], nodes),
        edge_columns=columns([graph.edge_columns for graph in graphs], edges),
    )


def _ends(parts: list[Any], names: list[str]) -> NDArray[np.int64]:
    arrays: list[NDArray[Any]] = [np.empty((0, 2), np.int64)]
    for name, part in zip(names, parts, strict=True):
        if len(part) == 0:
            continue
        try:
            arrays.append(as_array(part))
        except ValueError:
            arrays.append(np.empty(0))
        if arrays[-1].shape[1:] != (2,) or arrays[-1].dtype.kind not in "iu":
            raise ValueError(f"graph {name}: its edges are not pairs of whole numbers")
    return np.concatenate(arrays, dtype=np.int64, casting="unsafe")


def column(name: str, parts: list[Any], rows: list[int], graphs: list[str]) -> Column:
    """Joins each graph's part of a column, which has that graph's number of `rows`, or is None."""
    for graph, part, count in zip(graphs, parts, rows, strict=True):
        if part is not None and len(part) != count:
            raise ValueError(f"graph {graph}: `{name}` has {len(part)} rows, but needs {count}")
    sized = zip(parts, rows, strict=True)
    filled: list[Any] = [[None] * count if part is None else part for part, count in sized if count]
    if all(isinstance(part, np.ndarray) and part.dtype.kind in "biuf" for part in filled):
        if len({part.shape[1:] for part in filled}) == 1:
            return _numbers(name, np.concatenate(filled, dtype=np.float64))
    values = list(chain.from_iterable(filled))
    kinds = set(map(type, values)) - {type(None)}
    if all(issubclass(kind, Real | np.bool_) for kind in kinds):
        return _numbers(name, np.array(values, np.float64))
    if all(issubclass(kind, str | Real | np.bool_) for kind in kinds):
        return _words(name, values)
    return _numbers(name, _vectors(name, values, np.repeat(graphs, rows)))


def blank(name: str, rows: int) -> Column:
    """Stands for a column of `data.ignore`, which must exist, but may hold anything."""
    return Column(name, np.full(rows, np.nan))


def _numbers(name: str, numbers: NDArray[np.float64]) -> Column:
    return Column(name, numbers, width=int(np.prod(numbers.shape[1:])) if numbers.ndim > 1 else None)


def _words(name: str, values: list[Any]) -> Column:
    codes: dict[Any, int] = {}
    positions = [codes.setdefault(value, len(codes)) for value in values]
    levels = ["" if value is None or value != value else str(value) for value in codes]
    return Column(name, levels=levels, codes=np.array(positions, np.int64))


def _vectors(name: str, values: list[Any], graphs: NDArray[np.str_]) -> NDArray[np.float64]:
    """`graphs` has the graph of each value."""
    found: NDArray[np.float64] | None = None
    for row, value in enumerate(values):
        if value is None:
            continue
        try:
            vector = as_array(value).astype(np.float64, casting="same_kind").ravel()
        except (TypeError, ValueError):
            raise ValueError(
                f"graph {graphs[row]}: `{name}` holds a {type(value).__name__}, which is no number, vector or word; "
                f'settings={{"data.ignore": ["{name}"]}} leaves it out'
            ) from None
        if found is None:
            found = np.full((len(values), vector.size), np.nan)
        if vector.size != found.shape[1]:
            raise ValueError(
                f"graph {graphs[row]}: `{name}` has {vector.size} numbers, but had {found.shape[1]} before"
            )
        found[row] = vector
    assert found is not None
    return found
