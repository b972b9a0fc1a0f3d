//! Attention that sums each row's members, without a trip through autodiff for each of its steps.

use pulp::Simd;

use super::fresh::summed;
use super::segment::{softmax, softmax_gradient};
use super::sparse::{entry_dots, propagate};
use crate::pattern::Pattern;
use crate::simd::vectorised;

/// The numbers of `crate::summarise`, by entry.
pub struct Summary {
    members: Pattern,
    shares: Vec<f32>,
    /// The shares, times their gates.
    pub weights: Vec<f32>,
}

impl Summary {
    pub fn new(
        members: &Pattern,
        [x, queries]: [&[f32]; 2],
        gate: Option<&[f32]>,
        d: usize,
    ) -> Self {
        let shares = vectorised!(softmax(members, &entry_dots(members, queries, x, d)));
        Self { weights: gated(members, shares.clone(), gate), members: members.clone(), shares }
    }

    pub fn sums(&self, x: &[f32], d: usize) -> Vec<f32> {
        propagate(&self.members, Some(&self.weights), false, x, d)
    }

    /// The gradients of x, the queries and the gate.
    pub fn gradients(
        &self,
        [x, queries, grad]: [&[f32]; 3],
        gate: Option<&[f32]>,
        d: usize,
    ) -> [Vec<f32>; 3] {
        let Self { members, shares, weights } = self;
        let d_weights = entry_dots(members, grad, x, d);
        let mut d_gate = vec![0.0; gate.map_or(0, <[f32]>::len)];
        if gate.is_some() {
            for ((&member, d_weight), share) in members.columns().iter().zip(&d_weights).zip(shares)
            {
                d_gate[member as usize] += d_weight * share;
            }
        }
        let d_shares = gated(members, d_weights, gate);
        let d_scores = vectorised!(softmax_gradient(members, shares, &d_shares));
        let dx = summed([members.width(), d], None, x.len(), |own, dx| {
            vectorised!(spread(members, [(weights, grad), (&d_scores, queries)], own.start, dx, d));
        });
        [dx, propagate(members, Some(&d_scores), false, x, d), d_gate]
    }
}

fn gated(members: &Pattern, mut by_entry: Vec<f32>, gate: Option<&[f32]>) -> Vec<f32> {
    if let Some(gate) = gate {
        by_entry
            .iter_mut()
            .zip(members.columns())
            .for_each(|(value, &at)| *value *= gate[at as usize]);
    }
    by_entry
}

/// Adds both weighted rows to each member that `dx` holds: those from `first` on.
#[inline(always)]
fn spread<S: Simd>(
    simd: S,
    members: &Pattern,
    terms: [(&[f32], &[f32]); 2],
    first: usize,
    dx: &mut [f32],
    d: usize,
) {
    let ([(a, left), (b, right)], count) = (terms, dx.len() / d);
    for (row, (left, right)) in left.chunks_exact(d).zip(right.chunks_exact(d)).enumerate() {
        let ((left, left_rest), (right, right_rest)) =
            (S::as_simd_f32s(left), S::as_simd_f32s(right));
        let rests = (simd.partial_load_f32s(left_rest), simd.partial_load_f32s(right_rest));
        for (entry, &member) in members.span(row).zip(members.row(row)) {
            let member = (member as usize).wrapping_sub(first);
            if member >= count {
                continue;
            }
            let (a, b) = (simd.splat_f32s(a[entry]), simd.splat_f32s(b[entry]));
            let (sums, rest) = S::as_mut_simd_f32s(&mut dx[member * d..][..d]);
            for ((sum, &left), &right) in sums.iter_mut().zip(left).zip(right) {
                *sum = simd
                    .add_f32s(*sum, simd.add_f32s(simd.mul_f32s(a, left), simd.mul_f32s(b, right)));
            }
            if !rest.is_empty() {
                let both = simd.add_f32s(simd.mul_f32s(a, rests.0), simd.mul_f32s(b, rests.1));
                simd.partial_store_f32s(rest, simd.add_f32s(simd.partial_load_f32s(rest), both));
            }
        }
    }
}
