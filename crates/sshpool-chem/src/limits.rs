//! Bounds on input, so that no text takes long to read or to refuse.

use crate::error::{Place, Result};

/// The most there may be of something.
pub(crate) struct Limit {
    most: usize,
    what: &'static str,
}

const fn limit(most: usize, what: &'static str) -> Limit {
    Limit { most, what }
}

pub(crate) const SMILES_LENGTH: Limit = limit(100_000, "bytes in one SMILES");
pub(crate) const NESTING: Limit = limit(2_000, "nested branches");
pub(crate) const ATOMS: Limit = limit(10_000, "atoms in one molecule");
pub(crate) const BONDS: Limit = limit(20_000, "bonds in one molecule");
pub(crate) const ATOM_BONDS: Limit = limit(32, "bonds at one atom");
pub(crate) const CHARGE: Limit = limit(15, "charges on one atom");
const STEPS: Limit = limit(50_000_000, "steps to find one molecule's rings and stereo");

impl Limit {
    pub fn check(&self, count: usize, place: Place) -> Result<()> {
        if count <= self.most {
            return Ok(());
        }
        Err(place.error(format!("more than the limit of {} {}", self.most, self.what)))
    }
}

/// Counts the steps of those searches that can grow faster than the molecule.
#[derive(Default)]
pub(crate) struct Work {
    steps: usize,
}

impl Work {
    pub fn spend(&mut self, steps: usize) -> Result<()> {
        self.steps += steps;
        STEPS.check(self.steps, Place::Anywhere)
    }
}
