//! The molfile reader: what its two versions share.

mod geometry;
mod v2000;
mod v3000;

use std::str::FromStr;

use self::geometry::{Point, Wedge};
use crate::{
    BondKind,
    element::Element,
    error::{Place, Result},
    graph::{Graph, Node},
    limits,
};

pub(crate) fn read(text: &str) -> Result<Graph> {
    let mut lines = Lines { rest: text.lines(), number: 0 };
    for _ in 0..3 {
        lines.next("its counts line")?;
    }
    let counts = lines.next("its counts line")?;
    let drawing = if counts.text.contains("V3000") {
        v3000::read(&mut lines)?
    } else {
        v2000::read(counts, &mut lines)?
    };
    if drawing.graph.atoms.is_empty() {
        return Err(counts.place.error("the molecule has no atoms"));
    }
    Ok(drawing.into_graph())
}

struct Lines<'a> {
    rest: std::str::Lines<'a>,
    number: usize,
}

impl<'a> Lines<'a> {
    fn next(&mut self, wanted: &str) -> Result<Line<'a>> {
        let Some(text) = self.rest.next() else {
            let last = Place::Line(self.number.max(1));
            return Err(last.error(format!("the record ends before {wanted}")));
        };
        self.number += 1;
        Ok(Line { text, place: Place::Line(self.number) })
    }
}

#[derive(Clone, Copy)]
struct Line<'a> {
    text: &'a str,
    place: Place,
}

fn parse<T: FromStr>(field: &str, what: &str, place: Place) -> Result<T> {
    field.parse().map_err(|_| place.error(format!("expected {what}, but found {}", quoted(field))))
}

fn quoted(field: &str) -> String {
    if field.is_empty() {
        return "nothing".to_owned();
    }
    format!("`{}`", field.chars().take(20).flat_map(char::escape_debug).collect::<String>())
}

/// A graph with the positions and wedges that give it stereo.
#[derive(Default)]
struct Drawing {
    graph: Graph,
    points: Vec<Point>,
    wedges: Vec<Wedge>,
    /// The atoms whose valence is stated, with that valence.
    valences: Vec<(usize, u8)>,
}

impl Drawing {
    fn add_atom(&mut self, symbol: &str, position: [&str; 3], place: Place) -> Result<usize> {
        let mut point = [0.0; 3];
        for (coordinate, field) in point.iter_mut().zip(position) {
            *coordinate = parse(field, "a coordinate", place)?;
        }
        let is_r_group = symbol.trim_end_matches(|last: char| last.is_ascii_digit()) == "R";
        let (element, isotope) = match symbol {
            "D" => (Element::H, 2),
            "T" => (Element::H, 3),
            "A" | "Q" | "L" | "X" | "M" | "LP" | "R#" | "Pol" | "Mod" => (Element::WILDCARD, 0),
            _ if is_r_group => (Element::WILDCARD, 0),
            _ => {
                // Old files write chlorine as CL.
                let mut usual = symbol.to_owned();
                if let Some(tail) = usual.get_mut(1..) {
                    tail.make_ascii_lowercase();
                }
                let unknown =
                    || place.error(format!("expected an element, but found {}", quoted(symbol)));
                (Element::from_symbol(&usual).ok_or_else(unknown)?, 0)
            }
        };
        self.points.push(point);
        self.graph.add_atom(Node { place, element, isotope, ..Node::default() })
    }

    fn add_bond(&mut self, ends: [usize; 2], kind: u32, wedge: Wedge, place: Place) -> Result<()> {
        let order = match kind {
            1 => BondKind::Single,
            2 => BondKind::Double,
            3 => BondKind::Triple,
            4 => BondKind::Aromatic,
            9 => BondKind::Dative,
            _ => {
                return Err(place.error(format!("the bond type {kind} is not one of 1 to 4, or 9")));
            }
        };
        self.graph.add_bond(ends, order, place)?;
        self.wedges.push(wedge);
        Ok(())
    }

    fn set_charge(&mut self, atom: usize, charge: i32, place: Place) -> Result<()> {
        limits::CHARGE.check(charge.unsigned_abs() as usize, place)?;
        self.graph.atoms[atom].charge = charge as i8;
        Ok(())
    }

    fn set_radical(&mut self, atom: usize, multiplicity: i32, place: Place) -> Result<()> {
        self.graph.atoms[atom].radicals = match multiplicity {
            0 => 0,
            2 => 1,
            1 | 3 => 2,
            _ => {
                return Err(place.error(format!("the radical {multiplicity} is not one of 0 to 3")));
            }
        };
        Ok(())
    }

    fn set_isotope(&mut self, atom: usize, mass: i32, place: Place) -> Result<()> {
        let invalid = |_| place.error(format!("no isotope has the mass {mass}"));
        self.graph.atoms[atom].isotope = mass.try_into().map_err(invalid)?;
        Ok(())
    }

    fn set_valence(&mut self, atom: usize, code: i32, place: Place) -> Result<()> {
        match code {
            0 => {}
            1..=14 => self.valences.push((atom, code as u8)),
            -1 | 15 => self.valences.push((atom, 0)),
            _ => return Err(place.error(format!("the valence {code} is not one of 0 to 15"))),
        }
        Ok(())
    }

    fn into_graph(mut self) -> Graph {
        self.graph.stereo = geometry::stereo(&self.graph, &self.points, &self.wedges);
        for (atom, stated) in self.valences {
            self.graph.atoms[atom].hydrogens = 0;
            let is_aromatic =
                self.graph.bonds_at(atom).any(|bond| bond.order == BondKind::Aromatic);
            let drawn = self.graph.valence(atom) + i32::from(is_aromatic);
            self.graph.atoms[atom].hydrogens = (i32::from(stated) - drawn).max(0) as u8;
            self.graph.atoms[atom].has_fixed_hydrogens = true;
        }
        self.graph
    }
}
