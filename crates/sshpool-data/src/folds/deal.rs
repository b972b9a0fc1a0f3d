//! Dealing graphs into parts that are alike in size and in their share of each stratum.

use std::cmp::Reverse;

use rand::{SeedableRng, rngs::ChaCha8Rng, seq::SliceRandom};
use rustc_hash::FxHashMap;

use crate::{Dataset, Result, error::ensure, text::counted};

pub(super) struct Dealer<'a> {
    dataset: &'a Dataset,
    strata: usize,
    /// For each usable graph, at its position.
    stratum_of: Vec<Option<usize>>,
    rng: ChaCha8Rng,
}

impl<'a> Dealer<'a> {
    pub fn new(dataset: &'a Dataset, seed: u64) -> Result<Self> {
        dataset.check_trainable()?;
        let (task, mut stratum_of) = (dataset.task(), vec![None; dataset.graphs().len()]);
        for graph in dataset.usable() {
            let target = task.target(&dataset.graphs()[graph])?;
            stratum_of[graph] = target.map(|target| task.stratum(&target));
        }
        Ok(Self {
            dataset,
            strata: task.strata(),
            stratum_of,
            rng: ChaCha8Rng::seed_from_u64(seed),
        })
    }

    pub fn stratum(&self, graph: usize) -> usize {
        self.stratum_of[graph].expect("only usable graphs are dealt")
    }

    /// What must stay together: each group, and each graph that has none.
    pub fn units(&self, graphs: &[usize]) -> Vec<Vec<usize>> {
        let (mut units, mut groups) = (Vec::new(), FxHashMap::default());
        for &graph in graphs {
            let group = self.dataset.graphs()[graph].group();
            let unit = group.map_or(units.len(), |name| *groups.entry(name).or_insert(units.len()));
            if unit == units.len() {
                units.push(Vec::new());
            }
            units[unit].push(graph);
        }
        units
    }

    /// A number of units, for a message.
    pub fn describe(&self, units: usize) -> String {
        let grouped = self.dataset.graphs().iter().any(|graph| graph.group().is_some());
        counted(units, if grouped { "group" } else { "labelled graph" })
    }

    /// Gives each unit, the largest first, to the part that has least of its strata so far.
    pub fn deal(&mut self, graphs: &[usize], parts: usize) -> Vec<Vec<usize>> {
        let mut units = self.units(graphs);
        units.shuffle(&mut self.rng);
        units.sort_by_key(|unit| (Reverse(unit.len()), self.stratum(unit[0])));
        let mut totals = vec![0.0; self.strata];
        graphs.iter().for_each(|&graph| totals[self.stratum(graph)] += 1.0);
        let mut dealt = vec![Vec::new(); parts];
        let mut counts = vec![vec![0.0; totals.len()]; parts];
        for unit in units {
            let strata = || unit.iter().map(|&graph| self.stratum(graph));
            let load = |part: usize| {
                let shares = strata().map(|stratum| counts[part][stratum] / totals[stratum]);
                // A share is never negative, so its bits sort as it does.
                (shares.sum::<f64>().to_bits(), dealt[part].len())
            };
            let part = (0..parts).min_by_key(|&part| load(part)).expect("there are parts");
            strata().for_each(|stratum| counts[part][stratum] += 1.0);
            dealt[part].extend(unit);
        }
        dealt.iter_mut().for_each(|part| part.sort_unstable());
        dealt
    }

    /// The rest of `graphs`, and about one in `every` of them. Neither is empty.
    pub fn set_aside(
        &mut self,
        graphs: &[usize],
        every: usize,
    ) -> Result<(Vec<usize>, Vec<usize>)> {
        let units = self.units(graphs).len();
        ensure!(
            units >= 2,
            "there are too few graphs to split: {} cannot both train and score a model",
            self.describe(units)
        );
        let mut totals = vec![0; self.strata];
        graphs.iter().for_each(|&graph| totals[self.stratum(graph)] += 1);
        let parts = match self.without_large_groups(graphs, every) {
            Some((small, parts)) => self.deal(&small, parts),
            None => self.deal(graphs, every.min(units)),
        };
        // Best is a part that leaves every stratum to train on, and is near the size wanted.
        let flaws = |part: &Vec<usize>| {
            let mut left = totals.clone();
            part.iter().for_each(|&graph| left[self.stratum(graph)] -= 1);
            let lost = left.iter().filter(|&&count| count == 0).count();
            (lost, (part.len() * every).abs_diff(graphs.len()))
        };
        let aside = parts.into_iter().min_by_key(flaws).expect("there are parts");
        Ok((without(graphs, &aside), aside))
    }

    /// A few scaffolds hold most molecules. Dealt with the rest, they would leave the other parts
    /// too small. Returns the graphs of the other groups, and how many parts those make.
    fn without_large_groups(&self, graphs: &[usize], every: usize) -> Option<(Vec<usize>, usize)> {
        self.dataset.config().group_by.as_ref()?;
        let wanted = graphs.len().div_ceil(every);
        let mut units = self.units(graphs);
        units.retain(|unit| unit.len() <= wanted);
        let small = units.concat();
        let parts = ((small.len() + wanted / 2) / wanted).min(units.len());
        (parts > 1).then_some((small, parts))
    }
}

/// `all` without the ascending `some`.
pub(super) fn without(all: &[usize], some: &[usize]) -> Vec<usize> {
    all.iter().copied().filter(|graph| some.binary_search(graph).is_err()).collect()
}
