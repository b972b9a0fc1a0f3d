"""Compares the molecules that sshpool-train reads with RDKit's, and the time that each takes.

    python rdkit_parity.py BINARY FOLDER

FOLDER holds tables with a `smiles` column, as `*.csv.gz`. Each share is of the molecules that RDKit reads, and a
molecule agrees on a feature only if all its atoms or bonds do.
"""

import argparse
import csv
import gzip
import json
import resource
import subprocess
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from rdkit import Chem, RDLogger
from rdkit.Chem.Scaffolds import MurckoScaffold

COUNTS = ["atoms", "bonds"]
ATOM_FEATURES = [
    "element",
    "chirality",
    "degree",
    "charge",
    "hydrogens",
    "radicals",
    "hybridisation",
    "aromatic",
    "in ring",
    "smallest ring",
]
BOND_FEATURES = ["bond kind", "bond stereo", "conjugated", "bond in ring"]
CHECKS = [*COUNTS, *ATOM_FEATURES, *BOND_FEATURES, "scaffold group"]
LEAST_FOR_COUNTS = 0.999
LEAST_FOR_FEATURES = 0.99
LARGEST_RING = 9

Graph = dict[str, Any]
Labels = list[str | int]


def read_smiles(table: Path) -> list[str]:
    with gzip.open(table, "rt", newline="") as file:
        rows = csv.reader(file)
        column = [name.lower() for name in next(rows)].index("smiles")
        return [row[column].strip() for row in rows]


def atom_labels(atom: Chem.Atom, rings: Chem.RingInfo) -> Labels:
    # A pseudo-asymmetric centre, r or s, counts as R or S.
    chirality = atom.GetProp("_CIPCode").upper() if atom.HasProp("_CIPCode") else "none"
    hybridisation = str(atom.GetHybridization()).lower().replace("unspecified", "other")
    return [
        atom.GetSymbol(),
        chirality,
        atom.GetTotalDegree(),
        atom.GetFormalCharge(),
        atom.GetTotalNumHs(),
        atom.GetNumRadicalElectrons(),
        hybridisation,
        int(atom.GetIsAromatic()),
        int(atom.IsInRing()),
        min(rings.MinAtomRingSize(atom.GetIdx()), LARGEST_RING),
    ]


def bond_labels(bond: Chem.Bond) -> Labels:
    stereo = {"STEREOE": "E", "STEREOZ": "Z"}.get(str(bond.GetStereo()), "none")
    return [str(bond.GetBondType()).lower(), stereo, int(bond.GetIsConjugated()), int(bond.IsInRing())]


def agreeing_columns(names: list[str], ours: list[Labels], theirs: list[Labels]) -> list[str]:
    pairs = list(zip(ours, theirs, strict=True))
    return [name for column, name in enumerate(names) if all(a[column] == b[column] for a, b in pairs)]


def agreements(graph: Graph, molecule: Chem.Mol) -> list[str]:
    """The checks that one molecule passes, apart from its scaffold."""
    passed = []
    if graph["num_nodes"] == molecule.GetNumAtoms():
        rings = molecule.GetRingInfo()
        atoms = [atom_labels(atom, rings) for atom in molecule.GetAtoms()]
        passed += ["atoms", *agreeing_columns(ATOM_FEATURES, graph["node_labels"], atoms)]

    edges = list(zip(*graph["edge_index"], strict=True))
    bonds = {}
    for bond in molecule.GetBonds():
        first, second = bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()
        bonds[first, second] = bonds[second, first] = bond_labels(bond)
    if sorted(edges) == sorted(bonds):
        theirs = [bonds[edge] for edge in edges]
        passed += ["bonds", *agreeing_columns(BOND_FEATURES, graph.get("edge_labels", []), theirs)]
    return passed


def count_grouped_alike(groups: list[tuple[str, str]]) -> int:
    """How many molecules have exactly the same companions in our group as in RDKit's."""
    ours, theirs = defaultdict(set), defaultdict(set)
    for our_group, their_group in groups:
        ours[our_group].add(their_group)
        theirs[their_group].add(our_group)
    return sum(len(ours[our_group]) == len(theirs[their_group]) == 1 for our_group, their_group in groups)


def compare(binary: Path, table: Path, smiles: list[str]) -> tuple[int, Counter[str]]:
    """How many molecules RDKit reads, and how many of them pass each check."""
    command = [str(binary), "convert", "--dataset", str(table), "--group-by", "scaffold", "--skip-bad"]
    passed: Counter[str] = Counter()
    groups = []
    unseen = set(range(len(smiles)))
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        for graph in map(json.loads, process.stdout or []):
            row = int(graph["id"])
            unseen.remove(row)
            if (molecule := Chem.MolFromSmiles(smiles[row])) is not None:
                passed.update(agreements(graph, molecule))
                scaffold = MurckoScaffold.MurckoScaffoldSmiles(mol=molecule, includeChirality=False)
                groups.append((graph["group"], scaffold))
    if process.returncode != 0:
        sys.exit(f"could not convert {table}")
    passed["scaffold group"] = count_grouped_alike(groups)
    missed = sum(Chem.MolFromSmiles(smiles[row]) is not None for row in unseen)
    return len(groups) + missed, passed


def our_seconds(binary: Path, table: Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([str(binary), "inspect", "--dataset", str(table)], stdout=subprocess.DEVNULL, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def rdkit_seconds(smiles: list[str]) -> float:
    start = time.process_time()
    for text in smiles:
        Chem.MolFromSmiles(text)
    return time.process_time() - start


def print_row(cells: list[str]) -> None:
    print("| " + " | ".join(cells) + " |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    RDLogger.DisableLog("rdApp.*")
    tables = {table: read_smiles(table) for table in sorted(arguments.folder.glob("*.csv.gz"))}
    if not tables:
        sys.exit(f"{arguments.folder} has no *.csv.gz")
    results = {
        table.name.removesuffix(".csv.gz"): compare(arguments.binary, table, smiles) for table, smiles in tables.items()
    }

    failures = []
    print_row(["", *results])
    print_row(["---"] * (len(results) + 1))
    print_row(["molecules", *(f"{total:,}" for total, _ in results.values())])
    for check in CHECKS:
        shares = {name: passed[check] / max(total, 1) for name, (total, passed) in results.items()}
        print_row([check, *("100%" if share == 1 else f"{share:.3%}" for share in shares.values())])
        least = LEAST_FOR_COUNTS if check in COUNTS else LEAST_FOR_FEATURES
        failures += [f"{name}: {check} below {least:.1%}" for name, share in shares.items() if share < least]

    largest = max(tables, key=lambda table: len(tables[table]))
    ours, theirs = our_seconds(arguments.binary, largest), rdkit_seconds(tables[largest])
    print(f"\nCPU time for {largest.name}: ours {ours:.2f} s, RDKit's {theirs:.2f} s, a ratio of {ours / theirs:.2f}.")
    if ours > theirs:
        failures.append(f"{largest.name}: slower than RDKit")
    if failures:
        sys.exit("\n".join(failures))


if __name__ == "__main__":
    main()
