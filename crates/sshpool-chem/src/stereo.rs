//! Arrangements in space, stated by neighbours so that the order of atoms does not matter.

use std::cmp::Ordering;

use crate::graph::Graph;

/// A neighbouring atom, or `None` for a counted hydrogen or a lone pair.
pub(crate) type Ligand = Option<usize>;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Stereo {
    /// Seen from the first ligand, the other three run anticlockwise.
    Centre { atom: usize, ligands: [Ligand; 4] },
    /// The first ligands of the two ends are on the same side.
    DoubleBond { ends: [usize; 2], ligands: [[Ligand; 2]; 2] },
}

impl Stereo {
    pub fn centre(atom: usize, mut ligands: [Ligand; 4], is_clockwise: bool) -> Self {
        if is_clockwise {
            ligands.swap(2, 3);
        }
        Self::Centre { atom, ligands }
    }

    /// The geometry that one neighbour of each end shows. `None` if an end has too many.
    pub fn double_bond(
        graph: &Graph,
        ends: [usize; 2],
        shown: [usize; 2],
        is_same_side: bool,
    ) -> Option<Self> {
        if ends.iter().any(|&end| graph.links[end].len() > 3) {
            return None;
        }
        let mut ligands = [0, 1].map(|side| {
            let mut neighbours = graph.links[ends[side]].iter().map(|link| link.atom);
            let other = neighbours.find(|&atom| atom != shown[side] && atom != ends[1 - side]);
            [Some(shown[side]), other]
        });
        if !is_same_side {
            ligands[1].reverse();
        }
        Some(Self::DoubleBond { ends, ligands })
    }

    pub fn atoms(&self) -> &[usize] {
        match self {
            Self::Centre { atom, .. } => std::slice::from_ref(atom),
            Self::DoubleBond { ends, .. } => ends,
        }
    }

    /// The ligands of each of its atoms.
    pub fn groups(&self) -> impl Iterator<Item = &[Ligand]> {
        match self {
            Self::Centre { ligands, .. } => ligands.chunks(4),
            Self::DoubleBond { ligands, .. } => ligands.as_flattened().chunks(2),
        }
    }

    /// Whether an even number of swaps sorts the ligands, lowest first. `None` if two tie.
    ///
    /// With priorities as keys, an even centre is S and an even double bond is Z.
    pub fn is_even<Key: Ord>(&self, key: impl Fn(usize) -> Key) -> Option<bool> {
        let mut is_even = true;
        for group in self.groups() {
            for (index, earlier) in group.iter().enumerate() {
                for later in &group[index + 1..] {
                    match earlier.map(&key).cmp(&later.map(&key)) {
                        Ordering::Less => {}
                        Ordering::Equal => return None,
                        Ordering::Greater => is_even = !is_even,
                    }
                }
            }
        }
        Some(is_even)
    }

    /// The same arrangement after some atoms were dropped, unless one was its own.
    pub fn renumbered(self, new_index: &[Option<usize>]) -> Option<Self> {
        let renumber = |ligand: Ligand| new_index[ligand?];
        Some(match self {
            Self::Centre { atom, ligands } => {
                Self::Centre { atom: new_index[atom]?, ligands: ligands.map(renumber) }
            }
            Self::DoubleBond { ends, ligands } => Self::DoubleBond {
                ends: [new_index[ends[0]]?, new_index[ends[1]]?],
                ligands: ligands.map(|pair| pair.map(renumber)),
            },
        })
    }
}
