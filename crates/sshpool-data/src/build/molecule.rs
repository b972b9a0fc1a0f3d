//! A molecule as a graph: atoms and bonds, with a categorical column for each of their features.

use sshpool_chem::{Atom, Bond, Molecule};

use super::{DatasetBuilder, Declared, draft::Cell};
use crate::{
    Kind, Result,
    column::Side,
    error::{ensure, invalid},
    text::{counted, listed, quoted},
};

/// What `--group-by` calls a molecule's rings and the chains between them.
const SCAFFOLD: &str = "scaffold";
/// What it calls the whole molecule, however that is spelled.
const SMILES: &str = "smiles";
/// Any larger ring counts as one of this size.
const LARGEST_RING: u16 = 9;

enum Feature {
    Word(&'static str),
    Count(i64),
}

type Column<T> = (&'static str, fn(&T) -> Feature);

const ATOM_COLUMNS: [Column<Atom>; 10] = [
    ("element", |atom| Feature::Word(atom.element)),
    ("chirality", |atom| Feature::Word(atom.chirality.name())),
    ("degree", |atom| Feature::Count(atom.degree.into())),
    ("charge", |atom| Feature::Count(atom.charge.into())),
    ("hydrogens", |atom| Feature::Count(atom.hydrogens.into())),
    ("radicals", |atom| Feature::Count(atom.radicals.into())),
    ("hybridisation", |atom| Feature::Word(atom.hybridisation.name())),
    ("aromatic", |atom| Feature::Count(atom.is_aromatic.into())),
    ("in_ring", |atom| Feature::Count(atom.smallest_ring.is_some().into())),
    ("ring_size", |atom| Feature::Count(atom.smallest_ring.unwrap_or(0).min(LARGEST_RING).into())),
];

const BOND_COLUMNS: [Column<Bond>; 4] = [
    ("bond", |bond| Feature::Word(bond.kind.name())),
    ("stereo", |bond| Feature::Word(bond.stereo.name())),
    ("conjugated", |bond| Feature::Count(bond.is_conjugated.into())),
    ("ring_bond", |bond| Feature::Count(bond.is_in_ring.into())),
];

/// A molecule, or an error that shows the SMILES.
pub(crate) fn read_smiles(smiles: &str) -> Result<Molecule> {
    ensure!(!smiles.is_empty(), "the SMILES is blank");
    Molecule::from_smiles(smiles)
        .map_err(|cause| invalid!("the SMILES {}, {cause}", quoted(smiles)))
}

impl DatasetBuilder {
    /// Adds a molecule's graph, or skips one that could not be read if that is asked.
    pub(crate) fn add_molecule(
        &mut self,
        id: Option<String>,
        read: Result<Molecule>,
    ) -> Result<usize> {
        let molecule = match read {
            Ok(molecule) => molecule,
            Err(error) => return self.skip_graph(id, error),
        };
        let graph = self.add_graph(id)?;
        self.fill_with_molecule(graph, &molecule).map(|()| graph)
    }

    fn fill_with_molecule(&mut self, graph: usize, molecule: &Molecule) -> Result<()> {
        let nodes = self.add_nodes(graph, molecule.atoms().len())?;
        let first_edge = self.row_count(Side::Edge);
        for Bond { ends: [a, b], .. } in molecule.bonds() {
            self.add_edge_within(&nodes, *a as usize, *b as usize)?;
        }
        self.fill_columns(Side::Node, &ATOM_COLUMNS, nodes.start, molecule.atoms())?;
        self.fill_columns(Side::Edge, &BOND_COLUMNS, first_edge, molecule.bonds())?;

        if self.groups_by(SCAFFOLD) {
            let scaffold = molecule.scaffold().map(|hash| format!("scaffold-{hash:016x}"));
            self.heads[graph].group = Some(scaffold.unwrap_or_else(|| "acyclic".into()));
        } else if self.groups_by(SMILES) {
            self.heads[graph].group = Some(format!("molecule-{:016x}", molecule.identity()));
        }
        self.heads[graph].molecule = Some(molecule.identity());
        let id = || self.heads[graph].id.clone();
        self.odd_valences.extend(molecule.odd_valence().map(|atom| (id(), atom)));
        Ok(())
    }

    /// Whether the groups come from the molecules themselves, and from no column.
    pub(crate) fn groups_by_structure(&self) -> bool {
        self.groups_by(SCAFFOLD) || self.groups_by(SMILES)
    }

    fn groups_by(&self, name: &str) -> bool {
        self.config.group_column().eq_ignore_ascii_case(name)
    }

    fn fill_columns<T>(
        &mut self,
        side: Side,
        columns: &[Column<T>],
        first_row: usize,
        items: &[T],
    ) -> Result<()> {
        let table = &mut self.tables[side as usize];
        for (name, feature) in columns {
            let column = table.named(name, Declared::Format(Kind::Categorical), None)?;
            let column = table.column_for(column, first_row + items.len())?;
            for (row, item) in (first_row..).zip(items) {
                match feature(item) {
                    Feature::Word(word) => column.set_word(row, word),
                    Feature::Count(count) => count.put(column, row, &self.place)?,
                }
            }
        }
        Ok(())
    }

    pub(super) fn odd_valences_in_words(&self) -> Option<String> {
        let (first, atom) = self.odd_valences.first()?;
        Some(format!(
            "{} with an odd valence read as written: {}; in {}, {atom}",
            counted(self.odd_valences.len(), "molecule"),
            listed(self.odd_valences.iter().map(|(id, _)| id)),
            quoted(first)
        ))
    }
}
