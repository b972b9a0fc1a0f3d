//! The V3000 connection table, whose fields are separated by spaces.

use std::collections::BTreeMap;

use super::{Drawing, Lines, geometry::Wedge, parse};
use crate::error::{Place, Result};

#[derive(Default)]
struct Table {
    drawing: Drawing,
    /// Atoms may be numbered in any way.
    index_of: BTreeMap<u64, usize>,
}

pub(super) fn read(lines: &mut Lines) -> Result<Drawing> {
    let mut table = Table::default();
    let mut counts = None;
    let mut block = String::new();
    // Tables after the first define R-groups and templates, not the molecule.
    let mut is_complete = false;
    while let Some((entry, place)) = next_entry(lines)? {
        let fields: Vec<&str> = entry.split_whitespace().collect();
        match fields[..] {
            _ if is_complete => {}
            ["END", "CTAB"] => is_complete = true,
            ["BEGIN", name, ..] => name.clone_into(&mut block),
            ["END", ..] => block.clear(),
            ["COUNTS", atoms, bonds, ..] => {
                let atoms: usize = parse(atoms, "the number of atoms", place)?;
                let bonds: usize = parse(bonds, "the number of bonds", place)?;
                counts = Some((atoms, bonds, place));
            }
            _ if block == "ATOM" => table.read_atom(&fields, place)?,
            _ if block == "BOND" => table.read_bond(&fields, place)?,
            _ => {}
        }
    }

    let missing = || Place::Line(lines.number).error("the record has no `COUNTS` line");
    let (atoms, bonds, place) = counts.ok_or_else(missing)?;
    let found = (table.drawing.graph.atoms.len(), table.drawing.graph.bonds.len());
    if found != (atoms, bonds) {
        return Err(place.error(format!(
            "{atoms} atoms and {bonds} bonds are announced, but {} and {} follow",
            found.0, found.1
        )));
    }
    Ok(table.drawing)
}

/// The next `M  V30` line, joined to those that continue it. `None` at `M  END`.
fn next_entry(lines: &mut Lines) -> Result<Option<(String, Place)>> {
    let mut entry = String::new();
    let mut start = None;
    loop {
        let line = lines.next("`M  END`")?;
        if line.text.starts_with("M  END") {
            return Ok(None);
        }
        let Some(text) = line.text.strip_prefix("M  V30 ") else { continue };
        let place = *start.get_or_insert(line.place);
        match text.trim_end().strip_suffix('-') {
            Some(continued) => entry.push_str(continued),
            None => return Ok(Some((entry + text, place))),
        }
    }
}

impl Table {
    fn read_atom(&mut self, fields: &[&str], place: Place) -> Result<()> {
        let &[number, symbol, x, y, z, ref options @ ..] = fields else {
            return Err(place.error("an atom needs a number, an element and three coordinates"));
        };
        let number = parse(number, "an atom's number", place)?;
        let atom = self.drawing.add_atom(symbol.trim_matches('"'), [x, y, z], place)?;
        if self.index_of.insert(number, atom).is_some() {
            return Err(place.error(format!("two atoms have the number {number}")));
        }
        for (key, value) in options.iter().filter_map(|option| option.split_once('=')) {
            let set = match key {
                "CHG" => Drawing::set_charge,
                "RAD" => Drawing::set_radical,
                "MASS" => Drawing::set_isotope,
                "VAL" => Drawing::set_valence,
                _ => continue,
            };
            set(&mut self.drawing, atom, parse(value, "a whole number", place)?, place)?;
        }
        Ok(())
    }

    fn read_bond(&mut self, fields: &[&str], place: Place) -> Result<()> {
        let &[_, kind, first, second, ref options @ ..] = fields else {
            return Err(place.error("a bond needs a number, a type and two atoms"));
        };
        let ends = [self.atom(first, place)?, self.atom(second, place)?];
        let wedge = match options.iter().find_map(|option| option.strip_prefix("CFG=")) {
            Some("1") => Wedge::Up,
            Some("2") => Wedge::Either,
            Some("3") => Wedge::Down,
            _ => Wedge::Flat,
        };
        self.drawing.add_bond(ends, parse(kind, "a bond type", place)?, wedge, place)
    }

    fn atom(&self, field: &str, place: Place) -> Result<usize> {
        let number = parse(field, "an atom's number", place)?;
        let index = self.index_of.get(&number).copied();
        index.ok_or_else(|| place.error(format!("there is no atom {number}")))
    }
}
