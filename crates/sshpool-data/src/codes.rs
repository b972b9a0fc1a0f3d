//! Numeric columns that may be the codes of categories.

use rustc_hash::FxHashSet;

use crate::{
    Dataset,
    column::{Column, Side, Values},
    text::{listed, names_column, vector_name},
};

/// More distinct values than this are taken for a quantity.
const MOST_CODES: usize = 1000;

/// Says how to one-hot those of `columns` that look like codes, unless the config has chosen.
pub(crate) fn hint_at_codes<'a>(
    dataset: &Dataset,
    side: Side,
    columns: impl Iterator<Item = &'a Column>,
) -> Option<String> {
    // An age or a count of fibres is whole too.
    if side == Side::Graph || dataset.is_matrices {
        return None;
    }
    let is_chosen = |name| dataset.config.numeric.iter().any(|pattern| names_column(pattern, name));
    let codes = columns.filter(|column| !is_chosen(&column.name) && may_be_codes(column));
    let names: Vec<_> = codes.map(|column| column.name.as_str()).collect();
    let (first, all) = (*names.first()?, dataset.columns(side));
    let mut siblings = all.iter().filter(|column| vector_name(&column.name) == vector_name(first));
    let is_whole_vector = siblings.all(|column| holds_whole_numbers(column).is_some());
    let pattern = serde_json::json!([if is_whole_vector { vector_name(first) } else { first }]);
    Some(format!(
        "hint: the {side} columns {} hold only whole numbers, and are taken as quantities. If they \
         are codes of categories, name them in data.categorical: --set 'data.categorical={pattern}'",
        listed(names)
    ))
}

/// Two values make the same feature either way.
fn may_be_codes(column: &Column) -> bool {
    holds_whole_numbers(column).is_some_and(|distinct| distinct > 2)
}

/// The number of distinct values, if they are few, whole and not negative.
fn holds_whole_numbers(column: &Column) -> Option<usize> {
    let Values::Numbers(numbers) = &column.values else { return None };
    let mut distinct = FxHashSet::default();
    for &value in numbers.iter().filter(|value| !value.is_nan()) {
        distinct.insert(value.to_bits());
        if value < 0.0 || value.fract() != 0.0 || distinct.len() > MOST_CODES {
            return None;
        }
    }
    Some(distinct.len())
}
