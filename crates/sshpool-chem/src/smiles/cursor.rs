//! A position in a SMILES.

use crate::error::{Error, Place};

/// It only ever passes ASCII, so its offset counts characters as well as bytes.
pub(super) struct Cursor<'a> {
    text: &'a str,
    offset: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, offset: 0 }
    }

    pub fn rest(&self) -> &'a str {
        &self.text[self.offset..]
    }

    pub fn place(&self) -> Place {
        Place::Character(self.offset + 1)
    }

    pub fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.offset).copied()
    }

    /// Passes `expected` if it comes next.
    pub fn take(&mut self, expected: &str) -> bool {
        let is_next = self.rest().starts_with(expected);
        if is_next {
            self.offset += expected.len();
        }
        is_next
    }

    /// Passes a number of up to `most_digits` digits.
    pub fn number(&mut self, most_digits: usize) -> Option<u32> {
        let digits = self.rest().bytes().take(most_digits).take_while(u8::is_ascii_digit).count();
        let number = self.rest()[..digits].parse().ok()?;
        self.offset += digits;
        Some(number)
    }

    /// The error for finding something else where `wanted` belongs.
    pub fn expected(&self, wanted: &str) -> Error {
        let found = match self.rest().chars().next() {
            Some(found) if found.is_whitespace() => "white space".to_owned(),
            Some(found) => format!("`{}`", found.escape_debug()),
            None => "the end".to_owned(),
        };
        self.place().error(format!("expected {wanted}, but found {found}"))
    }
}
