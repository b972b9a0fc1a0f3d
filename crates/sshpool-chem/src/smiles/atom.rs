//! One atom of a SMILES: `C`, `c`, or `[13C@H2+:1]`.

use super::cursor::Cursor;
use crate::{Hybridisation, element::Element, error::Result, graph::Node, limits};

/// Which way `@` or `@@` says that the neighbours run.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Turn {
    Anticlockwise,
    Clockwise,
}

/// The symbols that need no brackets, with their atomic numbers. Longer ones come first.
const BARE: [(&str, u8); 17] = [
    ("c", 6),
    ("Cl", 17),
    ("C", 6),
    ("O", 8),
    ("N", 7),
    ("n", 7),
    ("S", 16),
    ("F", 9),
    ("o", 8),
    ("s", 16),
    ("P", 15),
    ("Br", 35),
    ("I", 53),
    ("B", 5),
    ("p", 15),
    ("b", 5),
    ("*", 0),
];
const AROMATIC_IN_BRACKETS: [(&str, u8); 10] = [
    ("si", 14),
    ("se", 34),
    ("as", 33),
    ("te", 52),
    ("b", 5),
    ("c", 6),
    ("n", 7),
    ("o", 8),
    ("p", 15),
    ("s", 16),
];

pub(super) fn read(cursor: &mut Cursor) -> Result<(Node, Option<Turn>)> {
    let mut atom = Node { place: cursor.place(), ..Node::default() };
    if !cursor.take("[") {
        let Some(&(symbol, number)) = BARE.iter().find(|(symbol, _)| cursor.take(symbol)) else {
            let is_letter = cursor.peek().is_some_and(|next| next.is_ascii_alphabetic());
            let hint = if is_letter { " (most elements need brackets, as in [Na])" } else { "" };
            return Err(cursor.expected(&format!("an atom{hint}")));
        };
        atom.element = Element(number);
        atom.is_aromatic = symbol.starts_with(char::is_lowercase);
        return Ok((atom, None));
    }

    atom.has_fixed_hydrogens = true;
    atom.isotope = cursor.number(4).unwrap_or(0) as u16;
    (atom.element, atom.is_aromatic) = element(cursor)?;
    let turn = chirality(cursor, &mut atom);
    if cursor.take("H") {
        atom.hydrogens = cursor.number(1).unwrap_or(1) as u8;
    }
    atom.charge = charge(cursor)?;
    if cursor.take(":") && cursor.number(9).is_none() {
        return Err(cursor.expected("the number of an atom class"));
    }
    if !cursor.take("]") {
        return Err(cursor.expected("`]`"));
    }
    Ok((atom, turn))
}

/// The element, and whether it is written as aromatic.
fn element(cursor: &mut Cursor) -> Result<(Element, bool)> {
    if let Some(&(_, number)) = AROMATIC_IN_BRACKETS.iter().find(|(symbol, _)| cursor.take(symbol))
    {
        return Ok((Element(number), true));
    }
    let place = cursor.place();
    if cursor.take("#") {
        let element = cursor.number(3).and_then(Element::from_number);
        return Ok((element.ok_or_else(|| place.error("no element has this number"))?, false));
    }
    let symbol = match cursor.rest().as_bytes() {
        [b'A'..=b'Z', b'a'..=b'z', ..] => &cursor.rest()[..2],
        [b'A'..=b'Z' | b'*', ..] => &cursor.rest()[..1],
        _ => return Err(cursor.expected("an element")),
    };
    cursor.take(symbol);
    let element = Element::from_symbol(symbol);
    Ok((element.ok_or_else(|| place.error(format!("`{symbol}` is not an element")))?, false))
}

fn chirality(cursor: &mut Cursor, atom: &mut Node) -> Option<Turn> {
    if !cursor.take("@") {
        return None;
    }
    if cursor.take("@") || cursor.take("TH2") {
        return Some(Turn::Clockwise);
    }
    let other_shapes = [
        ("SP", Some(Hybridisation::Sp2d)),
        ("TB", Some(Hybridisation::Sp3d)),
        ("OH", Some(Hybridisation::Sp3d2)),
        ("AL", None),
    ];
    if let Some(&(_, shape)) = other_shapes.iter().find(|(class, _)| cursor.take(class)) {
        cursor.number(2);
        atom.stated_shape = shape;
        return None;
    }
    cursor.take("TH1");
    Some(Turn::Anticlockwise)
}

fn charge(cursor: &mut Cursor) -> Result<i8> {
    let place = cursor.place();
    let Some((symbol, sign)) =
        [("+", 1), ("-", -1)].into_iter().find(|(symbol, _)| cursor.take(symbol))
    else {
        return Ok(0);
    };
    let size = match cursor.number(3) {
        Some(size) => size as usize,
        None => 1 + std::iter::repeat_with(|| cursor.take(symbol)).take_while(|&more| more).count(),
    };
    limits::CHARGE.check(size, place)?;
    Ok(sign * size as i8)
}
