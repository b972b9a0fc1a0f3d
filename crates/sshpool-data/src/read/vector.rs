//! Vectors and numbers that are written into one cell of text.

use crate::{DatasetBuilder, Reading, Result, column::Side, error::ensure, limits, text::quoted};

/// The numbers in `[0.1, 0.2]`, `[0.1 0.2]`, `(0.1, 0.2)` or `tensor([0.1])`, but not the atom
/// `[Na+]`, nor a bookkeeper's `(5)`.
pub(super) fn bracketed(cell: &str, reading: Reading) -> Option<Vec<&str>> {
    let cell = cell.trim();
    let between = |start, end| cell.strip_prefix(start)?.strip_suffix(end);
    if reading.is_first() || cell.starts_with('[') {
        return numbers(between("[", "]")?);
    }
    let wrapped =
        || cell.strip_prefix("tensor([").or(cell.strip_prefix("array(["))?.split(']').next();
    numbers(between("(", ")").filter(|inner| inner.contains(", ")).or_else(wrapped)?)
}

/// The numbers in a string: [`bracketed`], or joined as in `0.1 0.2`. `1,5` may be one number.
pub(super) fn in_string(text: &str) -> Option<Vec<&str>> {
    let is_one_number = text.matches(',').count() == 1 && !text.contains([' ', '.']);
    let joined = || numbers(text).filter(|items| items.len() > 1 && !is_one_number);
    bracketed(text, Reading::Second).or_else(joined)
}

/// The items between commas or spaces.
pub(super) fn items(text: &str) -> impl Iterator<Item = &str> {
    let items = text.split(|c: char| c == ',' || c.is_whitespace()).filter(|item| !item.is_empty());
    items.take(limits::COLUMNS.most as usize + 1)
}

/// The [`items`], if all are numbers. NumPy writes one as `np.float64(0.1)`.
fn numbers(text: &str) -> Option<Vec<&str>> {
    let numbers = items(text).map(|item| {
        let wrapped =
            item.strip_prefix("np.").and_then(|rest| rest.strip_suffix(')')?.split_once('('));
        let item = wrapped.map_or(item, |(_, value)| value);
        (item.parse::<f64>().is_ok() || ["...", "None"].contains(&item)).then_some(item)
    });
    numbers.collect()
}

/// Fills one row of the columns `name.0`, `name.1` and so on, from the numbers in a cell.
pub(super) fn set_columns(
    builder: &mut DatasetBuilder,
    side: Side,
    name: &str,
    row: usize,
    values: &[&str],
) -> Result<()> {
    ensure!(
        !values.contains(&"...") || builder.tables[side as usize].ignores(name),
        "NumPy has shortened the vector under {} with `...`; save it with .tolist()",
        quoted(name)
    );
    builder.set_vector(side, name, row, values)
}

/// A float as C's `%a` writes it: `0x1.8p+0` is 1.5.
pub(super) fn hexadecimal(text: &str) -> Option<f64> {
    let (sign, rest) = text.strip_prefix('-').map_or((1.0, text), |rest| (-1.0, rest));
    let (digits, exponent) = rest.strip_prefix("0x")?.split_once('p')?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let mantissa = u128::from_str_radix(&format!("{whole}{fraction}"), 16).ok()?;
    let exponent = f64::from(exponent.parse::<i32>().ok()?) - 4.0 * fraction.len() as f64;
    Some(sign * mantissa as f64 * exponent.exp2())
}
