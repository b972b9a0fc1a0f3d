//! One column while it is read, and the decision whether it is categorical or numeric.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    Error, Kind, Reading, Result,
    column::{Column, Labels, Values},
    error::{Place, invalid},
    text::{
        EXACT, exact_number, means_missing, number, number_label, quoted, same_id, seems_numeric,
    },
    token::{Token, Typed, is_code, truth},
};

pub(super) const BY_FORMAT: &str = "by the format";
pub(super) const AS_STRING: &str = "declared a string";
pub(super) const AS_IN_MODEL: &str = "as in the model";
pub(super) const BY_CONFIG: [&str; 2] = ["data.categorical", "data.numeric"];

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
    pub reading: Reading,
    /// In prediction, the model's labels that are numbers in a spelling of their own.
    pub spellings: Option<Arc<FxHashSet<String>>>,
    pub cells: Cells,
}

#[derive(Default)]
pub(super) struct Cells {
    /// NaN for a blank or a word.
    numbers: Vec<f64>,
    /// For each row up to the last word, its position in `words`. A value such as `0417` or `True`
    /// is a number and a word, until the column's kind is decided.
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
        column.set(row, &Typed::string(self), place)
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
        let (name, spellings) = (self.name.clone(), self.spellings.clone());
        Self { name, spellings, cells: Cells::default(), ..*self }
    }

    pub fn set(&mut self, row: usize, token: &impl Token, place: &Place) -> Result<()> {
        let text = token.text().trim();
        if self.ignored || text.is_empty() {
            return Ok(());
        }
        if let Some(integers) = &mut self.integers {
            *integers &= text.parse::<i64>().is_ok();
        }
        let kind = self.decided.map(|(kind, _)| kind);
        let is_string = token.is_string() && !self.reading.is_first();
        let value = if kind == Some(Kind::Categorical) { exact_number(text) } else { number(text) };
        if let Some(value) = value {
            self.cells.put_number(row, value);
            if kind != Some(Kind::Numeric) && self.spelling_matters(text, value, is_string) {
                self.cells.put_word(row, text);
            }
        } else if kind == Some(Kind::Numeric) || kind.is_none() && self.integers.is_some() {
            match truth(text) {
                Some(truth) => self.cells.put_number(row, truth.into()),
                None if self.unread || means_missing(text) => {}
                None => return Err(self.not_a_number(text)),
            }
        } else if let Some(truth) = truth(text).filter(|_| !is_string && !self.reading.is_first()) {
            self.cells.put_number(row, truth.into());
            self.cells.put_word(row, if truth { "true" } else { "false" });
        } else {
            let word = if is_string { text } else { same_id(text) };
            if self.cells.put_word(row, word) && !means_missing(word) {
                let Cells { garbled, real_word, .. } = &mut self.cells;
                let first = if seems_numeric(word) { garbled } else { real_word };
                first.get_or_insert_with(|| (place.clone(), word.to_owned()));
            }
        }
        Ok(())
    }

    /// Sets a label of our own making, which needs no checks.
    pub fn set_word(&mut self, row: usize, word: &str) {
        if !self.ignored {
            self.cells.put_word(row, word);
        }
    }

    /// Whether `text`, as a label, is another than the number `value` that it spells.
    fn spelling_matters(&self, text: &str, value: f64, is_string: bool) -> bool {
        is_code(text) && !self.reading.is_first()
            || is_string && number_label(value) != text
            || self.spellings.as_ref().is_some_and(|spellings| spellings.contains(text))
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
            self.cells.put_number(row, value);
            return Ok(());
        }
        self.set(row, &Typed::bare(spell()), place)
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
        let has_fractions = || self.cells.numbers.iter().any(|value| value.fract().abs() > 0.0);
        let name = quoted(&self.name);
        Ok(match (self.decided, &self.cells.real_word, &self.cells.garbled) {
            // `NaN` among numbers is a fault in any column; among words it is one more word.
            (Some((_, BY_FORMAT)), None, Some((place, word)))
                if !self.unread && word.eq_ignore_ascii_case("nan") =>
            {
                return Err(self.not_a_number(word).at(place));
            }
            (Some(decided @ (_, AS_STRING)), None, _) => {
                if has_fractions() {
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
            _ if self.cells.words.keys().any(|word| is_code(word)) && !has_fractions() => {
                (Kind::Categorical, "holds codes with leading zeros")
            }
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

impl Cells {
    fn put_number(&mut self, row: usize, value: f64) {
        // Adding zero turns -0 into 0.
        put(&mut self.numbers, row, value + 0.0, f64::NAN);
    }

    /// Returns whether the word is new.
    fn put_word(&mut self, row: usize, word: &str) -> bool {
        let known = self.words.get(word).copied();
        let code = known.unwrap_or(self.words.len() as u32);
        if known.is_none() {
            self.words.insert(word.to_owned(), code);
        }
        put(&mut self.word_codes, row, Some(code), None);
        known.is_none()
    }
}

fn put<T: Clone>(values: &mut Vec<T>, row: usize, value: T, blank: T) {
    if values.len() <= row {
        values.resize(row + 1, blank);
    }
    values[row] = value;
}
