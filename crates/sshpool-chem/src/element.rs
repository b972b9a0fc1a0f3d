//! The periodic table, with the valences that RDKit allows.

/// An element, by its atomic number. 0 is the wildcard `*`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Element(pub u8);

const SYMBOLS: [&str; 119] = [
    "*", "H", "He", "Li", "Be", "B", "C", "N", "O", "F", "Ne", "Na", "Mg", "Al", "Si", "P", "S",
    "Cl", "Ar", "K", "Ca", "Sc", "Ti", "V", "Cr", "Mn", "Fe", "Co", "Ni", "Cu", "Zn", "Ga", "Ge",
    "As", "Se", "Br", "Kr", "Rb", "Sr", "Y", "Zr", "Nb", "Mo", "Tc", "Ru", "Rh", "Pd", "Ag", "Cd",
    "In", "Sn", "Sb", "Te", "I", "Xe", "Cs", "Ba", "La", "Ce", "Pr", "Nd", "Pm", "Sm", "Eu", "Gd",
    "Tb", "Dy", "Ho", "Er", "Tm", "Yb", "Lu", "Hf", "Ta", "W", "Re", "Os", "Ir", "Pt", "Au", "Hg",
    "Tl", "Pb", "Bi", "Po", "At", "Rn", "Fr", "Ra", "Ac", "Th", "Pa", "U", "Np", "Pu", "Am", "Cm",
    "Bk", "Cf", "Es", "Fm", "Md", "No", "Lr", "Rf", "Db", "Sg", "Bh", "Hs", "Mt", "Ds", "Rg", "Cn",
    "Nh", "Fl", "Mc", "Lv", "Ts", "Og",
];

const OUTER_ELECTRONS: [u8; 119] = [
    0, 1, 2, 1, 2, 3, 4, 5, 6, 7, 8, 1, 2, 3, 4, 5, 6, 7, 8, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 2,
    3, 4, 5, 6, 7, 8, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 2, 3, 4, 5, 6, 7, 8, 1, 2, 3, 4, 3, 4, 5,
    6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 4, 5, 6, 7, 8, 9, 10, 11, 2, 3, 4, 5, 6, 7, 8, 1, 2, 3, 4,
    3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2,
];

const COMMONEST_ISOTOPES: [u16; 119] = [
    0, 1, 4, 7, 9, 11, 12, 14, 16, 19, 20, 23, 24, 27, 28, 31, 32, 35, 40, 39, 40, 45, 48, 51, 52,
    55, 56, 59, 58, 63, 64, 69, 74, 75, 80, 79, 84, 85, 88, 89, 90, 93, 98, 97, 102, 103, 106, 107,
    114, 115, 120, 121, 130, 127, 132, 133, 138, 139, 140, 141, 142, 145, 152, 153, 158, 159, 164,
    165, 166, 169, 174, 175, 180, 181, 184, 187, 192, 193, 195, 197, 202, 205, 208, 209, 209, 210,
    222, 223, 226, 227, 232, 231, 238, 236, 238, 241, 243, 247, 249, 252, 257, 258, 259, 262, 267,
    268, 271, 270, 269, 278, 281, 281, 285, 284, 289, 288, 293, 292, 294,
];

impl Element {
    pub const WILDCARD: Self = Self(0);
    pub const H: Self = Self(1);
    pub const HE: Self = Self(2);
    pub const C: Self = Self(6);
    pub const N: Self = Self(7);
    pub const O: Self = Self(8);
    pub const NE: Self = Self(10);
    pub const P: Self = Self(15);
    pub const S: Self = Self(16);
    pub const AR: Self = Self(18);
    pub const AS: Self = Self(33);
    pub const SE: Self = Self(34);
    pub const TE: Self = Self(52);
    pub const AC: Self = Self(89);

    pub fn from_symbol(symbol: &str) -> Option<Self> {
        SYMBOLS.iter().position(|&known| known == symbol).map(|number| Self(number as u8))
    }

    pub fn from_number(number: u32) -> Option<Self> {
        (number < SYMBOLS.len() as u32).then_some(Self(number as u8))
    }

    pub fn symbol(self) -> &'static str {
        SYMBOLS[usize::from(self.0)]
    }

    pub fn outer_electrons(self) -> i32 {
        OUTER_ELECTRONS[usize::from(self.0)].into()
    }

    pub fn commonest_isotope(self) -> u16 {
        COMMONEST_ISOTOPES[usize::from(self.0)]
    }

    /// The usual valences, lowest first. Most metals have none.
    pub fn valences(self) -> &'static [i32] {
        match self.0 {
            2 | 10 | 18 | 36 | 86 => &[0],          // He Ne Ar Kr Rn
            1 | 9 | 17 | 35 => &[1],                // H F Cl Br
            3 | 11 | 19 | 37 | 55 | 87 => &[1],     // Li Na K Rb Cs Fr
            4 | 8 | 12 | 20 | 38 | 56 | 88 => &[2], // Be O Mg Ca Sr Ba Ra
            5 | 7 | 13 | 31 | 49 => &[3],           // B N Al Ga In
            6 | 14 | 32 => &[4],                    // C Si Ge
            50 | 82 => &[2, 4],                     // Sn Pb
            15 | 33 | 51 | 83 => &[3, 5],           // P As Sb Bi
            16 | 34 | 52 | 84 => &[2, 4, 6],        // S Se Te Po
            53 | 85 => &[1, 3, 5],                  // I At
            54 => &[0, 2, 4, 6],                    // Xe
            _ => &[],
        }
    }

    /// The most bonds it can make, if there is a most.
    pub fn highest_valence(self) -> Option<i32> {
        let takes_any =
            matches!(self.symbol(), "Li" | "Na" | "K" | "Rb" | "Mg" | "Ca" | "Sr" | "Ba" | "Ra");
        self.valences().last().copied().filter(|_| !takes_any)
    }

    /// The element with as many electrons as this one's ion, which bonds alike: N+ is like C.
    pub fn isoelectronic(self, charge: i8) -> Self {
        Self((i32::from(self.0) - i32::from(charge)).clamp(0, SYMBOLS.len() as i32 - 1) as u8)
    }

    pub fn is_metal(self) -> bool {
        !matches!(self.0, 0..=2 | 5..=10 | 14..=18 | 33..=36 | 52..=54 | 85 | 86)
    }

    /// Judged by the table alone: further right, or else further up.
    pub fn is_more_electronegative_than(self, other: Self) -> bool {
        (self.outer_electrons(), other) > (other.outer_electrons(), self)
    }
}
