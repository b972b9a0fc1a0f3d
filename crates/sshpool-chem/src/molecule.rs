//! A molecule, once read and perceived.

use crate::{Atom, Bond, Error, graph::Graph, identity, molfile, perceive, scaffold, smiles};

/// The atoms and bonds of a molecule or a salt.
#[derive(Clone, Debug)]
pub struct Molecule {
    graph: Graph,
    atoms: Vec<Atom>,
    bonds: Vec<Bond>,
}

impl Molecule {
    /// Reads a SMILES without surrounding white space. A CXSMILES suffix, ` |...|`, is ignored.
    ///
    /// # Errors
    ///
    /// Bad syntax, aromatic rings that have no Kekulé form, or a molecule beyond the limits.
    pub fn from_smiles(text: &str) -> Result<Self, Error> {
        Self::new(smiles::read(text)?)
    }

    /// Reads one V2000 or V3000 record, from its title line through `M  END`.
    ///
    /// # Errors
    ///
    /// As for [`Self::from_smiles`], and the bonds that only a search query has.
    pub fn from_molfile(text: &str) -> Result<Self, Error> {
        Self::new(molfile::read(text)?)
    }

    fn new(written: Graph) -> Result<Self, Error> {
        let graph = perceive::perceive(written)?;
        let atoms = graph.atoms.iter().enumerate().map(|(index, atom)| Atom {
            element: atom.element.symbol(),
            chirality: atom.chirality,
            degree: graph.degree(index) as u8,
            charge: atom.charge,
            hydrogens: atom.hydrogens,
            radicals: atom.radicals,
            hybridisation: atom.hybridisation,
            is_aromatic: atom.is_aromatic,
            smallest_ring: atom.smallest_ring,
        });
        let bonds = graph.bonds.iter().map(|bond| Bond {
            ends: bond.ends.map(|atom| atom as u32),
            kind: bond.kind(),
            stereo: bond.stereo,
            is_conjugated: bond.is_conjugated,
            is_in_ring: bond.is_in_ring,
        });
        Ok(Self { atoms: atoms.collect(), bonds: bonds.collect(), graph })
    }

    /// The atoms in the order written. Hydrogens become counts, except those that RDKit keeps,
    /// such as `[H+]`, `[2H]` and H₂.
    pub fn atoms(&self) -> &[Atom] {
        &self.atoms
    }

    /// The bonds, each once.
    pub fn bonds(&self) -> &[Bond] {
        &self.bonds
    }

    /// Names the first atom with more bonds than RDKit allows, counting [`Self::atoms`] from 1:
    /// "atom 7 (N) has valence 4".
    pub fn odd_valence(&self) -> Option<String> {
        self.graph.atoms.iter().enumerate().find_map(|(index, atom)| {
            let valence = self.graph.valence(index);
            (!atom.allows_valence(valence)).then(|| {
                format!("atom {} ({}) has valence {valence}", index + 1, atom.element.symbol())
            })
        })
    }

    /// A hash that all spellings of this molecule share, on every machine and in every version.
    ///
    /// It tells apart isotopes, tetrahedral centres and double bonds, but not axial chirality or
    /// the arrangements around a square or octahedral metal.
    pub fn identity(&self) -> u64 {
        identity::hash(&self.graph)
    }

    /// The like hash of its Bemis-Murcko scaffold, without stereo or isotopes. `None` without rings.
    pub fn scaffold(&self) -> Option<u64> {
        scaffold::of(&self.graph).map(|scaffold| identity::hash(&scaffold))
    }
}
