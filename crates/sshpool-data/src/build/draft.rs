//! One column while it is read, and the decision whether it is categorical or numeric.

use rustc_hash::FxHashMap;

use crate::{
    Error, Kind, Result,
    column::{Column, Labels, Values},
    error::{Place, invalid},
    text::{EXACT, exact_number, means_missing, number, quoted, same_id, seems_numeric},
};

pub(super) const BY_FORMAT: &str = "by the format";
pub(super) const AS_STRING: &str = "declared a string";

#[derive(Default)]
pub(super) struct Draft {
    pub name: String,
    /// Its name's rank, if the input gave the name.
    pub rank: Option<usize>,
    /// The kind and why, if known before the values are.
    pub decided: Option<(Kind, &'static str)>,
    /// Whether every value so far is written as an integer, where that decides.
    pub integers: Option<bool>,
    pub ignored: bool,
    /// The model never reads it, so its values need not make sense.
    pub unread: bool,
    pub cells: Cells,
}

#[derive(Default)]
pub(super) struct Cells {
    /// NaN for a blank or a word.
    numbers: Vec<f64>,
    /// For each row up to the last word, its position in `words`.
    word_codes: Vec<Option<u32>>,
    words: FxHashMap<String, u32>,
    /// The first word that seems meant as a number, and the first that does not.
    garbled: Option<(Place, String)>,
    real_word: Option<(Place, String)>,
}

/// A value in memory, which a column takes as it would take the same value in a file.
pub(super) trait Cell {
    fn put(&self, column: &mut Draft, row: usize, place: &Place) -> Result<()>;
}

impl Cell for String {
    fn put(&self, column: &mut Draft, row: usize, place: &Place) -> Result<()> {
        column.set(row, self.trim(), place)
    }
}

impl Cell for f64 {
    fn put(&self, column: &mut Draft, row: usize, place: &Place) -> Result<()> {
        column.set_number(row, *self, || self.to_string(), place)
    }
}

impl Cell for i64 {
    fn put(&self, column: &mut Draft, row: usize, place: &Place) -> Result<()> {
        column.set_number(row, *self as f64, || self.to_string(), place)
    }
}

impl Draft {
    pub fn emptied(&self) -> Self {
        Self { name: self.name.clone(), cells: Cells::default(), ..*self }
    }

    pub fn set(&mut self, row: usize, text: &str, place: &Place) -> Result<()> {
        if self.ignored || text.is_empty() {
            return Ok(());
        }
        if let Some(integers) = &mut self.integers {
            *integers &= text.parse::<i64>().is_ok();
        }
        let kind = self.decided.map(|(kind, _)| kind);
        let value = if kind == Some(Kind::Categorical) { exact_number(text) } else { number(text) };
        if let Some(value) = value {
            // Adding zero turns -0 into 0.
            put(&mut self.cells.numbers, row, value + 0.0, f64::NAN);
            return Ok(());
        }
        if kind == Some(Kind::Numeric) || kind.is_none() && self.integers.is_some() {
            match text.to_lowercase().parse::<bool>() {
                Ok(truth) => put(&mut self.cells.numbers, row, f64::from(truth), f64::NAN),
                Err(_) if self.unread || means_missing(text) => {}
                Err(_) => return Err(self.not_a_number(text)),
            }
            return Ok(());
        }
        let word = same_id(text);
        let code = self.cells.words.get(word).copied().unwrap_or_else(|| {
            if !means_missing(word) {
                let first = if seems_numeric(word) {
                    &mut self.cells.garbled
                } else {
                    &mut self.cells.real_word
                };
                first.get_or_insert_with(|| (place.clone(), word.to_owned()));
            }
            self.cells.words.insert(word.to_owned(), self.cells.words.len() as u32);
            self.cells.words.len() as u32 - 1
        });
        put(&mut self.cells.word_codes, row, Some(code), None);
        Ok(())
    }

    /// Only a value that is too large or not finite gets spelled, as a label or for a message.
    fn set_number(
        &mut self,
        row: usize,
        value: f64,
        spell: impl FnOnce() -> String,
        place: &Place,
    ) -> Result<()> {
        if !self.ignored && value.abs() < EXACT {
            put(&mut self.cells.numbers, row, value + 0.0, f64::NAN);
            return Ok(());
        }
        self.set(row, &spell(), place)
    }

    fn not_a_number(&self, text: &str) -> Error {
        invalid!(
            "{} in column {} is not a finite number; write numbers like 1234.5, leave a missing \
             one blank, or name the column in data.categorical or data.ignore",
            quoted(text),
            quoted(&self.name)
        )
    }

    fn decide(&self, warnings: &mut Vec<String>) -> Result<(Kind, &'static str)> {
        let numbers = self.cells.numbers.iter().filter(|value| !value.is_nan()).count();
        let name = quoted(&self.name);
        Ok(match (self.decided, &self.cells.real_word, &self.cells.garbled) {
            // `NaN` among numbers is a fault in any column; among words it is one more word.
            (Some((_, BY_FORMAT)), None, Some((place, word)))
                if !self.unread && word.eq_ignore_ascii_case("nan") =>
            {
                return Err(self.not_a_number(word).at(place));
            }
            (Some(decided @ (_, AS_STRING)), None, _) => {
                if self.cells.numbers.iter().any(|value| value.fract().abs() > 0.0) {
                    warnings.push(format!("column {name} holds fractions as strings, so it is categorical; data.numeric makes it numbers"));
                }
                decided
            }
            (Some(decided), ..) => decided,
            (None, Some((place, word)), _) => {
                if numbers > self.cells.word_codes.iter().flatten().count() {
                    warnings.push(format!(
                        "{place}: column {name} is mostly numbers, but {} makes it categorical",
                        quoted(word)
                    ));
                }
                (Kind::Categorical, "holds words")
            }
            (None, None, Some((place, word))) => return Err(self.not_a_number(word).at(place)),
            _ if self.integers == Some(true) => (Kind::Categorical, "holds integers"),
            _ => (Kind::Numeric, "holds numbers"),
        })
    }

    pub fn finish(mut self, rows: usize, warnings: &mut Vec<String>) -> Result<Column> {
        let (kind, reason) = self.decide(warnings)?;
        self.cells.numbers.resize(rows, f64::NAN);
        self.cells.numbers.shrink_to_fit();
        let values = match kind {
            Kind::Numeric => Values::Numbers(self.cells.numbers),
            Kind::Categorical => {
                let mut words = vec![String::new(); self.cells.words.len()];
                self.cells.words.into_iter().for_each(|(word, code)| words[code as usize] = word);
                let word = |row: usize| self.cells.word_codes.get(row).copied().flatten();
                Values::Labels(Labels::mixed(&self.cells.numbers, words, word))
            }
        };
        Ok(Column { name: self.name, named: self.rank.is_some(), reason, values })
    }
}

fn put<T: Clone>(values: &mut Vec<T>, row: usize, value: T, blank: T) {
    if values.len() <= row {
        values.resize(row + 1, blank);
    }
    values[row] = value;
}
