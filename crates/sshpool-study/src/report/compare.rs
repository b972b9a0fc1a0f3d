//! Models against each other: average ranks and paired tests.

use serde::Serialize;
use sshpool_data::summary::mean;

use super::summary::{fold_values, units};
use super::{CellResult, ReportOptions};
use crate::results::{Cell, Results};
use crate::stats;

/// A model's mean rank, 1 being best, over the data sets on which every model is complete.
#[derive(Clone, Debug, Serialize)]
pub struct Rank {
    /// The model.
    pub model: String,
    /// Its mean rank.
    pub average_rank: f64,
    /// The number of those data sets.
    pub datasets: usize,
}

/// A corrected resampled t-test of two models on the repeats that both have.
#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    /// The data set.
    pub dataset: String,
    /// The first model.
    pub model: String,
    /// The second.
    pub other: String,
    /// The first's mean score minus the second's.
    pub difference: f64,
    /// The number of paired observations.
    pub pairs: usize,
    /// The statistic; infinite if all pairs differ by the same amount.
    pub t: f64,
    /// The two-sided p-value.
    pub p: f64,
    /// `p` after Holm's correction for the comparisons on this data set.
    pub p_holm_dataset: f64,
    /// `p` after Holm's correction for the comparisons on all data sets.
    pub p_holm: f64,
}

pub(super) fn ranks(study: &Results, results: &[CellResult]) -> Vec<Rank> {
    let ranked = |row: &[CellResult]| {
        let merits = row.iter().map(|cell| Some(cell.metric.merit(cell.means.get(cell.metric)?)));
        let merits: Vec<f64> = merits.collect::<Option<_>>()?;
        (merits.len() == study.models.len() && merits.len() > 1).then(|| stats::ranks(&merits))
    };
    let rows: Vec<_> = results.chunk_by(|a, b| a.dataset == b.dataset).filter_map(ranked).collect();
    let rank = |(index, model): (usize, &String)| Rank {
        model: model.clone(),
        average_rank: mean(rows.iter().map(|ranks| ranks[index])),
        datasets: rows.len(),
    };
    study.models.iter().enumerate().map(rank).filter(|rank| rank.datasets > 0).collect()
}

pub(super) fn pairs(study: &Results, options: &ReportOptions) -> Vec<Comparison> {
    let mut all = Vec::new();
    for cells in study.cells.chunk_by(|a, b| a.data.record.name == b.data.record.name) {
        let scored =
            |cell| Some((cell, fold_values(cell, |outer| options.score(cell, outer.winner()))?));
        let cells: Vec<(&Cell, Vec<f64>)> = cells.iter().filter_map(scored).collect();
        let start = all.len();
        for (i, first) in cells.iter().enumerate() {
            let wanted = |j: usize| match &options.against {
                Some(model) => first.0.model.name == *model && j != i,
                None => j > i,
            };
            all.extend(
                (0..cells.len()).filter(|&j| wanted(j)).filter_map(|j| test(first, &cells[j])),
            );
        }
        adjust(&mut all[start..], |comparison| &mut comparison.p_holm_dataset);
    }
    adjust(&mut all, |comparison| &mut comparison.p_holm);
    all
}

fn adjust(family: &mut [Comparison], field: fn(&mut Comparison) -> &mut f64) {
    let adjusted = stats::holm(&family.iter().map(|comparison| comparison.p).collect::<Vec<_>>());
    family.iter_mut().zip(adjusted).for_each(|(comparison, p)| *field(comparison) = p);
}

/// Nothing for a single split, whose repeats say nothing of other test graphs.
fn test(
    (cell, scores): &(&Cell, Vec<f64>),
    (other, others): &(&Cell, Vec<f64>),
) -> Option<Comparison> {
    let data = &cell.data.record;
    let differences: Vec<f64> = scores.iter().zip(others).map(|(a, b)| a - b).collect();
    let differences = units(cell, &differences);
    // Validation graphs help to make the model, so they count as training graphs.
    let splits = || cell.finished.iter().take(data.folds).map(|outer| &outer.fold.split);
    let tested: usize = splits().map(|split| split.test.len()).sum();
    let trained: usize = splits().map(|split| split.train.len() + split.valid.len()).sum();
    let (t, p) = stats::corrected_t_test(&differences, tested as f64 / trained as f64)
        .filter(|_| data.folds > 1)?;
    Some(Comparison {
        dataset: data.name.clone(),
        model: cell.model.name.clone(),
        other: other.model.name.clone(),
        pairs: differences.len(),
        difference: mean(differences),
        t,
        p,
        p_holm_dataset: p,
        p_holm: p,
    })
}
