//! The graph that a reader builds and perception completes.

use crate::{
    BondKind, BondStereo, Chirality, Hybridisation,
    element::Element,
    error::{Place, Result},
    limits,
    stereo::Stereo,
};

#[derive(Clone, Debug, Default)]
pub(crate) struct Node {
    pub place: Place,
    pub element: Element,
    /// The mass number, or 0 if none was given.
    pub isotope: u16,
    pub charge: i8,
    pub hydrogens: u8,
    /// Whether `hydrogens` is final, so that any valence left over is radicals.
    pub has_fixed_hydrogens: bool,
    pub radicals: u8,
    /// As written until the graph is kekulised, and as perceived after that.
    pub is_aromatic: bool,
    /// A shape other than a tetrahedron, as `@SP1` states one.
    pub stated_shape: Option<Hybridisation>,
    pub smallest_ring: Option<u16>,
    pub is_in_macrocycle: bool,
    pub hybridisation: Hybridisation,
    pub chirality: Chirality,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Edge {
    pub ends: [usize; 2],
    /// `Aromatic` only until the graph is kekulised.
    pub order: BondKind,
    pub is_aromatic: bool,
    pub is_conjugated: bool,
    pub is_in_ring: bool,
    pub smallest_ring: Option<u16>,
    pub stereo: BondStereo,
}

impl Edge {
    /// The kind that does not depend on the Kekulé form.
    pub fn kind(&self) -> BondKind {
        match self.order {
            BondKind::Single | BondKind::Double if self.is_aromatic => BondKind::Aromatic,
            order => order,
        }
    }

    /// What it adds to the valence of one of its ends.
    pub fn valence_at(&self, atom: usize) -> i32 {
        match self.order {
            BondKind::Single | BondKind::Aromatic => 1,
            BondKind::Double => 2,
            BondKind::Triple => 3,
            BondKind::Quadruple => 4,
            BondKind::Dative => i32::from(atom == self.ends[1]),
        }
    }

    pub fn is_multiple(&self) -> bool {
        matches!(self.order, BondKind::Double | BondKind::Triple | BondKind::Quadruple)
    }
}

/// A neighbour, and the bond that leads to it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Link {
    pub atom: usize,
    pub bond: usize,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Graph {
    pub atoms: Vec<Node>,
    pub bonds: Vec<Edge>,
    pub links: Vec<Vec<Link>>,
    pub stereo: Vec<Stereo>,
}

impl Graph {
    pub fn add_atom(&mut self, atom: Node) -> Result<usize> {
        limits::ATOMS.check(self.atoms.len() + 1, atom.place)?;
        self.atoms.push(atom);
        self.links.push(Vec::new());
        Ok(self.atoms.len() - 1)
    }

    pub fn add_bond(&mut self, ends: [usize; 2], order: BondKind, place: Place) -> Result<usize> {
        if ends[0] == ends[1] {
            return Err(place.error("an atom is bonded to itself"));
        }
        if self.bond_between(ends[0], ends[1]).is_some() {
            return Err(place.error("two atoms are bonded twice"));
        }
        limits::BONDS.check(self.bonds.len() + 1, place)?;
        for atom in ends {
            limits::ATOM_BONDS.check(self.links[atom].len() + 1, place)?;
        }
        Ok(self.connect(Edge { ends, order, ..Edge::default() }))
    }

    fn connect(&mut self, edge: Edge) -> usize {
        let (bond, [first, second]) = (self.bonds.len(), edge.ends);
        self.links[first].push(Link { atom: second, bond });
        self.links[second].push(Link { atom: first, bond });
        self.bonds.push(edge);
        bond
    }

    pub fn bond_between(&self, first: usize, second: usize) -> Option<usize> {
        self.links[first].iter().find(|link| link.atom == second).map(|link| link.bond)
    }

    pub fn bonds_at(&self, atom: usize) -> impl Iterator<Item = &Edge> {
        self.links[atom].iter().map(|link| &self.bonds[link.bond])
    }

    pub fn ring_links(&self, atom: usize) -> impl Iterator<Item = Link> {
        self.links[atom].iter().copied().filter(|link| self.bonds[link.bond].is_in_ring)
    }

    /// The number of neighbours, hydrogens included.
    pub fn degree(&self, atom: usize) -> i32 {
        self.links[atom].len() as i32 + i32::from(self.atoms[atom].hydrogens)
    }

    /// The degree without the dative bonds that the atom gives, which are still its lone pairs.
    pub fn covalent_degree(&self, atom: usize) -> i32 {
        let given = self.bonds_at(atom).filter(|bond| bond.valence_at(atom) == 0).count();
        self.degree(atom) - given as i32
    }

    /// The sum of bond orders, hydrogens included.
    pub fn valence(&self, atom: usize) -> i32 {
        let bonds: i32 = self.bonds_at(atom).map(|bond| bond.valence_at(atom)).sum();
        bonds + i32::from(self.atoms[atom].hydrogens)
    }

    /// The kept atoms and the bonds among them, without stereo, and each old atom's new index.
    pub fn subgraph(&self, is_kept: &[bool]) -> (Self, Vec<Option<usize>>) {
        let mut part = Self::default();
        let mut new_index = vec![None; self.atoms.len()];
        for atom in (0..self.atoms.len()).filter(|&atom| is_kept[atom]) {
            new_index[atom] = Some(part.atoms.len());
            part.atoms.push(self.atoms[atom].clone());
            part.links.push(Vec::new());
        }
        for bond in &self.bonds {
            if let [Some(first), Some(second)] = bond.ends.map(|atom| new_index[atom]) {
                part.connect(Edge { ends: [first, second], ..bond.clone() });
            }
        }
        (part, new_index)
    }
}
