//! What an encoder does, in words.

use std::collections::BTreeSet;

use super::{Coding, FeatureEncoder, Input};
use crate::{
    Dataset, Kind,
    codes::hint_at_codes,
    column::Side,
    text::{counted, listed},
};

impl FeatureEncoder {
    /// Which features are made, and which columns of `dataset` are left unused.
    pub fn notes(&self, dataset: &Dataset) -> Vec<String> {
        let mut notes = Vec::new();
        for side in Side::ALL {
            let used = || self.inputs(side).iter().filter(|input| input.width() > 0);
            let mut made = Vec::new();
            for (kind, how) in [(Kind::Categorical, "one-hot"), (Kind::Numeric, "numeric")] {
                let inputs = || used().filter(|input| input.kind() == kind);
                let width: usize = inputs().map(Input::width).sum();
                if width > 0 {
                    made.push(format!("{width} {how} from {}", listed(inputs().map(|i| &i.name))));
                }
            }
            if side == Side::Node {
                if !self.degrees.is_empty() {
                    made.push(counted(self.degrees.len(), "one-hot degree"));
                }
                made.extend(self.structure.iter().map(|(made, _)| made.description().to_owned()));
                if self.names.is_some() {
                    made.push(counted(self.name_count(), "one-hot name"));
                }
                if self.profiles {
                    made.push("the weight to each named node".into());
                }
                if made.is_empty() && self.graph_width() == 0 {
                    made.push("one constant, for want of any other".into());
                }
            }
            if !made.is_empty() {
                notes.push(format!("{side} features: {}", made.join("; ")));
            }
            let compressed = used().filter(
                |input| matches!(&input.coding, Coding::Scaled(scale) if scale.compresses_tails()),
            );
            if compressed.clone().next().is_some() {
                let names = listed(compressed.map(|input| &input.name));
                notes.push(format!(
                    "{side} columns with outliers, whose tails are compressed: {names}"
                ));
            }
            let Ok(matched) = self.match_columns(dataset, side) else { continue };
            let numeric = matched.iter().filter(|(input, _)| input.kind() == Kind::Numeric);
            let scaled = numeric.filter(|(input, _)| input.width() > 0);
            notes.extend(hint_at_codes(dataset, side, scaled.map(|&(_, column)| column)));
            let read: BTreeSet<_> = matched.iter().map(|(_, column)| &column.name).collect();
            let unused = dataset.columns(side).iter().filter(|column| !read.contains(&column.name));
            if unused.clone().next().is_some() {
                notes.push(format!(
                    "{side} columns left unused: {}",
                    listed(unused.map(|c| &c.name))
                ));
            }
        }
        notes.extend(self.edges.iter().find_map(|input| {
            let Coding::Weight(weighting) = &input.coding else { return None };
            let how = if weighting.knee.is_some() { ", with their tails compressed" } else { "" };
            Some(format!("edge weights: {}{how}", listed([&input.name])))
        }));
        if self.names.is_some() && 2 * self.name_count() > dataset.row_count(Side::Node) {
            notes.push(
                "most node names occur in one graph only, so features.node_names can teach little"
                    .into(),
            );
        }
        notes
    }
}
