"""Runs the export snippets of docs/reference/formats.md and checks what `inspect` reads from their output.

Usage: python reference/check_snippets.py BINARY
Needs torch, torch_geometric, networkx, pandas and rdkit.
"""

import argparse
import contextlib
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

PAGE = Path(__file__).resolve().parent.parent / "docs/reference/formats.md"
Names = dict[str, Any]


def pyg_inputs() -> Names:
    torch, data = import_module("torch"), import_module("torch_geometric.data")
    path = data.Data(x=torch.rand(4, 2), edge_index=torch.tensor([[0, 1, 1, 2], [1, 0, 2, 1]]),
                     edge_attr=torch.ones(4, 1), y=torch.tensor([0]))
    lone = data.Data(x=torch.rand(1, 2), edge_index=torch.empty(2, 0, dtype=torch.long),
                     edge_attr=torch.ones(0, 1), y=torch.tensor([[1]]))
    return {"dataset": [path, lone]}


def networkx_inputs() -> Names:
    nx = import_module("networkx")
    graphs = {"square": nx.cycle_graph(4), "line": nx.path_graph(3)}
    for graph in graphs.values():
        nx.set_node_attributes(graph, "R&D", "team")
        nx.set_edge_attributes(graph, 0.5, "weight")
    return {"graphs": graphs, "labels": {"square": "closed", "line": "open"}}


def pandas_inputs() -> Names:
    frame = import_module("pandas").DataFrame
    return {
        "edges": frame({"graph": [1, 1, 2], "source": [0.0, 1.0, 0.0], "target": [1, 2, 1]}),
        "nodes": frame({"graph": [1, 1, 1, 2, 2], "node": [0, 1, 2, 0, 1],
                        "role": list("abcab"), "place": [[0.1, n] for n in range(5)]}),
        "classes": frame({"graph": [1, 2], "label": [-1.0, 1.0]}),
    }


def rdkit_inputs() -> Names:
    return {"molecules": [("CCO", "polar"), ("c1ccccc1", "oily"), ("[Na+].[Cl-]", "polar")]}


@dataclass
class Case:
    """A snippet: what it takes, the file it writes, and what that holds."""

    inputs: Callable[[], Names]
    output: str
    counts: tuple[int, int, int]
    classes: list[str]
    node_kinds: list[str]
    edge_kinds: list[str]


LABEL, NUMBER = "categorical", "numeric"
CASES = [
    Case(pyg_inputs, "pyg.jsonl", (2, 5, 2), ["0", "1"], [NUMBER] * 2, [NUMBER]),
    Case(networkx_inputs, "graphml", (2, 7, 6), ["closed", "open"], [LABEL], [NUMBER]),
    Case(pandas_inputs, "tables", (2, 5, 3), ["-1", "1"], [LABEL, NUMBER, NUMBER], []),
    Case(rdkit_inputs, "molecules.jsonl", (3, 11, 8), ["oily", "polar"], [LABEL] * 3, [LABEL]),
]


def check(binary: Path, snippet: str, case: Case) -> bool:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        exec(snippet, case.inputs())  # noqa: S102 - running the manual's code is the purpose
        command = [str(binary), "inspect", "--dataset", case.output, "--json"]
        audit = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    found = (
        (audit["graphs"], audit["nodes"], audit["edges"]),
        audit["classes"],
        [column["kind"] for column in audit["node_columns"]],
        [column["kind"] for column in audit["edge_columns"]],
        # So few graphs cannot be split well, which is no fault of the export.
        [warning for warning in audit["warnings"] if not warning.startswith("a split ")],
    )
    expected: object = (case.counts, case.classes, case.node_kinds, case.edge_kinds, [])
    print(f"{case.output}: " + ("ok" if found == expected else f"{found}, not {expected}"))
    return found == expected


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the path of sshpool-train")
    binary = parser.parse_args().binary.resolve()
    snippets = re.findall(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)
    results = [check(binary, snippet, case) for snippet, case in zip(snippets, CASES, strict=True)]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
