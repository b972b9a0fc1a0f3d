//! Which column of new graphs stands for which column of the training data.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{FeatureEncoder, Input};
use crate::{
    Dataset, Error, Kind, Result,
    column::{Column, Side},
    error::invalid,
    text::{counted, listed, names_column, vector_name},
};

impl FeatureEncoder {
    /// The column of `dataset` for each input that the model uses.
    pub(super) fn match_columns<'a>(
        &'a self,
        dataset: &'a Dataset,
        side: Side,
    ) -> Result<Vec<(&'a Input, &'a Column)>> {
        let inputs = self.inputs(side);
        let used = || inputs.iter().filter(|input| input.is_used());
        if dataset.row_count(side) == 0 {
            return Ok(Vec::new());
        }
        let all = dataset.columns(side);
        let ignored =
            |column: &Column| self.data.ignore.iter().any(|p| names_column(p, &column.name));
        let kept: Vec<_> = all.iter().filter(|column| !ignored(column)).collect();
        let exact: FxHashMap<_, _> = kept.iter().map(|&c| (c.name.as_str(), c)).collect();
        let folded: FxHashMap<_, _> = kept.iter().map(|&c| (c.name.to_lowercase(), c)).collect();
        let namesake = |input: &Input| {
            exact
                .get(input.name.as_str())
                .or_else(|| folded.get(&input.name.to_lowercase()))
                .copied()
        };
        let both_named = inputs.iter().all(|input| input.named) && all.iter().all(|c| c.named);
        // The same unnamed layout as in training: the overrides made then hold here too.
        let same_layout =
            kept.len() == inputs.len() && inputs.iter().all(|i| namesake(i).is_some());

        if both_named || same_layout {
            // A further column is only unused, but a longer vector is another vector.
            let names: FxHashSet<_> =
                inputs.iter().map(|input| input.name.to_lowercase()).collect();
            let vectors: FxHashMap<_, _> =
                used().map(|i| (vector_name(&i.name), i.kind())).collect();
            let mut further = kept.iter().filter(|c| !names.contains(&c.name.to_lowercase()));
            if let Some(&kind) = further.find_map(|column| vectors.get(vector_name(&column.name))) {
                return Err(mismatch(side, kind, inputs, all));
            }
            let pair = |input| match namesake(input) {
                Some(column) => Ok((input, column)),
                None => Err(mismatch(side, Input::kind(input), inputs, all)),
            };
            return used().map(pair).collect();
        }
        let mut matched = Vec::new();
        for kind in [Kind::Categorical, Kind::Numeric] {
            let wanted = used().filter(|input| input.kind() == kind);
            let given = all.iter().filter(|c| c.kind() == kind && !(c.named && ignored(c)));
            if ![0, given.clone().count()].contains(&wanted.clone().count()) {
                return Err(mismatch(side, kind, inputs, all));
            }
            matched.extend(wanted.zip(given));
        }
        Ok(matched)
    }
}

fn mismatch(side: Side, kind: Kind, inputs: &[Input], columns: &[Column]) -> Error {
    let wanted: Vec<_> = inputs.iter().filter(|i| i.kind() == kind).map(|i| &i.name).collect();
    let given: Vec<_> = columns.iter().filter(|c| c.kind() == kind).map(|c| &c.name).collect();
    invalid!(
        "the model was trained on {} ({}), but these graphs have {} ({})",
        counted(wanted.len(), &format!("{kind} {side} column")),
        listed(&wanted),
        given.len(),
        listed(&given)
    )
}
