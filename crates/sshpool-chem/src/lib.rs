//! Molecules from SMILES and molfiles, with the features that RDKit gives their atoms and bonds.
//!
//! A reader turns text into a graph as it was written. Perception then works out whatever depends
//! on the spelling, such as hydrogens, aromaticity and stereo, so that all spellings end alike.
//!
//! ```
//! use sshpool_chem::Molecule;
//!
//! let phenol = Molecule::from_smiles("[H]OC1=CC=CC=C1")?;
//! assert_eq!(phenol.atoms().len(), 7);
//! assert!(phenol.atoms()[1].is_aromatic);
//! assert_eq!(phenol.identity(), Molecule::from_smiles("c1ccccc1O")?.identity());
//! assert_eq!(phenol.scaffold(), Molecule::from_smiles("c1ccccc1CCN")?.scaffold());
//! # Ok::<(), sshpool_chem::Error>(())
//! ```
#![warn(missing_docs)]

mod colours;
mod element;
mod error;
mod features;
mod graph;
mod identity;
mod limits;
mod molecule;
mod molfile;
mod perceive;
mod scaffold;
mod smiles;
mod stereo;
#[cfg(test)]
mod tests;
mod valence;

pub use error::Error;
pub use features::{Atom, Bond, BondKind, BondStereo, Chirality, Hybridisation};
pub use molecule::Molecule;
