//! Ranks and paired tests.

use sshpool_data::summary::{self, mean, variance};
use statrs::distribution::{ContinuousCDF, StudentsT};

/// Means of equal scores can differ in their last bits with the order of the sum.
const TIE: f64 = 1e-12;

/// The statistic and two-sided p-value of the corrected resampled t-test (Nadeau and Bengio, 2003).
///
/// Folds share training graphs, so the variance of the mean difference is taken as
/// `(1/n + test graphs / training graphs) * s^2` in place of `s^2 / n`.
pub(crate) fn corrected_t_test(differences: &[f64], test_to_train: f64) -> Option<(f64, f64)> {
    let (count, centre) = (differences.len() as f64, mean(differences.iter().copied()));
    let spread = (variance(differences)? * (1.0 / count + test_to_train)).sqrt();
    let t = if centre.abs() < TIE { 0.0 } else { centre / spread };
    let p = 2.0 * StudentsT::new(0.0, 1.0, count - 1.0).ok()?.sf(t.abs());
    Some((t, p))
}

/// Holm's step-down adjustment of a family of p-values.
pub(crate) fn holm(p_values: &[f64]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..p_values.len()).collect();
    order.sort_by(|&a, &b| p_values[a].total_cmp(&p_values[b]));
    let (mut adjusted, mut highest) = (p_values.to_vec(), 0.0_f64);
    for (step, &index) in order.iter().enumerate() {
        highest = highest.max(p_values[index] * (order.len() - step) as f64).min(1.0);
        adjusted[index] = highest;
    }
    adjusted
}

/// Rank 1 for the highest merit; equals share the mean of their ranks.
pub(crate) fn ranks(merits: &[f64]) -> Vec<f64> {
    summary::ranks(merits, TIE)
}

#[cfg(test)]
mod tests {
    use sshpool_data::summary::standard_error;

    use super::*;

    const A: [f64; 10] = [0.8, 0.75, 0.9, 0.85, 0.7, 0.8, 0.95, 0.75, 0.8, 0.85];
    const B: [f64; 10] = [0.7, 0.75, 0.8, 0.8, 0.75, 0.7, 0.85, 0.7, 0.7, 0.8];

    fn check(values: &[f64], expected: &[f64]) {
        assert_eq!(values.len(), expected.len());
        assert!(values.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-10), "{values:?}");
    }

    #[test]
    fn statistics_match_scipy() {
        check(&[standard_error(&A).unwrap()], &[0.02362907813126304]);
        let differences: Vec<f64> = A.iter().zip(B).map(|(a, b)| a - b).collect();
        let (t, p) = corrected_t_test(&differences, 1.0 / 9.0).unwrap();
        check(&[t, p], &[2.5287816912705727, 0.032299873989860284]);
        check(&ranks(&[0.7, 0.9, 0.7, 0.5]), &[2.5, 1.0, 2.5, 4.0]);
    }

    #[test]
    fn holm_keeps_the_order_and_stops_at_one() {
        check(&holm(&[0.04, 0.01, 0.03, 0.6, 0.7]), &[0.12, 0.05, 0.12, 1.0, 1.0]);
    }

    #[test]
    fn differences_without_spread_have_defined_answers() {
        assert_eq!(corrected_t_test(&[0.0; 5], 0.25), Some((0.0, 1.0)));
        assert_eq!(corrected_t_test(&[0.5; 5], 0.25), Some((f64::INFINITY, 0.0)));
        assert_eq!(corrected_t_test(&[0.5], 0.25), None);
        assert_eq!(standard_error(&[0.5]), None);
    }
}
