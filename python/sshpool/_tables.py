"""Graphs from pandas tables."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._graph import Graph


def from_tables(edges: Any, nodes: Any = None, graphs: Any = None) -> list[Graph]:
    """A list of graphs, which scikit-learn can split, from the tables that the command line reads as CSV.

    Args:
        edges: Has the columns `graph`, `source` and `target`. Any others are features of the edges.
        nodes: Has `graph` and `node`, and likewise. Without it, the nodes are those that edges name.
        graphs: Has `graph`, and sets the order of the list. Without it, that is the order of first mention.
    """
    edge_table = _Table(edges, "edges", ("graph", "source", "target"))
    node_table = None if nodes is None else _Table(nodes, "nodes", ("graph", "node"))
    graph_table = None if graphs is None else _Table(graphs, "graphs", ("graph",))
    order = (graph_table or node_table or edge_table).rows_of
    for table in filter(None, (edge_table, node_table)):
        for name in table.rows_of.keys() - order.keys():
            raise ValueError(
                f"graph {name} is in the {table.name}, but not in the {'graphs' if graph_table else 'nodes'}"
            )

    found = []
    for name in order:
        (sources, targets), edge_columns = edge_table.take(name)
        (names,), node_columns = node_table.take(name) if node_table else ([None], {})
        try:
            graph = _joined(sources, targets, names)
        except ValueError as error:
            raise ValueError(f"graph {name}: {error}") from None
        graph.id, graph.node_columns, graph.edge_columns = str(name), node_columns, edge_columns
        if graph_table:
            if len(order[name]) > 1:
                raise ValueError(f"graph {name} has {len(order[name])} rows in the graphs")
            graph.graph_columns = {key: values[0] for key, values in graph_table.take(name)[1].items()}
        found.append(graph)
    return found


def from_edge_table(edges: Any) -> Graph:
    """One graph, from a table with `source` and `target`."""
    ends = [column_named(edges, key) for key in ("source", "target")]
    graph = _joined(edges[ends[0]].tolist(), edges[ends[1]].tolist(), None)
    others = [key for key in edges.columns if key not in [*ends, column_named(edges, "graph")]]
    graph.edge_columns = {str(key): values_of(edges[key]) for key in others}
    return graph


def column_named(table: Any, name: str) -> Any:
    """The table's own spelling of a name, or None."""
    return next((own for own in table.columns if str(own).strip().lower() == name.lower()), None)


def values_of(column: Any) -> NDArray[Any]:
    """Any of pandas' missing values becomes NaN or None. A category is a word, even if it is written in digits."""
    if column.dtype.name == "category":
        column = column.cat.rename_categories(str)
    elif column.dtype.kind in "biu" and not column.hasnans:
        return np.asarray(column.to_numpy(dtype=column.dtype.type))
    elif column.dtype.kind in "biuf":
        return np.asarray(column.to_numpy(dtype=np.float64, na_value=np.nan))
    return np.asarray(column.astype(object).where(column.notna(), None))


def _joined(sources: list[Any], targets: list[Any], names: list[Any] | None) -> Graph:
    pairs = list(zip(sources, targets, strict=True))
    names = list(dict.fromkeys(end for pair in pairs for end in pair)) if names is None else names
    position = {name: at for at, name in enumerate(names)}
    if len(position) < len(names):
        raise ValueError("it lists a node twice")
    try:
        return Graph(len(names), [(position[a], position[b]) for a, b in pairs], node_names=names)
    except KeyError as missing:
        raise ValueError(f"an edge names the node {missing}, which is not among its nodes") from None


class _Table:
    """A table's rows, by graph."""

    def __init__(self, table: Any, name: str, keys: tuple[str, ...]) -> None:
        own = [column_named(table, key) for key in keys]
        for key, column in zip(keys, own, strict=True):
            if column is None:
                raise ValueError(f"the {name} have no column `{key}`, only {list(table.columns)}")
            if table[column].isna().any():
                raise ValueError(f"the {name} have no `{key}` in the row {table[column].isna().idxmax()}")
        self.name = name
        self.keys = [table[column].tolist() for column in own[1:]]
        self.columns = {str(key): values_of(table[key]) for key in table.columns if key not in own}
        self.rows_of: dict[Any, list[int]] = {}
        for row, graph in enumerate(table[own[0]].tolist()):
            self.rows_of.setdefault(graph, []).append(row)

    def take(self, graph: Any) -> tuple[list[Any], dict[str, NDArray[Any]]]:
        """One graph's other keys, and its columns."""
        rows = self.rows_of.get(graph, [])
        keys = [[values[row] for row in rows] for values in self.keys]
        return keys, {name: values[rows] for name, values in self.columns.items()}
