//! JSON taken apart one level at a time, so that no tree is built and nesting costs no stack.

use std::{borrow::Cow, fmt};

use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, SeqAccess, Visitor},
};
use serde_json::value::RawValue;

use crate::{
    Error, Result,
    error::{ensure, invalid},
    limits,
    text::quoted,
    token::Typed,
};

/// Python writes these, and JSON lacks them. The longer of two comes first.
const NOT_FINITE: [&str; 3] = ["NaN", "-Infinity", "Infinity"];

/// The text with each of Python's [`NOT_FINITE`] words as a string that starts with U+0000, which
/// [`scalar`] gives back as the bare word.
pub(super) fn with_python_words(text: &str) -> Cow<'_, str> {
    if !NOT_FINITE.iter().any(|word| text.contains(word)) {
        return text.into();
    }
    let (mut valid, mut rest, mut in_string) = (String::new(), text, false);
    while let Some(next) = rest.chars().next() {
        if !in_string && let Some(word) = NOT_FINITE.iter().find(|word| rest.starts_with(**word)) {
            valid += &format!(r#""\u0000{word}""#);
            rest = &rest[word.len()..];
            continue;
        }
        let escaped = rest[next.len_utf8()..].chars().next().filter(|_| next == '\\');
        let (taken, after) = rest.split_at(next.len_utf8() + escaped.map_or(0, char::len_utf8));
        in_string ^= next == '"';
        valid += taken;
        rest = after;
    }
    valid.into()
}

/// An object's members in their order, unparsed.
pub(super) struct Object<'a>(pub Vec<(String, &'a RawValue)>);

impl<'de> Deserialize<'de> for Object<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        struct Members;
        impl<'de> Visitor<'de> for Members {
            type Value = Object<'de>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(
                self,
                mut map: A,
            ) -> std::result::Result<Self::Value, A::Error> {
                let mut members = Vec::new();
                while let Some(member) = map.next_entry()? {
                    limits::COLUMNS.check(members.len()).map_err(serde::de::Error::custom)?;
                    members.push(member);
                }
                Ok(Object(members))
            }
        }
        deserializer.deserialize_map(Members)
    }
}

impl<'a> Object<'a> {
    pub fn parse(text: &'a str) -> Result<Self> {
        let object: Self = serde_json::from_str(text).map_err(|cause| malformed(&cause, text))?;
        let mut keys: Vec<_> = object.0.iter().map(|(key, _)| key).collect();
        keys.sort_unstable();
        match keys.windows(2).find(|pair| pair[0] == pair[1]) {
            Some(pair) => Err(invalid!("the key {} occurs twice", quoted(pair[0]))),
            None => Ok(object),
        }
    }

    /// Removes the first of `keys` whose value is not null, and any null ones before it.
    pub fn take(&mut self, keys: &[&str]) -> Option<&'a RawValue> {
        keys.iter().find_map(|key| {
            let position = self.0.iter().position(|(name, _)| name == key)?;
            Some(self.0.remove(position).1).filter(|value| value.get() != "null")
        })
    }
}

/// Says what is wrong with `text`, without the line, which the caller knows better.
pub(super) fn malformed(cause: &serde_json::Error, text: &str) -> Error {
    let line = text.split('\n').nth(cause.line().saturating_sub(1)).unwrap_or_default();
    let rest = line.get(cause.column().saturating_sub(1)..).unwrap_or_default();
    let message = cause.to_string();
    let message = message.rsplit_once(" at line ").map_or(&*message, |(message, _)| message);
    let message: String = message.chars().take(120).collect();
    if cause.is_eof() {
        invalid!("the JSON is cut off ({message})")
    } else {
        invalid!("this is not the JSON expected: {message} at {}", quoted(rest))
    }
}

pub(super) fn is_list(value: &RawValue) -> bool {
    value.get().starts_with('[')
}

/// The items of the list `name`.
pub(super) fn list<'a>(value: &'a RawValue, name: &str) -> Result<Vec<&'a RawValue>> {
    struct Items;
    impl<'de> Visitor<'de> for Items {
        type Value = Vec<&'de RawValue>;

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("a list")
        }

        fn visit_seq<A: SeqAccess<'de>>(
            self,
            mut list: A,
        ) -> std::result::Result<Self::Value, A::Error> {
            let mut items = Vec::new();
            while let Some(item) = list.next_element()? {
                limits::ITEMS.check(items.len() + 1).map_err(serde::de::Error::custom)?;
                items.push(item);
            }
            Ok(items)
        }
    }
    let text = value.get();
    ensure!(is_list(value), "expected a list in {}, but found {}", quoted(name), quoted(text));
    serde_json::Deserializer::from_str(text)
        .deserialize_seq(Items)
        .map_err(|cause| malformed(&cause, text))
}

/// A string's content, a number's digits, `true` or `false`, or nothing for null.
pub(super) fn scalar<'a>(value: &'a RawValue, name: &str) -> Result<Typed<'a>> {
    let text = value.get();
    ensure!(
        !text.starts_with(['[', '{']),
        "expected a number or a string in {}, but found {}",
        quoted(name),
        quoted(text)
    );
    if !text.starts_with('"') {
        return Ok(Typed::bare(if text == "null" { "" } else { text }));
    }
    let string: String = serde_json::from_str(text).map_err(|cause| malformed(&cause, text))?;
    Ok(match string.strip_prefix('\0').filter(|word| NOT_FINITE.contains(word)) {
        Some(word) => Typed::bare(word.to_owned()),
        None => Typed::string(string),
    })
}

/// A value that came from pandas is `NaN` where it is missing.
pub(super) fn blank_if_nan(value: Typed) -> Typed {
    if !value.is_string && value.text == "NaN" { Typed::bare("") } else { value }
}

/// One scalar, or a list of them.
pub(super) fn scalars<'a>(value: &'a RawValue, name: &str) -> Result<Vec<Typed<'a>>> {
    if !is_list(value) {
        return Ok(vec![scalar(value, name)?]);
    }
    let items = list(value, name)?;
    limits::COLUMNS.check(items.len())?;
    items.into_iter().map(|item| scalar(item, name)).collect()
}

/// A graph's targets: `1`, `[1]`, or `[[1]]` as PyTorch Geometric has them.
pub(super) fn targets<'a>(value: &'a RawValue, name: &str) -> Result<Vec<Typed<'a>>> {
    match is_list(value).then(|| list(value, name)).transpose()?.as_deref() {
        Some(&[only]) => scalars(only, name),
        _ => scalars(value, name),
    }
}

/// Whether the start of some JSON is that of node-link data.
pub(super) fn is_node_link(head: &str) -> bool {
    let head: String = head.split_whitespace().collect();
    let signs = [r#""multigraph":"#, r#""nodes":[{"#, r#""links":["#, r#""edges":[{"#];
    head.starts_with(['{', '['])
        && !head.contains(r#""edge_index":"#)
        && signs.iter().any(|sign| head.contains(sign))
}
