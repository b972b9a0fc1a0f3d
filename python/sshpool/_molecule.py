"""RDKit's molecules, which are read from their SMILES so that they get the features of any other."""

from typing import Any


def smiles_of(molecule: Any) -> str:
    from rdkit import Chem

    return str(Chem.MolToSmiles(molecule, canonical=False))


def smiles_with_order(molecule: Any) -> tuple[str, list[int]]:
    """The SMILES without hydrogens, and for each of its atoms the index in `molecule`."""
    from rdkit import Chem

    marked = Chem.Mol(molecule)
    for atom in marked.GetAtoms():
        atom.SetIntProp("index", atom.GetIdx())
    heavy = Chem.RemoveHs(marked)
    smiles = smiles_of(heavy)
    order = heavy.GetPropsAsDict(includePrivate=True, includeComputed=True)["_smilesAtomOutputOrder"]
    return smiles, [heavy.GetAtomWithIdx(at).GetIntProp("index") for at in order]
