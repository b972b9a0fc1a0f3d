//! How well predictions put the positive graphs above the others.

/// The two scores of a ranking that has both positives and negatives.
pub(super) struct Ranking {
    /// The chance that a positive outranks a negative; a tie counts half.
    pub auc: f64,
    /// The mean, over the positives, of the precision among all that rank at least as high.
    pub ap: f64,
}

impl Ranking {
    /// From each graph's prediction, and whether it is positive.
    pub fn of(mut graphs: Vec<(f32, bool)>) -> Option<Self> {
        graphs.sort_by(|a, b| b.0.total_cmp(&a.0));
        let (mut positives, mut negatives, mut wins, mut precisions) = (0.0, 0.0, 0.0, 0.0);
        for tied in graphs.chunk_by(|a, b| a.0 == b.0) {
            let hits = tied.iter().filter(|(_, is_positive)| *is_positive).count() as f64;
            let misses = tied.len() as f64 - hits;
            wins += misses * (positives + hits / 2.0);
            positives += hits;
            negatives += misses;
            precisions += hits * positives / (positives + negatives);
        }
        (positives * negatives > 0.0)
            .then(|| Self { auc: wins / (positives * negatives), ap: precisions / positives })
    }
}
