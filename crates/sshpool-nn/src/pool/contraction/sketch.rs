//! What the rule of contraction knows of a node: a short summary of its features.

use sshpool_data::hash::finalise;

/// The length of a sketch.
pub const LENGTH: usize = 16;
/// Features count in steps of 1 / this. Sums of whole numbers do not depend on the order of nodes.
const STEPS: f32 = 256.0;

/// A node's features times a fixed matrix of ±1, so that a cost takes equally long for any width.
///
/// That keeps distances exactly among the first [`LENGTH`] features, and roughly among more.
pub type Sketch = [i32; LENGTH];

/// The sketch of a node with these features and values.
pub fn sketch(features: impl Iterator<Item = (u32, f32)>) -> Sketch {
    let mut sketch = [0i32; LENGTH];
    for (feature, value) in features {
        let steps = (value * STEPS).round() as i32;
        // Each run of features gets the rows of a Hadamard matrix, with other columns negated.
        let negated = finalise(u64::from(feature) / LENGTH as u64);
        for (column, sum) in (0u32..).zip(&mut sketch) {
            let is_negative =
                ((feature & column).count_ones() ^ (negated >> column) as u32) & 1 == 1;
            *sum = if is_negative { sum.wrapping_sub(steps) } else { sum.wrapping_add(steps) };
        }
    }
    sketch
}

#[test]
fn any_two_of_the_first_labels_are_equally_far_apart() {
    let label = |feature| sketch([(feature, 1.0)].into_iter());
    for (a, b) in (0..LENGTH as u32).flat_map(|a| (0..a).map(move |b| (a, b))) {
        let differences = label(a).into_iter().zip(label(b)).filter(|(x, y)| x != y);
        assert_eq!(differences.count(), LENGTH / 2);
    }
}
