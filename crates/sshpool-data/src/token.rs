//! A value as a file has it, and the label that it stands for.

use std::borrow::Cow;

use crate::text::{exact_number, is_digits, number_label, same_label};

/// The text of one value, and whether the file says that it is a string.
pub(crate) trait Token {
    fn text(&self) -> &str;

    fn is_string(&self) -> bool {
        false
    }
}

impl Token for &str {
    fn text(&self) -> &str {
        self
    }
}

impl Token for Cow<'_, str> {
    fn text(&self) -> &str {
        self
    }
}

/// A value of a format that tells strings from numbers.
pub(crate) struct Typed<'a> {
    pub text: Cow<'a, str>,
    pub is_string: bool,
}

impl<'a> Typed<'a> {
    pub fn string(text: impl Into<Cow<'a, str>>) -> Self {
        Self { text: text.into(), is_string: true }
    }

    pub fn bare(text: impl Into<Cow<'a, str>>) -> Self {
        Self { text: text.into(), is_string: false }
    }
}

impl Token for Typed<'_> {
    fn text(&self) -> &str {
        &self.text
    }

    fn is_string(&self) -> bool {
        self.is_string
    }
}

/// `true` or `false`, in any letter case.
pub(crate) fn truth(text: &str) -> Option<bool> {
    let is = |word| text.eq_ignore_ascii_case(word);
    (is("true") || is("false")).then(|| is("true"))
}

/// Digits with a leading zero, such as `0417`: no program writes a quantity so.
pub(crate) fn is_code(text: &str) -> bool {
    text.len() > 1 && text.starts_with('0') && is_digits(text)
}

/// The label of a value that is not marked as a string: `1.0` is `1`, and `TRUE` is `true`.
pub fn bare_label(text: &str) -> String {
    let text = text.trim();
    match truth(text) {
        Some(truth) => truth.to_string(),
        None if is_code(text) => text.to_owned(),
        None => same_label(text),
    }
}

/// What is left of a label in whichever format it is written: `1` for `"1.0"` and for `true`.
pub(crate) fn across_formats(label: &str) -> String {
    match (truth(label), exact_number(label)) {
        (Some(truth), _) => u8::from(truth).to_string(),
        (_, Some(value)) if value.fract() == 0.0 && !is_code(label) => number_label(value),
        _ => label.to_owned(),
    }
}
