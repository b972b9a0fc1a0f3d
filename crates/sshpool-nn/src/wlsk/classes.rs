//! A machine for each pair of classes.

use super::Example;
use super::kernel::Gram;
use super::svm::{self, Goal, Solver};
use super::vote::Machine;

/// Checked training graphs.
pub struct Problem<'a> {
    train: &'a [Example<'a>],
    weights: &'a [f32],
    /// The classes that have training graphs, ascending.
    present: Vec<usize>,
}

impl<'a> Problem<'a> {
    pub fn new(
        classes: usize,
        train: &'a [Example<'a>],
        weights: &'a [f32],
    ) -> Result<Self, String> {
        let mut present: Vec<usize> = train.iter().map(|&(_, class)| class).collect();
        present.sort_unstable();
        present.dedup();
        if present.len() < 2 {
            return Err("wlsk needs training graphs of at least two classes".into());
        }
        for &class in &present {
            if class >= classes {
                return Err(format!("a graph has class {class}, but there are {classes} classes"));
            }
            if !weights.get(class).is_some_and(|&weight| weight > 0.0 && weight.is_finite()) {
                return Err(format!("wlsk needs a positive, finite weight for class {class}"));
            }
        }
        Ok(Self { train, weights, present })
    }

    /// For each cost, a machine per pair of classes.
    pub fn solve(&self, gram: &Gram, costs: &[f64]) -> Result<Vec<Vec<Machine>>, String> {
        let class_of = |graph: usize| self.train[graph].1;
        let mut machines = vec![Vec::new(); costs.len()];
        for (at, &first) in self.present.iter().enumerate() {
            for &second in &self.present[at + 1..] {
                let classes = [first, second];
                let graphs: Vec<usize> =
                    (0..self.train.len()).filter(|&g| classes.contains(&class_of(g))).collect();
                let targets = graphs.iter().map(|&graph| match class_of(graph) == first {
                    true => f64::from(self.weights[first]),
                    false => -f64::from(self.weights[second]),
                });
                let mut solver =
                    Solver::new(gram.matrix(&graphs), targets.map(Goal::class).collect());
                for (machines, &cost) in machines.iter_mut().zip(costs) {
                    let (values, bias) = solver.solve(cost, svm::TOLERANCE)?;
                    let support = graphs.iter().copied().zip(values).filter(|&(_, b)| b != 0.0);
                    machines.push(Machine { classes, support: support.collect(), bias });
                }
            }
        }
        Ok(machines)
    }
}
