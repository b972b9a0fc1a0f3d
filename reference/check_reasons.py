"""Measures how far a classifier's predictions move without the atoms that it calls its reasons.

    python check_reasons.py MODEL TABLE

It needs the `sshpool` package, RDKit and pandas, and takes the table's test molecules.
"""

import itertools
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from rdkit import Chem
from sshpool import GraphClassifier

DRAWS = 5


def edited_molecule(smiles: str, atoms: list[int]) -> str:
    """Hydrogens fill the bonds that are left open, and rings may break, so other atoms' features change too."""
    molecule = Chem.RWMol(Chem.MolFromSmiles(smiles))
    Chem.Kekulize(molecule, clearAromaticFlags=True)
    for atom in molecule.GetAtoms():
        atom.SetNoImplicit(False)
    for index in sorted(atoms, reverse=True):
        molecule.RemoveAtom(index)
    Chem.SanitizeMol(molecule)
    return str(Chem.MolToSmiles(molecule))


def edited_graph(graph: dict[str, Any], nodes: list[int]) -> str:
    """A line of JSON, in which the other nodes keep their features."""
    kept = [node for node in range(graph["num_nodes"]) if node not in nodes]
    arcs = [at for at, ends in enumerate(zip(*graph["edge_index"], strict=True)) if set(ends).isdisjoint(nodes)]
    rest = {
        "node_labels": [graph["node_labels"][node] for node in kept],
        "edge_index": [[kept.index(side[at]) for at in arcs] for side in graph["edge_index"]],
        "edge_labels": [graph["edge_labels"][at] for at in arcs],
    }
    return json.dumps(rest) + "\n"


def report(name: str, whole: NDArray[np.float64], rests: NDArray[np.float64]) -> None:
    """`rests` has, for each molecule, the probabilities without its top atoms and then without random ones."""
    before = whole.max(axis=1, keepdims=True)
    after = rests.reshape(len(whole), 1 + DRAWS, -1)[np.arange(len(whole)), :, whole.argmax(axis=1)]
    for kind, moves in [("fall", before - after), ("change either way", np.abs(before - after))]:
        top, drawn = moves[:, 0].mean(), moves[:, 1:].mean()
        print(f"{name}, mean {kind}: top {top:.3f}, random {drawn:.3f}, ratio {top / drawn:.1f}")


def main(model_file: str, table_file: str) -> None:
    model, table, random = GraphClassifier.load(model_file), pd.read_csv(table_file), np.random.default_rng(0)
    lines = subprocess.check_output(["sshpool-train", "convert", "--dataset", table_file]).splitlines()
    graphs = [json.loads(line) for line in itertools.compress(lines, table["split"] == "test")]
    molecules = list(table["smiles"][table["split"] == "test"])
    orders = []
    for at, smiles in enumerate(molecules):
        attributions = model.explain(smiles).attributions
        orders.append((at, np.argsort(-attributions).tolist()))
        orders += [(at, random.permutation(len(attributions)).tolist()) for _ in range(DRAWS)]
    whole = model.predict_proba(molecules)
    for count in (1, 3):
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder) / "rests.jsonl"
            file.write_text("".join(edited_graph(graphs[at], order[:count]) for at, order in orders))
            report(f"{count} from the graph", whole, model.predict_proba(file))
        rests = [edited_molecule(molecules[at], order[:count]) for at, order in orders]
        report(f"{count} from the molecule", whole, model.predict_proba(rests))


if __name__ == "__main__":
    main(*sys.argv[1:])
