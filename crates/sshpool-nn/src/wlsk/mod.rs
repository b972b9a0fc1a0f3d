//! WLSK: the normalised Weisfeiler-Lehman subtree kernel with support vector machines. It runs on the host.

mod bytes;
mod classes;
mod kernel;
mod svm;
mod targets;
#[cfg(test)]
mod tests;
mod vote;

use serde::{Deserialize, Serialize};
use sshpool_data::EncodedGraph;

use classes::Problem;
use kernel::{Gram, Histogram, Index};
pub(crate) use targets::Goals;
use vote::Machine;

/// The most graphs of one fit. Its kernel matrices take 8 bytes times the square of their number.
const MAX_GRAPHS: usize = 12_000;
const MAX_CLASSES: usize = 1_000;
const MAX_ITERATIONS: usize = 32;
const MIN_COST: f64 = 1e-9;
const MAX_COST: f64 = 1e6;

/// A graph and its class.
type Example<'a> = (&'a EncodedGraph, usize);

/// Gives, for each of some ascending costs, the machines of a problem on these kernels.
type Solve<'a> = &'a dyn Fn(&Gram, &[f64]) -> Result<Vec<Vec<Machine>>, String>;

/// What a search asks on its way.
pub(crate) struct Judge<'a> {
    /// Scores the predictions for the validation graphs; higher is better.
    pub merit: &'a dyn Fn(&[Vec<f32>]) -> f64,
    /// Hears how many of all the rounds are done, and may end the search.
    pub goes_on: &'a mut dyn FnMut(usize, usize) -> bool,
}

/// What [`Wlsk::fit`] searches.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct WlskConfig {
    /// The most rounds of colour refinement: every h from 0 to this is tried.
    pub iterations: usize,
    /// The values of the SVM's cost C to try.
    pub costs: Vec<f64>,
}

impl Default for WlskConfig {
    fn default() -> Self {
        Self { iterations: 5, costs: vec![1e-3, 1e-2, 1e-1, 1.0, 1e1, 1e2, 1e3] }
    }
}

impl WlskConfig {
    /// Checks the settings.
    ///
    /// # Errors
    /// If there are more than 32 iterations, no costs, or a cost outside 1e-9 to 1e6.
    pub fn validate(&self) -> Result<(), String> {
        if self.iterations > MAX_ITERATIONS {
            return Err(format!("iterations is {}; at most {MAX_ITERATIONS}", self.iterations));
        }
        if self.costs.is_empty() {
            return Err("costs is empty; give at least one".into());
        }
        match self.costs.iter().find(|cost| !(MIN_COST..=MAX_COST).contains(*cost)) {
            Some(cost) => {
                Err(format!("costs has {cost}; each is from {MIN_COST:e} to {MAX_COST:e}"))
            }
            None => Ok(()),
        }
    }
}

/// A fitted kernel classifier: the colours of its support graphs, and an SVM per pair of classes.
///
/// A node's first colour is its whole feature row, so features should be labels or degrees alone.
#[derive(Clone, Debug, PartialEq)]
pub struct Wlsk {
    iterations: usize,
    cost: f64,
    classes: usize,
    machines: Vec<Machine>,
    support: Index,
    /// What normalises the kernels of each support graph.
    scales: Vec<f64>,
}

impl Wlsk {
    /// A classifier without any machine, to be fitted or loaded.
    pub(crate) fn untrained(classes: usize) -> Self {
        Self::new(0, 1.0, classes, Vec::new(), &[])
    }

    /// Trains on `train` at every h and C, and keeps the pair that does best on `valid`.
    ///
    /// `merit` scores the probabilities of the validation graphs; higher is better. Of equals, the
    /// fewest iterations win, then the lowest cost. A class's weight multiplies C for its graphs.
    ///
    /// # Errors
    /// If the config is invalid; there are over 12,000 graphs or 1,000 classes; `valid` is empty;
    /// `train` has fewer than two classes, or one without a positive weight; or an SVM does not
    /// converge.
    pub fn fit(
        config: &WlskConfig,
        classes: usize,
        train: &[(&EncodedGraph, usize)],
        valid: &[(&EncodedGraph, usize)],
        class_weights: &[f32],
        merit: &dyn Fn(&[Vec<f32>]) -> f64,
    ) -> Result<Self, String> {
        Self::fit_classes(
            config,
            classes,
            train,
            valid,
            class_weights,
            Judge { merit, goes_on: &mut |_, _| true },
        )
    }

    pub(crate) fn fit_classes(
        config: &WlskConfig,
        classes: usize,
        train: &[Example],
        valid: &[Example],
        class_weights: &[f32],
        judge: Judge,
    ) -> Result<Self, String> {
        let (graphs, others) = (graphs_of(train), graphs_of(valid));
        let problem = Problem::new(classes, train, class_weights)?;
        let solve = |gram: &Gram, costs: &[f64]| problem.solve(gram, costs);
        let predict =
            |machines: &[Machine], row: &[f64]| vote::probabilities(machines, classes, row);
        Self::search(config, classes, [&graphs, &others], &solve, predict, judge)
    }

    /// `solve` gives machines for each cost, and `predict` applies them to a graph's kernels.
    fn search(
        config: &WlskConfig,
        outputs: usize,
        [train, valid]: [&[&EncodedGraph]; 2],
        solve: Solve,
        predict: impl Fn(&[Machine], &[f64]) -> Vec<f32>,
        Judge { merit, goes_on }: Judge,
    ) -> Result<Self, String> {
        config.validate()?;
        if valid.is_empty() {
            return Err("wlsk needs validation graphs to choose its iterations and cost".into());
        }
        let mut gram = checked_gram(train, valid, outputs)?;
        let mut costs = config.costs.clone();
        costs.sort_by(f64::total_cmp);
        let mut best: Option<(f64, usize, f64, Vec<Machine>)> = None;
        for iterations in 0..=config.iterations {
            if iterations > 0 && !goes_on(iterations, config.iterations + 1) {
                break;
            }
            gram.add_round();
            let rows: Vec<_> = (0..valid.len()).map(|at| gram.row(train.len() + at)).collect();
            for (machines, &cost) in solve(&gram, &costs)?.into_iter().zip(&costs) {
                let predictions: Vec<_> = rows.iter().map(|row| predict(&machines, row)).collect();
                // `max` turns NaN into the worst merit.
                let merit = merit(&predictions).max(f64::MIN);
                if best.as_ref().is_none_or(|best| merit > best.0) {
                    best = Some((merit, iterations, cost, machines));
                }
            }
        }
        let (_, iterations, cost, machines) = best.expect("a valid config has a cost");
        Ok(Self::new(iterations, cost, outputs, machines, train))
    }

    /// Solves once, with this model's h and C.
    fn repeat(&self, all: &[&EncodedGraph], solve: Solve) -> Result<Self, String> {
        let mut gram = checked_gram(all, &[], self.classes)?;
        (0..=self.iterations).for_each(|_| gram.add_round());
        let machines = solve(&gram, &[self.cost])?.remove(0);
        Ok(Self::new(self.iterations, self.cost, self.classes, machines, all))
    }

    /// Trains afresh on `all`, with this model's h and C.
    ///
    /// # Errors
    /// As [`fit`](Self::fit) does for its training graphs.
    pub fn refit(
        &self,
        all: &[(&EncodedGraph, usize)],
        class_weights: &[f32],
    ) -> Result<Self, String> {
        let problem = Problem::new(self.classes, all, class_weights)?;
        self.repeat(&graphs_of(all), &|gram, costs| problem.solve(gram, costs))
    }

    /// The number of classes, which is the length of [`probabilities`](Self::probabilities).
    pub fn classes(&self) -> usize {
        self.classes
    }

    /// A probability per class. The largest is that of the class with most votes, or the lowest
    /// such class.
    ///
    /// An SVM has no probabilities of its own, and these are not calibrated. A machine with the
    /// decision value f gives its two classes σ(2f) and σ(−2f); a class's probability is
    /// proportional to the product of what its machines give it. Where that would rank another
    /// class above the winner of the vote, the two change places.
    pub fn probabilities(&self, graph: &EncodedGraph) -> Vec<f32> {
        vote::probabilities(&self.machines, self.classes, &self.kernels(graph))
    }

    /// The normalised kernel of `graph` with each support graph.
    fn kernels(&self, graph: &EncodedGraph) -> Vec<f64> {
        let histogram = Histogram::new(graph, self.iterations);
        let mut row = vec![0.0; self.scales.len()];
        self.support.add_kernels(&histogram, &mut row);
        kernel::normalised(row, kernel::scale(histogram.square()), &self.scales)
    }

    /// Keeps only the training graphs that a machine uses, and numbers them anew.
    fn new(
        iterations: usize,
        cost: f64,
        classes: usize,
        mut machines: Vec<Machine>,
        train: &[&EncodedGraph],
    ) -> Self {
        let (mut histograms, mut kept_as) = (Vec::new(), vec![None; train.len()]);
        for (graph, _) in machines.iter_mut().flat_map(|machine| &mut machine.support) {
            *graph = *kept_as[*graph].get_or_insert_with(|| {
                histograms.push(Histogram::new(train[*graph], iterations));
                histograms.len() - 1
            });
        }
        let support = Index::new(&histograms);
        Self {
            iterations,
            cost,
            classes,
            machines,
            scales: support.scales(histograms.len()),
            support,
        }
    }
}

fn graphs_of<'a>(examples: &[Example<'a>]) -> Vec<&'a EncodedGraph> {
    examples.iter().map(|&(graph, _)| graph).collect()
}

/// Kernels of no rounds yet, unless they would be too many.
fn checked_gram<'a>(
    train: &[&'a EncodedGraph],
    valid: &[&'a EncodedGraph],
    outputs: usize,
) -> Result<Gram<'a>, String> {
    let graphs = train.len() + valid.len();
    if graphs > MAX_GRAPHS || outputs > MAX_CLASSES {
        return Err(format!(
            "wlsk compares every pair of graphs and of classes, so it trains on at most \
             {MAX_GRAPHS} graphs of {MAX_CLASSES} classes or targets; these are {graphs} of {outputs}"
        ));
    }
    let purpose = || format!("the kernel of wlsk on {graphs} graphs");
    sshpool_data::memory::check(8.0 * (graphs * graphs) as f64, purpose, "use fewer graphs")
        .map_err(|error| error.to_string())?;
    Ok(Gram::new(train.iter().chain(valid).copied(), train.len()))
}
