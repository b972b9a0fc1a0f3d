"""Prints the seconds of one job of `cargo xtask bench python`: JOB PROTEINS.zip."""

import random
import sys
import time
from collections.abc import Callable
from typing import Any

import networkx as nx
from sshpool import GraphClassifier
from sshpool._input import Input, Reading


def small_graphs() -> list[Any]:
    """Each has 20 nodes with a label and a number, and 30 weighted edges."""
    random.seed(0)
    graphs = [nx.gnm_random_graph(20, 30, seed) for seed in range(10_000)]
    for graph in graphs:
        for _, node in graph.nodes(data=True):
            node.update(label=random.randrange(5), size=random.random())
        for _, _, edge in graph.edges(data=True):
            edge.update(weight=random.random())
    return graphs


def job_of(name: str, proteins: str) -> Callable[[], object]:
    if name == "fit":
        return lambda: GraphClassifier().fit(proteins)
    graphs = small_graphs()
    if name == "convert":
        return lambda: Input.of(graphs).source(Reading({}, None, None, False))
    from torch_geometric.utils import from_networkx

    return lambda: [from_networkx(graph) for graph in graphs]


if __name__ == "__main__":
    job = job_of(*sys.argv[1:])
    start = time.perf_counter()
    job()
    print(time.perf_counter() - start)
