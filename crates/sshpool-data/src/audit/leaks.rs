//! Columns of whole graphs that give the target away.
//!
//! The graphs are put in the order of a column. If the targets of neighbours in that order then differ
//! far less than those of any two graphs, the column alone predicts them.

use crate::{
    Dataset,
    column::{Column, Side},
    hash::scramble,
    summary::{mean, variance},
    text::quoted,
};

/// Fewer graphs may fall into order by chance.
const FEWEST: usize = 20;
/// A column leaks if it leaves less than this share of the differences.
const LEFT: f64 = 0.15;

pub(super) fn leaking_columns(dataset: &Dataset) -> Vec<String> {
    let columns = dataset.columns(Side::Graph).iter().chain(&dataset.spare_columns);
    columns.filter(|column| leaks(dataset, column)).map(|column| column.name.clone()).collect()
}

pub(super) fn warning(dataset: &Dataset, name: &str) -> String {
    let advice = match dataset.config.is_graph_feature(name) {
        true => "keep it in",
        false => "add it to",
    };
    format!(
        "the graph column {} gives the target away: alone it predicts nearly every graph. If it \
         was made from the target, that is a leak; {advice} data.graph_features only if it is \
         known before the target is",
        quoted(name)
    )
}

fn leaks(dataset: &Dataset, column: &Column) -> bool {
    let mut order = dataset.usable();
    // Files are often sorted by class, so their order must not settle a tie.
    order.sort_by(|&a, &b| column.compare(a, b).then(scramble(a as u64).cmp(&scramble(b as u64))));
    let classes: Vec<_> = order.iter().filter_map(|&graph| dataset.class_of(graph)).collect();
    let values = |target: usize| {
        let all = order.iter().map(|&graph| dataset.graphs()[graph].targets()[target]);
        Vec::from_iter(all.filter(|value| !value.is_nan()))
    };
    classes_are_in_order(&classes, dataset.classes().len())
        || (0..dataset.target_names().len()).any(|target| values_are_in_order(&values(target)))
}

fn classes_are_in_order(classes: &[usize], count: usize) -> bool {
    let mut shares = vec![0.0; count];
    classes.iter().for_each(|&class| shares[class] += 1.0 / classes.len() as f64);
    let by_chance = 1.0 - shares.iter().map(|share| share * share).sum::<f64>();
    let changes = mean(classes.windows(2).map(|pair| f64::from(pair[0] != pair[1])));
    classes.len() >= FEWEST && count > 1 && changes < LEFT * by_chance
}

fn values_are_in_order(values: &[f64]) -> bool {
    let steps = mean(values.windows(2).map(|pair| (pair[0] - pair[1]).powi(2)));
    values.len() >= FEWEST && variance(values).is_some_and(|variance| steps < LEFT * 2.0 * variance)
}
