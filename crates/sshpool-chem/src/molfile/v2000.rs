//! The V2000 connection table, whose fields are in fixed columns.

use std::{ops::Range, str::FromStr};

use super::{Drawing, Line, Lines, geometry::Wedge, parse};
use crate::error::Result;

impl<'a> Line<'a> {
    fn field(self, columns: Range<usize>) -> &'a str {
        self.text.get(columns.start..columns.end.min(self.text.len())).unwrap_or("").trim()
    }

    fn number<T: FromStr>(self, columns: Range<usize>, what: &str) -> Result<T> {
        parse(self.field(columns), what, self.place)
    }

    /// A field that is 0 when left out.
    fn optional(self, columns: Range<usize>, what: &str) -> Result<i32> {
        if self.field(columns.clone()).is_empty() { Ok(0) } else { self.number(columns, what) }
    }

    fn atom(self, field: &str, drawing: &Drawing) -> Result<usize> {
        let number: usize = parse(field, "an atom's number", self.place)?;
        if !(1..=drawing.graph.atoms.len()).contains(&number) {
            return Err(self.place.error(format!("there is no atom {number}")));
        }
        Ok(number - 1)
    }
}

pub(super) fn read(counts: Line, lines: &mut Lines) -> Result<Drawing> {
    let atoms: usize = counts.number(0..3, "the number of atoms")?;
    let bonds: usize = counts.number(3..6, "the number of bonds")?;
    let mut drawing = Drawing::default();
    for _ in 0..atoms {
        read_atom(lines.next("its last atom")?, &mut drawing)?;
    }
    for _ in 0..bonds {
        read_bond(lines.next("its last bond")?, &mut drawing)?;
    }
    read_properties(lines, &mut drawing)?;
    Ok(drawing)
}

fn read_atom(line: Line, drawing: &mut Drawing) -> Result<()> {
    let position = [0..10, 10..20, 20..30].map(|columns| line.field(columns));
    let atom = drawing.add_atom(line.field(31..34), position, line.place)?;
    let extra_mass = line.optional(34..36, "a mass difference")?;
    if extra_mass != 0 {
        let usual = drawing.graph.atoms[atom].element.commonest_isotope();
        drawing.set_isotope(atom, i32::from(usual) + extra_mass, line.place)?;
    }
    match line.optional(36..39, "a charge")? {
        0 => {}
        4 => drawing.graph.atoms[atom].radicals = 1,
        code => drawing.set_charge(atom, 4 - code, line.place)?,
    }
    drawing.set_valence(atom, line.optional(48..51, "a valence")?, line.place)
}

fn read_bond(line: Line, drawing: &mut Drawing) -> Result<()> {
    let ends = [line.atom(line.field(0..3), drawing)?, line.atom(line.field(3..6), drawing)?];
    let wedge = match line.optional(9..12, "a bond's stereo")? {
        1 => Wedge::Up,
        6 => Wedge::Down,
        3 | 4 => Wedge::Either,
        _ => Wedge::Flat,
    };
    drawing.add_bond(ends, line.number(6..9, "a bond type")?, wedge, line.place)
}

fn read_properties(lines: &mut Lines, drawing: &mut Drawing) -> Result<()> {
    let mut has_block_charges = true;
    loop {
        let line = lines.next("`M  END`")?;
        let name = line.field(0..6);
        let set = match name {
            "M  END" => return Ok(()),
            "M  CHG" => Drawing::set_charge,
            "M  RAD" => Drawing::set_radical,
            "M  ISO" => Drawing::set_isotope,
            _ => continue,
        };
        // The first of these lines replaces every charge and radical of the atom block.
        if name != "M  ISO" && std::mem::take(&mut has_block_charges) {
            for atom in &mut drawing.graph.atoms {
                (atom.charge, atom.radicals) = (0, 0);
            }
        }
        let mut fields = line.field(6..usize::MAX).split_whitespace();
        let mut next = || fields.next().unwrap_or("");
        for _ in 0..parse::<usize>(next(), "the number of entries", line.place)? {
            let atom = line.atom(next(), drawing)?;
            set(drawing, atom, parse(next(), "a whole number", line.place)?, line.place)?;
        }
    }
}
