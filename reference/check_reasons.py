"""Measures how far a classifier's predictions move without the atoms that it calls its reasons.

    python check_reasons.py MODEL TABLE

It needs the `sshpool` package, RDKit and pandas, and takes the table's test molecules.
"""

import sys

import numpy as np
import pandas as pd
from rdkit import Chem
from sshpool import GraphClassifier

REMOVED = 3
DRAWS = 10


def without(smiles: str, atoms: list[int]) -> str:
    """Hydrogens fill the bonds that are left open."""
    molecule = Chem.RWMol(Chem.MolFromSmiles(smiles))
    Chem.Kekulize(molecule, clearAromaticFlags=True)
    for atom in sorted(atoms, reverse=True):
        molecule.RemoveAtom(atom)
    return str(Chem.MolToSmiles(molecule))


def main(model_file: str, table_file: str) -> None:
    model, table, random = GraphClassifier.load(model_file), pd.read_csv(table_file), np.random.default_rng(0)
    falls = []
    for smiles in table["smiles"][table["split"] == "test"]:
        attributions = model.explain(smiles).attributions
        choices = [np.argsort(-attributions), *(random.permutation(len(attributions)) for _ in range(DRAWS))]
        rests = [without(smiles, order[:REMOVED].tolist()) for order in choices]
        whole, *others = model.predict_proba([smiles, *rests])
        falls.append([whole.max() - found[whole.argmax()] for found in others])
    for name, moves in [("fall", np.array(falls)), ("change", np.abs(falls))]:
        top, drawn = moves[:, 0].mean(), moves[:, 1:].mean()
        print(f"Mean {name} of the predicted class's probability: top atoms {top:.3f}, random ones {drawn:.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
