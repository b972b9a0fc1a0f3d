//! From a graph as it was written to one that every spelling shares.

mod aromaticity;
mod centres;
mod clean_up;
mod hydrogens;
mod kekule;
mod matching;
mod orbitals;
mod priorities;
mod resonance;
mod rings;

use crate::{error::Result, graph::Graph, limits::Work};

pub(crate) fn perceive(written: Graph) -> Result<Graph> {
    let mut work = Work::default();
    let mut graph = hydrogens::fold_into_counts(written);
    clean_up::separate_charges(&mut graph);
    clean_up::make_dative_bonds(&mut graph);
    rings::mark(&mut graph, &mut work)?;
    let written_as_aromatic = kekule::kekulise(&mut graph, &mut work)?;
    hydrogens::fill_valences(&mut graph);
    aromaticity::mark(&mut graph, &mut work)?;
    resonance::choose_form(&mut graph, &written_as_aromatic, &mut work)?;
    resonance::keep_doubles_in_aromatic_rings(&mut graph, &mut work)?;
    orbitals::mark_conjugation(&mut graph);
    orbitals::mark_hybridisation(&mut graph);
    centres::drop_impossible(&mut graph, &mut work)?;
    priorities::label(&mut graph, &mut work)?;
    Ok(graph)
}
