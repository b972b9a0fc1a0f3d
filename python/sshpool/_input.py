"""From anything that may be given as `X` to what the native module reads."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from . import _graph, _tables
from ._graph import Graph, is_from
from ._join import blank, column, join
from ._molecule import smiles_of
from ._source import Matrices, Matrix, Memory, Molecules

T = TypeVar("T")

KINDS = "NetworkX graphs, PyG Data, SMILES, RDKit molecules, square matrices or sshpool.Graph"


@dataclass
class Reading:
    """How to read graphs. What is None is left to the graphs themselves."""

    data: Mapping[str, Any]
    shared_nodes: bool | None
    weighted: bool | None
    skip_bad: bool


@dataclass
class Input:
    """Graphs in memory."""

    items: list[Any]
    table: Any = None  # with a row for each

    @classmethod
    def of(cls, X: Any) -> "Input":
        if isinstance(X, Mapping) and "edges" in X:
            return cls(_tables.from_tables(**X))
        if is_table(X):
            return cls._of_table(X)
        if hasattr(X, "to_data_list"):
            return cls(X.to_data_list())
        if isinstance(X, np.ndarray) and X.ndim == 2 and X.shape[1] == 1 and X.dtype.kind in "OU":
            return cls(list(X[:, 0]))
        if (
            is_one_graph(X)
            or isinstance(X, Mapping | bytes)
            or not (isinstance(X, Iterable) or hasattr(X, "__getitem__"))
        ):
            raise TypeError(f"X must be a path, or a list of {KINDS}; it is one {type(X).__name__}")
        return cls(list(X))

    @classmethod
    def _of_table(cls, table: Any) -> "Input":
        smiles = _tables.column_named(table, "smiles")
        if smiles is None and _tables.column_named(table, "source") is not None:
            return cls(_tables.from_tables(table))
        holders = [name for name in table.columns if len(table) and is_one_graph(table[name].iloc[0])]
        if smiles is not None or holders:
            return cls(table[holders[0] if smiles is None else smiles].tolist(), table)
        if table.shape[1] == 1:
            return cls(table.iloc[:, 0].tolist(), table)
        raise ValueError("X needs a column `smiles`, a column of graphs, or `graph`, `source` and `target`")

    def values(self, name: str) -> list[Any] | None:
        """A column of the whole graphs, unless none has it."""
        if self.table is not None and (own := _tables.column_named(self.table, name)) is not None:
            return list(_tables.values_of(self.table[own]))
        found = [_attribute(item, name) for item in self.items]
        return found if any(value is not None for value in found) else None

    def groups(self, name: str | None) -> list[Any] | None:
        """That column, or else `group`. In PyG, a key of that name may as well describe nodes."""
        if name is None:
            return None if is_from(self.items[0], "torch_geometric") else self.values("group")
        if (values := self.values(name)) is None:
            raise ValueError(f"data.group_by names `{name}`, which none of the graphs has")
        return values

    def check_order(self, y: Any) -> None:
        """Targets go by position, but `groupby("graph")` sorts them, whatever the order of the graphs."""
        if not is_by_graph(y):
            return
        for at, (item, name) in enumerate(zip(self.items, y.index, strict=False)):
            if isinstance(item, Graph) and item.id not in (None, str(name)):
                raise ValueError(f"graph {item.id} comes at position {at}, where y has graph {name}; order them alike")

    def source(self, reading: Reading) -> Memory:
        if not self.items:
            raise ValueError("X has no graphs")
        names = [str(at) for at in range(len(self.items))]
        columns = []
        for name in reading.data.get("graph_features", []):
            values = self.values(name)
            if values is None:
                raise ValueError(f"data.graph_features names `{name}`, which none of the graphs has")
            columns.append(column(name, [[value] for value in values], [1] * len(values), names))
        ignored = reading.data.get("ignore", [])
        columns += [blank(name, len(names)) for name in ignored if self.values(name) is not None]

        first = next((item for item in self.items if not is_missing(item)), None)
        if isinstance(first, str) or is_from(first, "rdkit"):
            return Memory(Molecules(self._each(lambda item: _smiles(item, reading.skip_bad))), columns)
        if not _is_matrix(first):
            return Memory(join(self._each(_converted), ignored), columns)
        if self._shares_nodes(reading):
            matrices = self._each(lambda item: Matrix(_graph.dense(item), _graph.names_of(item)))
            return Memory(Matrices(matrices), columns)
        graphs = self._each(_graph.from_matrix)
        has_weights = any((graph.edge_columns["edge_weight"] != 1).any() for graph in graphs)
        if not (has_weights if reading.weighted is None else reading.weighted):
            graphs = [replace(graph, edge_columns={}) for graph in graphs]
        return Memory(join(graphs, ignored), columns)

    def codes(self) -> list[str]:
        """The blocks in which PyG has whole numbers, which by its custom are codes and no amounts."""
        first = self.items[0] if self.items else None
        if not is_from(first, "torch_geometric"):
            return []
        blocks = {"node_feat": getattr(first, "x", None), "edge_attr": getattr(first, "edge_attr", None)}
        return [
            name for name, block in blocks.items() if block is not None and _graph.as_array(block).dtype.kind in "iu"
        ]

    def _shares_nodes(self, reading: Reading) -> bool:
        if reading.shared_nodes is not None:
            return reading.shared_nodes
        if any(is_from(item, "scipy") for item in self.items):
            return False
        matrices = self._each(_graph.dense)
        return len({len(cells) for cells in matrices}) == 1 and any(
            not np.isin(cells, (0, 1)).all() for cells in matrices
        )

    def _each(self, convert: Callable[[Any], T]) -> list[T]:
        found = []
        for at, item in enumerate(self.items):
            try:
                found.append(convert(item))
            except (TypeError, ValueError) as error:
                raise (TypeError if isinstance(error, TypeError) else ValueError)(f"graph {at}: {error}") from None
        return found


def path_of(X: Any) -> str | None:
    return os.fsdecode(X) if isinstance(X, str | os.PathLike) else None


def is_table(value: Any) -> bool:
    return is_from(value, "pandas") and hasattr(value, "columns")


def is_by_graph(y: Any) -> bool:
    """Whether the index of these targets names their graphs."""
    return is_from(y, "pandas") and str(getattr(getattr(y, "index", None), "name", "")).lower() == "graph"


def is_one_graph(value: Any) -> bool:
    is_pyg = is_from(value, "torch_geometric") and hasattr(value, "to_dict") and not hasattr(value, "to_data_list")
    is_rdkit = is_from(value, "rdkit") and hasattr(value, "GetAtoms")
    is_array = isinstance(value, np.ndarray) and value.ndim == 2 or is_from(value, "scipy")
    return isinstance(value, Graph) or is_from(value, "networkx") or is_pyg or is_rdkit or is_array


def is_missing(item: Any) -> bool:
    return item is None or isinstance(item, float | np.floating) and item != item or type(item).__name__ == "NAType"


def _is_matrix(item: Any) -> bool:
    if is_table(item):
        return _tables.column_named(item, "source") is None
    return isinstance(item, np.ndarray | list) or is_from(item, "scipy") or is_from(item, "torch")


def _smiles(item: Any, skip_bad: bool) -> str:
    if isinstance(item, str):
        item.encode()  # a lone surrogate is an error here, where its graph is known
        return item
    if is_from(item, "rdkit"):
        return smiles_of(item)
    if is_missing(item) and skip_bad:
        return ""
    raise ValueError(f"{item!r:.60} is no SMILES and no molecule")


def _converted(item: Any) -> Graph:
    if isinstance(item, Graph):
        return item
    if is_from(item, "networkx"):
        return _graph.from_networkx(item)
    if is_from(item, "torch_geometric"):
        return _graph.from_pyg(item)
    if is_table(item) and _tables.column_named(item, "target") is not None:
        return _tables.from_edge_table(item)
    raise TypeError(f"it is a {type(item).__name__}, but X must hold one kind of: {KINDS}")


def _attribute(item: Any, name: str) -> Any:
    if isinstance(item, Graph):
        return item.graph_columns.get(name)
    if is_from(item, "networkx"):
        return item.graph.get(name)
    if is_from(item, "rdkit"):
        return item.GetPropsAsDict().get(name)
    if is_from(item, "torch_geometric") and name in item:
        value = _graph.as_array(item[name])
        return value.item() if value.size == 1 else value.ravel()
    return None
