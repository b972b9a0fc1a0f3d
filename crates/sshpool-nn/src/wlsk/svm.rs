//! A C-SVM on a precomputed kernel, by sequential minimal optimisation with second-order choice of
//! pairs (Fan, Chen and Lin, 2005) and conjugate directions (Torres-Barrán, Alaíz and Dorronsoro,
//! 2021). With b_i = y_i α_i:
//!
//! ```text
//! minimise ½ bᵀKb − yᵀb   subject to   Σ b_i = 0   and   0 ≤ y_i b_i ≤ C · weight_i
//! f(G) = Σ b_i K(G_i, G) + bias
//! ```
//!
//! With any numbers y and −C ≤ b_i ≤ C, the same problem is support vector regression with ε = 0.

use std::hint::{black_box, cold_path};

/// The gap between residuals at which a solution counts as optimal; also scikit-learn's default.
pub const TOLERANCE: f64 = 1e-3;
/// Steps between two looks at all examples. In between, those that rest on a bound are left out.
const STEPS_PER_ROUND: usize = 100;
const MAX_ROUNDS: usize = 100_000;

#[derive(Clone, Copy)]
struct Variable {
    example: usize,
    value: f64,
    low: f64,
    high: f64,
    /// y − Kb.
    residual: f64,
    /// K times the current direction.
    slope: f64,
    /// 0, or −∞ if the value cannot rise. Adding it to the residual spares a branch.
    rise_mask: f64,
    /// 0, or ∞ if the value cannot fall.
    fall_mask: f64,
}

impl Variable {
    /// Sets the value, exactly to a bound if it is within rounding of one.
    fn set(&mut self, value: f64) {
        let slack = 1e-12 * (self.high - self.low);
        (self.value, self.rise_mask, self.fall_mask) = if value >= self.high - slack {
            (self.high, f64::NEG_INFINITY, 0.0)
        } else if value <= self.low + slack {
            (self.low, 0.0, f64::INFINITY)
        } else {
            (value, 0.0, 0.0)
        };
    }
}

/// What one example asks for: its y, and the bounds of its b at the cost 1.
#[derive(Clone, Copy)]
pub struct Goal {
    y: f64,
    low: f64,
    high: f64,
}

impl Goal {
    /// `signed_weight` is negative for the second class.
    pub fn class(signed_weight: f64) -> Self {
        Self {
            y: signed_weight.signum(),
            low: signed_weight.min(0.0),
            high: signed_weight.max(0.0),
        }
    }

    pub fn number(y: f64) -> Self {
        Self { y, low: -1.0, high: 1.0 }
    }

    pub fn y(&self) -> f64 {
        self.y
    }
}

/// One problem, solved for one cost after another.
pub struct Solver {
    kernel: Vec<f32>,
    targets: Vec<Goal>,
    variables: Vec<Variable>,
    cost: f64,
}

impl Solver {
    /// `kernel` is row-major, with ones on its diagonal.
    pub fn new(kernel: Vec<f32>, targets: Vec<Goal>) -> Self {
        let variable = |(example, target): (usize, &Goal)| Variable {
            example,
            value: 0.0,
            low: 0.0,
            high: 0.0,
            residual: target.y,
            slope: 0.0,
            rise_mask: 0.0,
            fall_mask: 0.0,
        };
        let variables = targets.iter().enumerate().map(variable).collect();
        Self { kernel, targets, variables, cost: 0.0 }
    }

    /// Returns b and the bias. It starts from the last solution, so costs are best given ascending.
    pub fn solve(&mut self, cost: f64, tolerance: f64) -> Result<(Vec<f64>, f64), String> {
        self.rescale(cost);
        for _ in 0..MAX_ROUNDS {
            let (top, bottom) = extremes(&self.variables);
            if top - bottom < tolerance {
                let free = || self.variables.iter().filter(|v| v.low < v.value && v.value < v.high);
                let bias = match free().count() {
                    0 => (top + bottom) / 2.0,
                    count => free().map(|v| v.residual).sum::<f64>() / count as f64,
                };
                return Ok((self.variables.iter().map(|v| v.value).collect(), bias));
            }
            let may_move = |v: &&Variable| {
                v.residual + v.rise_mask >= bottom || v.residual + v.fall_mask <= top
            };
            let mut active: Vec<Variable> =
                self.variables.iter().filter(may_move).copied().collect();
            self.descend(&mut active, tolerance);
            self.adopt(&active);
        }
        Err(format!("the SVM did not converge at cost {cost}; try lower costs"))
    }

    /// Moves the bounds to `cost`, and the solution to its best multiple within them.
    fn rescale(&mut self, cost: f64) {
        let (mut linear, mut quadratic) = (0.0, 0.0);
        for (v, target) in self.variables.iter().zip(&self.targets) {
            linear += v.value * target.y;
            quadratic += v.value * (target.y - v.residual);
        }
        let factor = if quadratic > 0.0 { (linear / quadratic).min(cost / self.cost) } else { 0.0 };
        for (v, target) in self.variables.iter_mut().zip(&self.targets) {
            (v.low, v.high) = (cost * target.low, cost * target.high);
            v.residual = target.y - factor * (target.y - v.residual);
            v.set(factor * v.value);
        }
        self.cost = cost;
    }

    fn row(&self, example: usize) -> &[f32] {
        &self.kernel[example * self.targets.len()..][..self.targets.len()]
    }

    /// Takes one round's steps. Each raises one variable and lowers another, and adds as much of
    /// the last direction as makes the two conjugate.
    fn descend(&self, active: &mut [Variable], tolerance: f64) {
        let mut direction: Vec<(usize, f64)> = Vec::new();
        let mut curvature = 1.0;
        let mut i = update(active, 0.0, |_| 0.0);
        for _ in 0..STEPS_PER_ROUND {
            let row_i = self.row(active[i].example);
            let Some(j) = partner(active, i, row_i, tolerance) else { return };
            let row_j = self.row(active[j].example);
            let overlap =
                if direction.is_empty() { 0.0 } else { active[i].slope - active[j].slope };
            let kept = -overlap / curvature;
            curvature =
                (2.0 - 2.0 * f64::from(row_i[active[j].example]) + kept * overlap).max(1e-12);
            direction.iter_mut().for_each(|(_, rate)| *rate *= kept);
            for (at, rate) in [(i, 1.0), (j, -1.0)] {
                match direction.iter_mut().find(|entry| entry.0 == at) {
                    Some(entry) => entry.1 += rate,
                    None => direction.push((at, rate)),
                }
            }

            let best = (active[i].residual - active[j].residual) / curvature;
            let room = |&(at, rate): &(usize, f64)| {
                let v = &active[at];
                (if rate > 0.0 { v.high - v.value } else { v.value - v.low }) / rate.abs()
            };
            let step = direction.iter().map(room).fold(best, f64::min);
            direction.iter().for_each(|&(at, rate)| active[at].set(active[at].value + step * rate));
            i = update(active, step, |v| {
                kept * v.slope + f64::from(row_i[v.example]) - f64::from(row_j[v.example])
            });
            if step < best {
                direction.clear();
            }
        }
    }

    /// Takes over the values of a round, and brings every residual up to date.
    fn adopt(&mut self, active: &[Variable]) {
        let mut shift = vec![0.0; self.targets.len()];
        for v in active {
            let change = v.value - self.variables[v.example].value;
            if change != 0.0 {
                for (shift, &kernel) in shift.iter_mut().zip(self.row(v.example)) {
                    *shift += change * f64::from(kernel);
                }
            }
        }
        self.variables.iter_mut().zip(shift).for_each(|(v, shift)| v.residual -= shift);
        active.iter().for_each(|v| self.variables[v.example] = *v);
    }
}

/// Keeps a rare branch a branch. As conditional moves, the searches below wait on every element.
#[inline(always)]
fn rarely() {
    cold_path();
    black_box(());
}

/// The variable that gains most by falling as `i` rises, if any lies `tolerance` below it.
fn partner(active: &[Variable], i: usize, row: &[f32], tolerance: f64) -> Option<usize> {
    let top = active[i].residual + active[i].rise_mask;
    let (mut partner, mut best) = (None, 0.0);
    for (at, v) in active.iter().enumerate() {
        let (gap, curvature) = (top - v.residual - v.fall_mask, f64::from(1.0 - row[v.example]));
        if gap * gap.abs() > best * curvature {
            rarely();
            if gap >= tolerance {
                (partner, best) = (Some(at), gap * gap / curvature.max(1e-12));
            }
        }
    }
    partner
}

/// Steps down each residual's new `slope`. Returns where the largest that can rise is.
fn update(active: &mut [Variable], step: f64, slope: impl Fn(&Variable) -> f64) -> usize {
    let (mut best, mut top) = (0, f64::NEG_INFINITY);
    for (at, v) in active.iter_mut().enumerate() {
        v.slope = slope(v);
        v.residual -= step * v.slope;
        if v.residual + v.rise_mask > top {
            rarely();
            (best, top) = (at, v.residual);
        }
    }
    best
}

/// The largest residual of a variable that can rise, and the least of one that can fall.
fn extremes(variables: &[Variable]) -> (f64, f64) {
    variables.iter().fold((f64::NEG_INFINITY, f64::INFINITY), |(top, bottom), v| {
        (top.max(v.residual + v.rise_mask), bottom.min(v.residual + v.fall_mask))
    })
}
