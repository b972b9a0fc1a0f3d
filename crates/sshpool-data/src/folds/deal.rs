//! Dealing graphs into parts that are alike in size and in their share of each class.

use std::cmp::Reverse;

use rand::{SeedableRng, rngs::ChaCha8Rng, seq::SliceRandom};
use rustc_hash::FxHashMap;

use crate::{Dataset, Result, error::ensure, text::counted};

pub(super) struct Dealer<'a> {
    dataset: &'a Dataset,
    rng: ChaCha8Rng,
}

impl<'a> Dealer<'a> {
    pub fn new(dataset: &'a Dataset, seed: u64) -> Result<Self> {
        dataset.check_trainable()?;
        Ok(Self { dataset, rng: ChaCha8Rng::seed_from_u64(seed) })
    }

    pub fn class(&self, graph: usize) -> usize {
        self.dataset.class_of(graph).expect("only usable graphs are dealt")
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

    /// Gives each unit, the largest first, to the part that has least of its classes so far.
    pub fn deal(&mut self, graphs: &[usize], parts: usize) -> Vec<Vec<usize>> {
        let mut units = self.units(graphs);
        units.shuffle(&mut self.rng);
        units.sort_by_key(|unit| (Reverse(unit.len()), self.class(unit[0])));
        let mut totals = vec![0.0; self.dataset.classes().len()];
        graphs.iter().for_each(|&graph| totals[self.class(graph)] += 1.0);
        let mut dealt = vec![Vec::new(); parts];
        let mut counts = vec![vec![0.0; totals.len()]; parts];
        for unit in units {
            let classes = || unit.iter().map(|&graph| self.class(graph));
            let load = |part: usize| {
                let shares = classes().map(|class| counts[part][class] / totals[class]);
                // A share is never negative, so its bits sort as it does.
                (shares.sum::<f64>().to_bits(), dealt[part].len())
            };
            let part = (0..parts).min_by_key(|&part| load(part)).expect("there are parts");
            classes().for_each(|class| counts[part][class] += 1.0);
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
        let mut totals = vec![0; self.dataset.classes().len()];
        graphs.iter().for_each(|&graph| totals[self.class(graph)] += 1);
        let parts = self.deal(graphs, every.min(units));
        // Best is a part that leaves every class to train on, and is near the size wanted.
        let flaws = |part: &Vec<usize>| {
            let mut left = totals.clone();
            part.iter().for_each(|&graph| left[self.class(graph)] -= 1);
            let lost = left.iter().filter(|&&count| count == 0).count();
            (lost, (part.len() * every).abs_diff(graphs.len()))
        };
        let aside = parts.into_iter().min_by_key(flaws).expect("there are parts");
        Ok((without(graphs, &aside), aside))
    }
}

/// `all` without the ascending `some`.
pub(super) fn without(all: &[usize], some: &[usize]) -> Vec<usize> {
    all.iter().copied().filter(|graph| some.binary_search(graph).is_err()).collect()
}
