//! How many bonds an atom should have, and what follows when it has fewer or more.

use crate::{element::Element, graph::Node};

impl Node {
    /// The element whose valences apply to this atom, and by how much its charge shifts them.
    fn valence_model(&self) -> (Element, i32) {
        if self.element.valences().is_empty() {
            return (self.element, 0);
        }
        let alike = self.element.isoelectronic(self.charge);
        // Such an anion keeps its d orbitals, though the halogen that it resembles has one bond.
        let stays_hypervalent = match self.element {
            Element::P | Element::S => alike > Element::S,
            Element::AS | Element::SE => alike > Element::SE,
            _ => false,
        };
        if stays_hypervalent { (self.element, self.charge.into()) } else { (alike, 0) }
    }

    /// How far `valence` falls short of the next usual one.
    pub fn free_valence(&self, valence: i32) -> u8 {
        let (element, shift) = self.valence_model();
        let taken = valence + i32::from(self.radicals) - shift;
        let usual = element.valences().iter().find(|&&usual| usual >= taken);
        usual.map_or(0, |usual| (usual - taken) as u8)
    }

    pub fn allows_valence(&self, valence: i32) -> bool {
        // A hydride may bridge two atoms.
        if self.element == Element::H && self.charge == -1 {
            return valence <= 2;
        }
        let (element, shift) = self.valence_model();
        self.element.highest_valence().is_none()
            || element.highest_valence().is_none_or(|highest| valence <= highest + shift)
    }

    /// The unpaired electrons of an atom that takes no more hydrogens.
    pub fn radicals_at(&self, valence: i32, has_bonds: bool) -> u8 {
        let electrons = self.element.outer_electrons() - i32::from(self.charge);
        let valences = self.element.valences();
        if valences.is_empty() {
            let is_lone_metal = !has_bonds && self.element != Element::WILDCARD;
            return u8::from(is_lone_metal && electrons > 0 && electrons % 2 == 1);
        }
        let shell = if self.element <= Element::HE { 2 } else { 8 };
        let mut missing = shell - electrons - valence;
        if missing < 0 && valences.len() > 1 {
            let mut gaps = valences.iter().map(|usual| usual + i32::from(self.charge) - valence);
            missing = gaps.find(|&gap| gap >= 0).unwrap_or(0);
        }
        let unshared = electrons - valence;
        let radicals = if unshared >= 0 { missing.min(unshared) } else { missing };
        radicals.max(0) as u8
    }
}
