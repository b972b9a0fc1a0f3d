//! A machine for each numeric target, on the graphs where that is measured: an SVM for a 0 or 1,
//! and support vector regression for a standardised number.

use sshpool_data::{EncodedGraph, Target, Task, TaskKind};

use super::kernel::Gram;
use super::svm::{self, Goal, Solver};
use super::vote::{Machine, SLOPE};
use super::{Judge, Wlsk, WlskConfig};

/// Regression stops when its residuals agree to this share of a deviation.
const NUMBER_TOLERANCE: f64 = 0.03;

/// For each target, the training graphs that have it and what each asks for.
pub struct Goals<'a> {
    task: &'a dyn Task,
    each: Vec<(Vec<usize>, Vec<Goal>)>,
}

impl<'a> Goals<'a> {
    /// `weights` has one for each of the task's strata.
    pub fn new(task: &'a dyn Task, targets: &[Target], weights: &[f32]) -> Self {
        let mut each = vec![(Vec::new(), Vec::new()); task.outputs()];
        for (graph, target) in targets.iter().enumerate() {
            let (row, weight) = (task.loss_row(target, 1.0, 0.0), weights[task.stratum(target)]);
            let (values, shares) = row.split_at(task.outputs());
            for (at, (graphs, goals)) in
                each.iter_mut().enumerate().filter(|(at, _)| shares[*at] > 0.0)
            {
                graphs.push(graph);
                goals.push(match task.kind() {
                    TaskKind::Regression => Goal::number(values[at].into()),
                    _ => Goal::class(f64::from(if values[at] == 1.0 { weight } else { -weight })),
                });
            }
        }
        Self { task, each }
    }

    fn solve(&self, gram: &Gram, costs: &[f64]) -> Result<Vec<Vec<Machine>>, String> {
        let is_regression = self.task.kind() == TaskKind::Regression;
        let tolerance = if is_regression { NUMBER_TOLERANCE } else { svm::TOLERANCE };
        let mut machines = vec![Vec::new(); costs.len()];
        for (target, (graphs, goals)) in self.each.iter().enumerate() {
            let first = goals.first().map_or(0.0, Goal::y);
            let varies = goals.iter().any(|goal| goal.y() != first);
            let mut solver = Solver::new(gram.matrix(graphs), goals.clone());
            for (machines, &cost) in machines.iter_mut().zip(costs) {
                let (values, bias) =
                    if varies { solver.solve(cost, tolerance)? } else { (Vec::new(), first) };
                let support = graphs.iter().copied().zip(values).filter(|&(_, b)| b != 0.0);
                machines.push(Machine { classes: [target; 2], support: support.collect(), bias });
            }
        }
        Ok(machines)
    }
}

impl Wlsk {
    /// Like [`Self::fit`]. All targets share one h and one C.
    pub(crate) fn fit_targets(
        config: &WlskConfig,
        train: &[EncodedGraph],
        goals: &Goals,
        valid: &[EncodedGraph],
        judge: Judge,
    ) -> Result<Self, String> {
        let [train, valid] = [train, valid].map(Vec::from_iter);
        let solve = |gram: &Gram, costs: &[f64]| goals.solve(gram, costs);
        let predict = |machines: &[Machine], row: &[f64]| decode(machines, row, goals.task);
        Self::search(config, goals.task.outputs(), [&train, &valid], &solve, predict, judge)
    }

    pub(crate) fn refit_targets(
        &self,
        all: &[EncodedGraph],
        goals: &Goals,
    ) -> Result<Self, String> {
        self.repeat(&Vec::from_iter(all), &|gram, costs| goals.solve(gram, costs))
    }

    pub(crate) fn predict_targets(&self, graph: &EncodedGraph, task: &dyn Task) -> Vec<f32> {
        decode(&self.machines, &self.kernels(graph), task)
    }
}

fn decode(machines: &[Machine], kernels: &[f64], task: &dyn Task) -> Vec<f32> {
    let slope = if task.kind() == TaskKind::Regression { 1.0 } else { SLOPE };
    let mut outputs = vec![0.0; task.outputs()];
    for machine in machines {
        outputs[machine.classes[0]] = (slope * machine.decide(kernels)) as f32;
    }
    task.decode(&outputs)
}
