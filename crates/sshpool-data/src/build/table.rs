//! The columns of nodes, edges or graphs while they are read: their names, order and overrides.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    Rows,
    draft::{AS_IN_MODEL, AS_STRING, BY_CONFIG, BY_FORMAT, Draft},
};
use crate::{
    DataConfig, Kind, Result,
    column::{Column, Side},
    error::{Place, ensure},
    limits,
    text::{counted, listed, names_column, quoted, vector_name},
    token::Token,
};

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

/// The columns of one [`Side`] of a data set in the making.
pub(crate) struct Table {
    side: Side,
    config: DataConfig,
    /// In prediction, how the model's training data was read.
    pub trained: Option<Trained>,
    drafts: Vec<Draft>,
    by_name: FxHashMap<String, Named>,
    blocks: Vec<(&'static str, Rows)>,
}

/// A name that the input gives to one column, or to a vector of them.
#[derive(Clone)]
struct Named {
    /// Its place among the names, by first mention.
    rank: usize,
    /// Its first column and its length as a vector, once a value has shown them.
    shape: Option<(usize, Option<usize>)>,
}

/// The kinds of a model's named columns, and the columns it ignored.
#[derive(Clone)]
pub(crate) struct Trained {
    pub kinds: FxHashMap<String, Kind>,
    pub ignored: Vec<String>,
    /// Labels such as `"2.10"`, which a format without quotes must not turn into 2.1.
    pub spellings: Arc<FxHashSet<String>>,
}

impl Table {
    pub fn new(side: Side, config: &DataConfig) -> Self {
        let (drafts, by_name, blocks) = Default::default();
        Self { side, config: config.clone(), trained: None, drafts, by_name, blocks }
    }

    /// The number of columns so far.
    pub fn width(&self) -> usize {
        self.drafts.len()
    }

    /// A table with the same columns and no rows.
    pub fn emptied(&self) -> Self {
        Self {
            side: self.side,
            config: self.config.clone(),
            trained: self.trained.clone(),
            drafts: self.drafts.iter().map(Draft::emptied).collect(),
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
            self.create(format!("{block}.{index}"), None, declared)?;
        }
        self.blocks.push((block, columns.clone()));
        Ok(columns)
    }

    /// Notes a name whose cell is blank, so that a column keeps its place whatever its first rows.
    pub fn mention(&mut self, name: &str) -> Result<()> {
        if !self.by_name.contains_key(name) {
            limits::COLUMNS.check(self.by_name.len() + 1)?;
            self.by_name.insert(name.to_owned(), Named { rank: self.by_name.len(), shape: None });
        }
        Ok(())
    }

    /// The position of the column `name`, or of the first of `name.0`, `name.1` and so on.
    pub fn named(
        &mut self,
        name: &str,
        declared: Declared,
        length: Option<usize>,
    ) -> Result<usize> {
        if let Some((first, before)) = self.by_name.get(name).and_then(|named| named.shape) {
            let shape = |length: Option<usize>| {
                length.map_or("a single value".into(), |n| format!("a list of {n}"))
            };
            ensure!(
                length == before,
                "{} is {} here, but {} earlier",
                quoted(name),
                shape(length),
                shape(before)
            );
            return Ok(first);
        }
        self.mention(name)?;
        let (first, rank) = (self.drafts.len(), self.by_name[name].rank);
        for index in 0..length.unwrap_or(1) {
            let name = length.map_or(name.to_owned(), |_| format!("{name}.{index}"));
            self.create(name, Some(rank), declared)?;
        }
        self.by_name.insert(name.to_owned(), Named { rank, shape: Some((first, length)) });
        Ok(first)
    }

    /// Makes a column of each name that never had a value.
    pub fn settle(&mut self) -> Result<()> {
        let blank = self.by_name.iter().filter(|(_, named)| named.shape.is_none());
        let blank: Vec<_> = blank.map(|(name, _)| name.clone()).collect();
        blank.iter().try_for_each(|name| self.named(name, Declared::Nothing, None).map(drop))
    }

    /// Whether the config leaves out the column or vector of this name.
    pub fn ignores(&self, name: &str) -> bool {
        let trained = self.trained.iter().flat_map(|trained| &trained.ignored);
        self.config.ignore.iter().chain(trained).any(|pattern| names_column(pattern, name))
    }

    /// Whether the config or the model says that this column holds no quantities.
    pub fn is_known_as_text(&self, name: &str) -> bool {
        let kind =
            self.trained.as_ref().and_then(|trained| trained.kinds.get(&name.to_lowercase()));
        self.ignores(name)
            || kind == Some(&Kind::Categorical)
            || self.config.categorical.iter().any(|pattern| names_column(pattern, name))
    }

    fn create(&mut self, name: String, rank: Option<usize>, declared: Declared) -> Result<()> {
        let named = rank.is_some();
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
            (Some(&kind), _) => Some((kind, AS_IN_MODEL)),
            _ if categorical => Some((Kind::Categorical, BY_CONFIG[0])),
            _ if numeric => Some((Kind::Numeric, BY_CONFIG[1])),
            (_, Declared::Format(kind)) => Some((kind, BY_FORMAT)),
            (_, Declared::Text) => Some((Kind::Categorical, AS_STRING)),
            _ if named && vector_name(&lower).ends_with("label") => {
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
            rank,
            decided,
            integers,
            ignored,
            unread,
            reading: self.config.reading,
            spellings: trained.map(|trained| trained.spellings.clone()),
            ..Draft::default()
        });
        Ok(())
    }

    pub fn set(
        &mut self,
        column: usize,
        row: usize,
        token: &impl Token,
        place: &Place,
    ) -> Result<()> {
        self.column_for(column, row)?.set(row, token, place)
    }

    /// A column, unless the table would be too large with this row.
    pub(super) fn column_for(&mut self, column: usize, row: usize) -> Result<&mut Draft> {
        limits::CELLS.check((row + 1).saturating_mul(self.drafts.len()))?;
        Ok(&mut self.drafts[column])
    }

    /// Those columns that make sense, without a word of the others.
    pub fn finish_leniently(self, rows: usize) -> Vec<Column> {
        let drafts = self.drafts.into_iter();
        drafts.filter_map(|draft| draft.finish(rows, &mut Vec::new()).ok()).collect()
    }

    /// The columns with `rows` values each, the categorical ones first.
    pub fn finish(mut self, rows: usize, warnings: &mut Vec<String>) -> Result<Vec<Column>> {
        self.drafts.sort_by_key(|draft| draft.rank);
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
