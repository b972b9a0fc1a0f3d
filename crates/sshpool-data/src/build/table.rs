//! Columns while they are read, and the decision whether each is categorical or numeric.

use rustc_hash::FxHashMap;

use super::Rows;
use crate::{
    DataConfig, Error, Kind, Result,
    column::{Column, Labels, Side, Values},
    error::{Place, ensure, invalid},
    limits,
    text::{counted, exact_number, listed, means_missing, names_column, number, quoted, same_id},
};

const BY_FORMAT: &str = "by the format";

/// What the input says about a column's kind.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Declared {
    /// The format decides.
    Format(Kind),
    /// The file calls it a string.
    Text,
    /// Its name or its values decide.
    Nothing,
    /// Categorical if it holds only integers.
    Integers,
}

/// The node columns or the edge columns of a data set in the making.
pub(crate) struct Table {
    side: Side,
    config: DataConfig,
    /// In prediction, how the model's training data was read.
    pub trained: Option<Trained>,
    drafts: Vec<Draft>,
    by_name: FxHashMap<String, usize>,
    blocks: Vec<(&'static str, Rows)>,
}

/// The kinds of a model's named columns, and the columns it ignored.
#[derive(Clone)]
pub(crate) struct Trained {
    pub kinds: FxHashMap<String, Kind>,
    pub ignored: Vec<String>,
}

#[derive(Clone, Default)]
struct Draft {
    name: String,
    named: bool,
    /// The kind and why, if known before the values are.
    decided: Option<(Kind, &'static str)>,
    /// Whether every value so far is written as an integer, where that decides.
    integers: Option<bool>,
    ignored: bool,
    /// The model never reads it, so its values need not make sense.
    unread: bool,
    /// NaN for a blank or a word.
    numbers: Vec<f64>,
    /// For each row up to the last word, its position in `words`.
    word_codes: Vec<Option<u32>>,
    words: FxHashMap<String, u32>,
    /// The first word that seems meant as a number, and the first that does not.
    garbled: Option<(Place, String)>,
    real_word: Option<(Place, String)>,
}

impl Table {
    pub fn new(side: Side, config: &DataConfig) -> Self {
        let (drafts, by_name, blocks) = Default::default();
        Self { side, config: config.clone(), trained: None, drafts, by_name, blocks }
    }

    /// A table with the same columns and no rows.
    pub fn emptied(&self) -> Self {
        let empty = |draft: &Draft| Draft {
            name: draft.name.clone(),
            numbers: Vec::new(),
            word_codes: Vec::new(),
            words: FxHashMap::default(),
            garbled: None,
            real_word: None,
            ..*draft
        };
        Self {
            side: self.side,
            config: self.config.clone(),
            trained: self.trained.clone(),
            drafts: self.drafts.iter().map(empty).collect(),
            by_name: self.by_name.clone(),
            blocks: self.blocks.clone(),
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.drafts.iter().map(|draft| draft.name.as_str())
    }

    pub fn has_block(&self, block: &str) -> bool {
        self.blocks.iter().any(|(name, _)| *name == block)
    }

    /// The positions of `width` unnamed columns, which must be as many as last time.
    pub fn block(&mut self, block: &'static str, declared: Declared, width: usize) -> Result<Rows> {
        if let Some((_, columns)) = self.blocks.iter().find(|(name, _)| *name == block) {
            ensure!(
                width == columns.len(),
                "a row of `{block}` has {}, but earlier rows have {}",
                counted(width, "value"),
                columns.len()
            );
            return Ok(columns.clone());
        }
        let columns = self.drafts.len()..self.drafts.len() + width;
        for index in 0..width {
            self.create(format!("{block}.{index}"), false, declared)?;
        }
        self.blocks.push((block, columns.clone()));
        Ok(columns)
    }

    /// The position of a named column, which is made if it is new.
    pub fn column(&mut self, name: &str, declared: Declared) -> Result<usize> {
        if let Some(&column) = self.by_name.get(name) {
            return Ok(column);
        }
        self.create(name.to_owned(), true, declared)?;
        self.by_name.insert(name.to_owned(), self.drafts.len() - 1);
        Ok(self.drafts.len() - 1)
    }

    fn create(&mut self, name: String, named: bool, declared: Declared) -> Result<()> {
        limits::COLUMNS.check(self.drafts.len() + 1)?;
        let among = |patterns: &[String]| patterns.iter().any(|p| names_column(p, &name));
        let (categorical, numeric) = (among(&self.config.categorical), among(&self.config.numeric));
        ensure!(
            !(categorical && numeric),
            "data.categorical and data.numeric both name the column {}",
            quoted(&name)
        );
        let lower = name.to_lowercase();
        let trained = self.trained.as_ref();
        let models = trained.filter(|_| named).and_then(|trained| trained.kinds.get(&lower));
        let decided = match (models, declared) {
            (Some(&kind), _) => Some((kind, "as in the model")),
            _ if categorical => Some((Kind::Categorical, "data.categorical")),
            _ if numeric => Some((Kind::Numeric, "data.numeric")),
            (_, Declared::Format(kind)) => Some((kind, BY_FORMAT)),
            (_, Declared::Text) => Some((Kind::Categorical, "declared a string")),
            _ if named && crate::text::vector_name(&lower).ends_with("label") => {
                Some((Kind::Categorical, "its name ends in `label`"))
            }
            _ => None,
        };
        let unread = trained.is_some_and(|trained| among(&trained.ignored));
        // An unnamed column that the model ignored stays, since here its name may mean another.
        let ignored = among(&self.config.ignore) || unread && named;
        let integers = (declared == Declared::Integers).then_some(true);
        self.drafts.push(Draft {
            name,
            named,
            decided,
            integers,
            ignored,
            unread,
            ..Draft::default()
        });
        Ok(())
    }

    pub fn set(&mut self, column: usize, row: usize, text: &str, place: &Place) -> Result<()> {
        limits::CELLS.check((row + 1).saturating_mul(self.drafts.len()))?;
        self.drafts[column].set(row, text.trim(), place)
    }

    /// The columns with `rows` values each, the categorical ones first.
    pub fn finish(self, rows: usize, warnings: &mut Vec<String>) -> Result<Vec<Column>> {
        limits::CELLS.check(rows.saturating_mul(self.drafts.len()))?;
        let (ignored, kept): (Vec<_>, Vec<_>) = self.drafts.into_iter().partition(|d| d.ignored);
        if !ignored.is_empty() && self.trained.is_none() {
            let names = listed(ignored.iter().map(|draft| &draft.name));
            warnings.push(format!("data.ignore leaves out the {} columns {names}", self.side));
        }
        let kept = kept.into_iter().filter(|_| rows > 0);
        let mut columns = kept.map(|d| d.finish(rows, warnings)).collect::<Result<Vec<_>>>()?;
        columns.sort_by_key(Column::kind);
        Ok(columns)
    }
}

impl Draft {
    fn set(&mut self, row: usize, text: &str, place: &Place) -> Result<()> {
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
            put(&mut self.numbers, row, value + 0.0, f64::NAN);
            return Ok(());
        }
        if kind == Some(Kind::Numeric) || kind.is_none() && self.integers.is_some() {
            match text.to_lowercase().parse::<bool>() {
                Ok(truth) => put(&mut self.numbers, row, f64::from(truth), f64::NAN),
                Err(_) if self.unread || means_missing(text) => {}
                Err(_) => return Err(self.not_a_number(text)),
            }
            return Ok(());
        }
        let word = same_id(text);
        let code = self.words.get(word).copied().unwrap_or_else(|| {
            if !means_missing(word) {
                let first =
                    if seems_numeric(word) { &mut self.garbled } else { &mut self.real_word };
                first.get_or_insert_with(|| (place.clone(), word.to_owned()));
            }
            self.words.insert(word.to_owned(), self.words.len() as u32);
            self.words.len() as u32 - 1
        });
        put(&mut self.word_codes, row, Some(code), None);
        Ok(())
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
        let numbers = self.numbers.iter().filter(|value| !value.is_nan()).count();
        let name = quoted(&self.name);
        Ok(match (self.decided, &self.real_word, &self.garbled) {
            // `NaN` among numbers is a fault in any column; among words it is one more word.
            (Some((_, BY_FORMAT)), None, Some((place, word)))
                if !self.unread && word.eq_ignore_ascii_case("nan") =>
            {
                return Err(self.not_a_number(word).at(place));
            }
            (Some(decided), ..) => decided,
            (None, Some((place, word)), _) => {
                if numbers > self.word_codes.iter().flatten().count() {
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

    fn finish(mut self, rows: usize, warnings: &mut Vec<String>) -> Result<Column> {
        let (kind, reason) = self.decide(warnings)?;
        self.numbers.resize(rows, f64::NAN);
        self.numbers.shrink_to_fit();
        let values = match kind {
            Kind::Numeric => Values::Numbers(self.numbers),
            Kind::Categorical => {
                let mut words = vec![String::new(); self.words.len()];
                self.words.into_iter().for_each(|(word, code)| words[code as usize] = word);
                let word = |row: usize| self.word_codes.get(row).copied().flatten();
                Values::Labels(Labels::mixed(&self.numbers, words, word))
            }
        };
        Ok(Column { name: self.name, named: self.named, reason, values })
    }
}

fn put<T: Clone>(values: &mut Vec<T>, row: usize, value: T, blank: T) {
    if values.len() <= row {
        values.resize(row + 1, blank);
    }
    values[row] = value;
}

/// `NaN`, `inf`, `1,5`, `1 200`, `12%`, `$3` and their like: one-hotting them would be a misread.
fn seems_numeric(word: &str) -> bool {
    let decoration = |c: char| c.is_whitespace() || ",'’%$€£¥()−".contains(c);
    word.parse::<f64>().is_ok()
        || word.contains(decoration)
            && number(&word.replace(|c| decoration(c) || c == '.', "")).is_some()
}
