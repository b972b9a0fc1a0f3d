//! What labels, ids and numbers mean, however they are spelled.

/// Integers below this are exact as `f64`.
pub(crate) const EXACT: f64 = (1u64 << 53) as f64;

/// The one name of a label or class: `1.0`, `+1` and `1e0` are all `1`. Words are only trimmed.
pub fn same_label(text: &str) -> String {
    let text = text.trim();
    match exact_number(text) {
        Some(value) => number_label(value),
        None => same_id(text).to_owned(),
    }
}

/// The label that a number stands for. A blank has the empty label.
pub(crate) fn number_label(value: f64) -> String {
    // Adding zero turns -0 into 0.
    if value.is_nan() { String::new() } else { (value + 0.0).to_string() }
}

/// An id without the `.0` that pandas adds. Unlike labels, `007` and `7` stay two ids.
pub(crate) fn same_id(text: &str) -> &str {
    let text = text.trim();
    match text.split_once('.') {
        Some((whole, zeros))
            if is_digits(whole.strip_prefix('-').unwrap_or(whole)) && zeros == "0" =>
        {
            whole
        }
        _ => text,
    }
}

pub(crate) fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether names are only the positions, from 0 or from 1, that a program has made up.
pub(crate) fn counts_up(names: &[String]) -> bool {
    let counts_from =
        |first: usize| (first..).zip(names).all(|(at, name)| same_id(name) == at.to_string());
    counts_from(0) || counts_from(1)
}

/// A number that a model can take: finite as `f32`.
pub(crate) fn number(text: &str) -> Option<f64> {
    text.parse().ok().filter(|value: &f64| value.abs() <= f64::from(f32::MAX))
}

/// A number small enough that two different integers never become one.
pub(crate) fn exact_number(text: &str) -> Option<f64> {
    number(text).filter(|value| value.abs() < EXACT)
}

pub(crate) fn is_fraction(text: &str) -> bool {
    number(text).is_some_and(|value| value.fract() != 0.0)
}

/// A count or position, also as NumPy saves it: `3.0` or `3.000000e+00`.
pub(crate) fn whole(text: &str) -> Option<usize> {
    text.parse().ok().or_else(|| {
        let value = exact_number(text).filter(|value| *value >= 0.0 && value.fract() == 0.0)?;
        Some(value as usize)
    })
}

/// The position that `--target 2` or `--target y.2` picks among unnamed targets.
pub(crate) fn target_position(target: &str) -> Option<usize> {
    target.strip_prefix("y.").unwrap_or(target).parse().ok()
}

/// Whether R, a spreadsheet or a database writes this for a missing number.
pub(crate) fn means_missing(text: &str) -> bool {
    matches!(text, "NA" | "N/A" | "n/a" | "#N/A" | "<NA>" | "NULL" | "null" | "None" | "\\N")
}

/// `NaN`, `inf`, `1,5`, `1 200`, `12%`, `#DIV/0!` and their like: not numbers, yet not words.
pub(crate) fn seems_numeric(word: &str) -> bool {
    let decoration =
        |c: char| c.is_whitespace() || ",'’%$€£¥()−．".contains(c) || ('０'..='９').contains(&c);
    word.parse::<f64>().is_ok()
        || word.starts_with('#') && word.ends_with(['!', '?'])
        || word.contains(decoration)
            && word.contains(char::is_numeric)
            && word.chars().all(|c| decoration(c) || c.is_ascii_digit() || "+-.".contains(c))
}

/// Sorts ascending, by number where all are numbers. The blank label comes last.
pub(crate) fn sort_labels(labels: &mut [String]) {
    let numeric = labels.iter().all(|label| label.is_empty() || number(label).is_some());
    let key = |label: &str| if numeric { number(label).unwrap_or(0.0) } else { 0.0 };
    labels.sort_by(|a, b| {
        a.is_empty().cmp(&b.is_empty()).then(key(a).total_cmp(&key(b))).then(a.cmp(b))
    });
}

/// The user's text for a message: short, and harmless on a terminal.
pub(crate) fn quoted(text: &str) -> String {
    const LONGEST: usize = 60;
    let shown: String =
        text.chars().take(LONGEST).map(|c| if c.is_control() { '\u{fffd}' } else { c }).collect();
    let more = if text.chars().nth(LONGEST).is_some() { "..." } else { "" };
    format!("`{shown}{more}`")
}

/// The first few of `items`, quoted, and how many more there are.
pub fn listed<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    let mut items = items.into_iter();
    let first: Vec<_> = items.by_ref().take(8).map(|item| quoted(item.as_ref())).collect();
    match items.count() {
        _ if first.is_empty() => "none".into(),
        0 => first.join(", "),
        more => format!("{} and {more} more", first.join(", ")),
    }
}

/// A quantity of any size, with three decimals or about four significant digits.
pub fn figure(value: f64) -> String {
    match value.abs() {
        0.0 | 0.1..100.0 => format!("{value:.3}"),
        0.001..0.1 => format!("{value:.5}"),
        100.0..1e6 => format!("{value:.1}"),
        _ => format!("{value:.3e}"),
    }
}

/// `1 graph`, `2 graphs`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The vector that the column `name.3` is part of, or else the name itself.
pub(crate) fn vector_name(name: &str) -> &str {
    name.rsplit_once('.').filter(|(_, index)| is_digits(index)).map_or(name, |(stem, _)| stem)
}

/// Whether `pattern` names this column or its whole vector, in any letter case.
pub(crate) fn names_column(pattern: &str, column: &str) -> bool {
    pattern.eq_ignore_ascii_case(column) || pattern.eq_ignore_ascii_case(vector_name(column))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_a_number_are_one_label() {
        for text in ["1", "1.0", "+1", "1e0", " 01 "] {
            assert_eq!(same_label(text), "1");
        }
        assert_eq!(same_label("-0.0"), "0");
        for text in ["Na", "nan", "1e400", "9007199254740993", "2.5"] {
            assert_eq!(same_label(text), text);
        }
    }

    #[test]
    fn ids_lose_only_what_pandas_adds() {
        assert_eq!(
            ["3.0", "007", "1e5", "1.10", "v1.0"].map(same_id),
            ["3", "007", "1e5", "1.10", "v1.0"]
        );
    }
}
