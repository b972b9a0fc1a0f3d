//! The SMILES reader. It keeps its own stack of branches, so deep nesting cannot overflow.

mod atom;
mod cursor;
mod marks;

use std::collections::BTreeMap;

use self::{cursor::Cursor, marks::Marks};
use crate::{
    BondKind,
    element::Element,
    error::{Place, Result},
    graph::Graph,
    limits,
};

/// A bond's symbol, read from left to right.
#[derive(Clone, Copy, PartialEq)]
enum Symbol {
    Plain(BondKind),
    Up,
    Down,
    Gives,
    Takes,
}

impl Symbol {
    fn read(cursor: &mut Cursor) -> Option<Self> {
        let symbols = [
            ("=", Self::Plain(BondKind::Double)),
            ("->", Self::Gives),
            ("<-", Self::Takes),
            ("-", Self::Plain(BondKind::Single)),
            ("#", Self::Plain(BondKind::Triple)),
            ("$", Self::Plain(BondKind::Quadruple)),
            (":", Self::Plain(BondKind::Aromatic)),
            ("/", Self::Up),
            // Some exports leave the backslash escaped.
            ("\\\\", Self::Down),
            ("\\", Self::Down),
        ];
        symbols.into_iter().find(|(text, _)| cursor.take(text)).map(|(_, symbol)| symbol)
    }

    /// The same bond, read from its other end.
    fn reversed(self) -> Self {
        match self {
            Self::Plain(kind) => Self::Plain(kind),
            Self::Up => Self::Down,
            Self::Down => Self::Up,
            Self::Gives => Self::Takes,
            Self::Takes => Self::Gives,
        }
    }
}

struct OpenRing {
    atom: usize,
    symbol: Option<Symbol>,
    place: Place,
}

struct Reader<'a> {
    cursor: Cursor<'a>,
    graph: Graph,
    marks: Marks,
    /// The atom that each open branch hangs from.
    branches: Vec<(usize, Place)>,
    rings: BTreeMap<u32, OpenRing>,
}

pub(crate) fn read(text: &str) -> Result<Graph> {
    limits::SMILES_LENGTH.check(text.len(), Place::Anywhere)?;
    let smiles = match text.split_once(" |") {
        Some((smiles, extension)) if extension.ends_with('|') => smiles,
        _ => text,
    };
    if smiles.is_empty() {
        return Err(Place::Anywhere.error("the SMILES is empty"));
    }
    let reader = Reader {
        cursor: Cursor::new(smiles),
        graph: Graph::default(),
        marks: Marks::default(),
        branches: Vec::new(),
        rings: BTreeMap::new(),
    };
    reader.read()
}

impl Reader<'_> {
    fn read(mut self) -> Result<Graph> {
        let mut last = self.atom(None, None)?;
        while self.cursor.peek().is_some() {
            let place = self.cursor.place();
            if self.cursor.take(")") {
                (last, _) =
                    self.branches.pop().ok_or_else(|| place.error("`)` closes no branch"))?;
                continue;
            }
            let opens_branch = self.cursor.take("(");
            if opens_branch {
                self.branches.push((last, place));
                limits::NESTING.check(self.branches.len(), place)?;
            }
            if self.cursor.take(".") {
                last = self.atom(None, None)?;
                continue;
            }
            let symbol = Symbol::read(&mut self.cursor);
            if !opens_branch && matches!(self.cursor.peek(), Some(b'0'..=b'9' | b'%')) {
                self.ring_bond(last, symbol)?;
            } else {
                last = self.atom(Some(last), symbol)?;
            }
        }

        if let Some((_, place)) = self.branches.pop() {
            return Err(place.error("the branch is never closed"));
        }
        if let Some((number, ring)) = self.rings.pop_first() {
            return Err(ring.place.error(format!("the ring {number} is never closed")));
        }
        self.graph.stereo = self.marks.into_stereo(&self.graph);
        Ok(self.graph)
    }

    fn atom(&mut self, previous: Option<usize>, symbol: Option<Symbol>) -> Result<usize> {
        let place = self.cursor.place();
        let (node, turn) = atom::read(&mut self.cursor)?;
        let atom = self.graph.add_atom(node)?;
        if let Some(turn) = turn {
            self.marks.add_centre(atom, turn, previous.is_none());
        }
        if let Some(previous) = previous {
            self.bond(previous, atom, symbol, place)?;
            self.marks.add_neighbour(previous, atom);
            self.marks.add_neighbour(atom, previous);
        }
        Ok(atom)
    }

    fn ring_bond(&mut self, atom: usize, symbol: Option<Symbol>) -> Result<()> {
        let place = self.cursor.place();
        let number = self.ring_number()?;
        let Some(ring) = self.rings.remove(&number) else {
            self.rings.insert(number, OpenRing { atom, symbol, place });
            self.marks.open_ring(atom, number);
            return Ok(());
        };
        let symbol = match (ring.symbol, symbol.map(Symbol::reversed)) {
            (Some(Symbol::Plain(first)), Some(Symbol::Plain(second))) if first != second => {
                let cause = format!("the ring {number} opens and closes with different bonds");
                return Err(place.error(cause));
            }
            (Some(Symbol::Plain(BondKind::Single)), Some(closing)) => Some(closing),
            (opening, closing) => opening.or(closing),
        };
        self.bond(ring.atom, atom, symbol, place)?;
        self.marks.close_ring(ring.atom, atom, number);
        Ok(())
    }

    fn ring_number(&mut self) -> Result<u32> {
        let is_bracketed = self.cursor.take("%(");
        let digits = if is_bracketed { 5 } else { 1 + usize::from(self.cursor.take("%")) };
        let number =
            self.cursor.number(digits).ok_or_else(|| self.cursor.expected("a ring number"))?;
        if is_bracketed && !self.cursor.take(")") {
            return Err(self.cursor.expected("`)`"));
        }
        Ok(number)
    }

    fn bond(&mut self, from: usize, to: usize, symbol: Option<Symbol>, place: Place) -> Result<()> {
        let atoms = [from, to].map(|atom| &self.graph.atoms[atom]);
        let is_aromatic = atoms.iter().any(|atom| atom.is_aromatic)
            && atoms.iter().all(|atom| atom.is_aromatic || atom.element == Element::WILDCARD);
        let order = match symbol {
            Some(Symbol::Plain(order)) => order,
            Some(Symbol::Gives | Symbol::Takes) => BondKind::Dative,
            _ if is_aromatic => BondKind::Aromatic,
            _ => BondKind::Single,
        };
        let ends = if symbol == Some(Symbol::Takes) { [to, from] } else { [from, to] };
        let bond = self.graph.add_bond(ends, order, place)?;
        if let Some(slope @ (Symbol::Up | Symbol::Down)) = symbol {
            self.marks.add_slope(bond, slope == Symbol::Up);
        }
        Ok(())
    }
}
