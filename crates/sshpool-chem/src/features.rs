//! What is known of each atom and bond.

/// An atom's features. None depends on how the molecule was spelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Atom {
    /// Its symbol, such as `C`, or `*` for a wildcard.
    pub element: &'static str,
    /// Its handedness, if it is a stereocentre and one was given.
    pub chirality: Chirality,
    /// How many neighbours it has, hydrogens included.
    pub degree: u8,
    /// Its formal charge.
    pub charge: i8,
    /// How many hydrogens it has, apart from those that stay as atoms.
    pub hydrogens: u8,
    /// How many radical electrons it has.
    pub radicals: u8,
    /// Which orbitals its bonds and lone pairs take.
    pub hybridisation: Hybridisation,
    /// Whether it is aromatic by RDKit's model.
    pub is_aromatic: bool,
    /// The size of the smallest cycle through it. Dative bonds close no cycle.
    pub smallest_ring: Option<u16>,
}

/// A bond's features. None depends on how the molecule was spelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Bond {
    /// Its atoms, as indices into [`Molecule::atoms`](crate::Molecule::atoms). A donor is first.
    pub ends: [u32; 2],
    /// Its order.
    pub kind: BondKind,
    /// Its geometry, if it is a double bond that can have one, and one was given.
    pub stereo: BondStereo,
    /// Whether it is part of a conjugated system.
    pub is_conjugated: bool,
    /// Whether it lies on a cycle.
    pub is_in_ring: bool,
}

/// The handedness of a stereocentre, by Cahn-Ingold-Prelog priorities.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Chirality {
    /// Priorities fall clockwise, seen with the lowest neighbour behind.
    R,
    /// Priorities fall anticlockwise.
    S,
    /// No stereocentre, or no handedness was given.
    #[default]
    None,
}

impl Chirality {
    /// The word for it in a data set.
    pub fn name(self) -> &'static str {
        match self {
            Self::R => "R",
            Self::S => "S",
            Self::None => "none",
        }
    }
}

/// The orbitals that an atom's bonds and lone pairs take.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Hybridisation {
    /// One orbital at most.
    S,
    /// Two: linear.
    Sp,
    /// Three: trigonal.
    Sp2,
    /// Four: tetrahedral.
    Sp3,
    /// Four: square planar.
    Sp2d,
    /// Five: trigonal bipyramidal.
    Sp3d,
    /// Six: octahedral.
    Sp3d2,
    /// More than six, or a wildcard.
    #[default]
    Other,
}

impl Hybridisation {
    /// The word for it in a data set.
    pub fn name(self) -> &'static str {
        match self {
            Self::S => "s",
            Self::Sp => "sp",
            Self::Sp2 => "sp2",
            Self::Sp3 => "sp3",
            Self::Sp2d => "sp2d",
            Self::Sp3d => "sp3d",
            Self::Sp3d2 => "sp3d2",
            Self::Other => "other",
        }
    }
}

/// A bond's order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum BondKind {
    /// One pair of electrons.
    #[default]
    Single,
    /// Two pairs.
    Double,
    /// Three pairs.
    Triple,
    /// Four pairs.
    Quadruple,
    /// Single or double, in an aromatic ring.
    Aromatic,
    /// One pair, both from the same atom.
    Dative,
}

impl BondKind {
    /// The word for it in a data set.
    pub fn name(self) -> &'static str {
        match self {
            Self::Single => "single",
            Self::Double => "double",
            Self::Triple => "triple",
            Self::Quadruple => "quadruple",
            Self::Aromatic => "aromatic",
            Self::Dative => "dative",
        }
    }
}

/// The geometry of a double bond, by Cahn-Ingold-Prelog priorities.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum BondStereo {
    /// The higher neighbours of its ends are on opposite sides.
    E,
    /// They are on the same side.
    Z,
    /// It has no geometry, or none was given.
    #[default]
    None,
}

impl BondStereo {
    /// The word for it in a data set.
    pub fn name(self) -> &'static str {
        match self {
            Self::E => "E",
            Self::Z => "Z",
            Self::None => "none",
        }
    }
}
