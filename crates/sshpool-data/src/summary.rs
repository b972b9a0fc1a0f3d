//! Summaries of lists, which scores, reports and the manual's tables share. Not a stable interface.

/// The mean; NaN of nothing.
pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) =
        values.into_iter().fold((0.0, 0.0), |(sum, n), value| (sum + value, n + 1.0));
    sum / count
}

/// The sample variance, of two or more values.
pub fn variance(values: &[f64]) -> Option<f64> {
    let centre = mean(values.iter().copied());
    let squares: f64 = values.iter().map(|value| (value - centre).powi(2)).sum();
    (values.len() > 1).then(|| squares / (values.len() - 1) as f64)
}

/// The standard error of the mean, of two or more values.
pub fn standard_error(values: &[f64]) -> Option<f64> {
    Some((variance(values)? / values.len() as f64).sqrt())
}

/// Rank 1 for the highest merit; those within `tie` of each other share the mean of their ranks.
pub fn ranks(merits: &[f64], tie: f64) -> Vec<f64> {
    let rank = |merit: &f64| {
        let better = merits.iter().filter(|&other| other - merit > tie).count();
        let equal = merits.iter().filter(|&other| (other - merit).abs() <= tie).count();
        better as f64 + (equal + 1) as f64 / 2.0
    };
    merits.iter().map(rank).collect()
}

/// The distinct items, in the order in which they first come.
pub fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = Vec::new();
    for item in items {
        if !seen.contains(&item) {
            seen.push(item);
        }
    }
    seen
}

/// Whether any two of the items differ.
pub(crate) fn differ<T: PartialEq>(mut items: impl Iterator<Item = T>) -> bool {
    items.next().is_some_and(|first| items.any(|item| item != first))
}
