//! Many classes from two-class machines: one per pair of classes, and a majority vote.

/// Sets how sure a decision value is taken to be: a graph on the margin gets 88%.
pub const SLOPE: f64 = 2.0;

/// The SVM of one pair of classes.
#[derive(Clone, Debug, PartialEq)]
pub struct Machine {
    /// The class of a decision of zero or more, and the other, higher one; or a target, twice.
    pub classes: [usize; 2],
    /// Each support graph with its coefficient.
    pub support: Vec<(usize, f64)>,
    pub bias: f64,
}

impl Machine {
    /// The decision value of a graph, given its kernel with every graph.
    pub fn decide(&self, kernels: &[f64]) -> f64 {
        let terms = self.support.iter().map(|&(graph, coefficient)| coefficient * kernels[graph]);
        terms.sum::<f64>() + self.bias
    }
}

/// Class probabilities whose only largest entry is the winner of the vote.
pub fn probabilities(machines: &[Machine], classes: usize, kernels: &[f64]) -> Vec<f32> {
    let ln_sigmoid = |x: f64| x.min(0.0) - (-x.abs()).exp().ln_1p();
    let mut votes = vec![0usize; classes];
    // A class without training graphs is in no machine, and keeps no score.
    let mut scores: Vec<Option<f64>> = vec![None; classes];
    for machine in machines {
        let (decision, [first, second]) = (machine.decide(kernels), machine.classes);
        votes[if decision >= 0.0 { first } else { second }] += 1;
        *scores[first].get_or_insert(0.0) += ln_sigmoid(SLOPE * decision);
        *scores[second].get_or_insert(0.0) += ln_sigmoid(-SLOPE * decision);
    }
    let top = scores.iter().flatten().copied().fold(f64::NEG_INFINITY, f64::max);
    let odds: Vec<f64> =
        scores.iter().map(|s| s.map_or(0.0, |score| (score - top).exp())).collect();
    let total: f64 = odds.iter().sum();
    let mut shares: Vec<f32> = odds.iter().map(|odds| (odds / total) as f32).collect();

    let winner = (0..classes).rev().max_by_key(|&class| votes[class]).unwrap_or(0);
    let likeliest = (0..classes).max_by(|&a, &b| shares[a].total_cmp(&shares[b])).unwrap_or(0);
    shares.swap(winner, likeliest);
    if shares.iter().filter(|&&share| share == shares[winner]).count() > 1 {
        shares[winner] = shares[winner].next_up();
    }
    shares
}
